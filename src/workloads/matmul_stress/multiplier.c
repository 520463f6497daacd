#include "workloads/matmul_stress/multiplier.h"

#include "core/clock.h"

#include <math.h>

static const double SLICE_SECONDS = 0.1; // well inside a display's watchdog
static const double QUEUE_SECONDS = 0.4;

enum { PROBE_TILES_PER_SM = 4 };

bool multiplier_open(struct multiplier *multiplier, struct gpu *gpu,
                     const struct gemm_kernel *kernel, enum precision precision, uint32_t size) {
    const struct gemm_tiling checked_in = {GEMM_CUBLAS_SLOT_ROWS, GEMM_CUBLAS_SLOT_ROWS, 1};
    const struct layout layout =
        layout_for(precision, size, kernel ? kernel->tiling(&gpu->device, precision) : checked_in);
    // With fewer patches than SMs, the empty slots are what lets the patches move.
    const uint32_t slots =
        (uint32_t)max_u64(layout.tiles / layout.tiling.tiles_per_patch, gpu->device.sm_count);
    *multiplier = (struct multiplier){
        .gpu = gpu, .kernel = kernel, .layout = layout, .slots = kernel ? slots : layout.tile_rows};
    return kernel || gemm_cublas_open(gpu, &multiplier->cublas);
}

struct gemm_product multiplier_product(const struct multiplier *multiplier, struct frame inputs,
                                       void *c, struct tile_record *records) {
    const struct layout *layout = &multiplier->layout;
    return (struct gemm_product){.precision = layout->precision,
                                 .m = layout->m,
                                 .n = layout->n,
                                 .k = layout->k,
                                 .a = inputs.a,
                                 .b = inputs.b,
                                 .c = c,
                                 .records = records,
                                 .slots = multiplier->slots,
                                 .slot_count = multiplier->slots};
}

static bool launch_slice(const struct multiplier *multiplier, const struct gemm_product *slice) {
    struct gpu *gpu = multiplier->gpu;
    return multiplier->kernel
               ? GPU_OK(gpu, multiplier->kernel->multiply(&gpu->device, slice, gpu->stream))
               : gemm_cublas_multiply(gpu, &multiplier->cublas, slice);
}

bool multiplier_wait(struct multiplier *multiplier) {
    multiplier->queued_seconds = 0;
    return gpu_wait(multiplier->gpu);
}

bool multiplier_calibrate(struct multiplier *multiplier, struct gemm_product product) {
    const uint64_t tiles = (uint64_t)PROBE_TILES_PER_SM * multiplier->gpu->device.sm_count;
    const uint64_t probe =
        multiplier->kernel ? tiles : divide_up(tiles, multiplier->layout.tile_columns);
    product.slot_count = (uint32_t)min_u64(probe, multiplier->slots);
    TRY(launch_slice(multiplier, &product)); // loads the kernel
    TRY(multiplier_wait(multiplier));
    const double start = clock_seconds();
    TRY(launch_slice(multiplier, &product));
    TRY(multiplier_wait(multiplier));
    const double seconds = clock_seconds() - start;

    multiplier->product_seconds = seconds * multiplier->slots / product.slot_count;
    const double slice = fmax(1, floor(SLICE_SECONDS / seconds)) * product.slot_count;
    multiplier->slice_slots = (uint32_t)fmin(slice, multiplier->slots);
    return true;
}

bool multiplier_queue(struct multiplier *multiplier, struct gemm_product product) {
    for (; product.first_slot < product.slots; product.first_slot += product.slot_count) {
        if (multiplier->queued_seconds > QUEUE_SECONDS) {
            TRY(multiplier_wait(multiplier));
        }
        TRY(gpu_continues(multiplier->gpu));
        product.slot_count =
            (uint32_t)min_u64(multiplier->slice_slots, product.slots - product.first_slot);
        TRY(launch_slice(multiplier, &product));
        multiplier->queued_seconds +=
            multiplier->product_seconds * product.slot_count / product.slots;
    }
    return true;
}
