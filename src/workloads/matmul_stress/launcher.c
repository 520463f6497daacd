#include "workloads/matmul_stress/launcher.h"

#include "core/clock.h"
#include "workloads/matmul_stress/kernels.h"

#include <math.h>

static const double SLICE_SECONDS = 0.1; // well inside a display's watchdog

enum { PROBE_TILES_PER_SM = 4, FIRST_WITH_EARLY_START = 90 };

// cuBLAS has tiles of its own. These are only the pieces in which its products are checked.
static struct gemm_tiling cublas_tiling(struct gemm_shape shape) {
    enum { SIDE = 128, LEAST_ROWS = 16 };
    return (struct gemm_tiling){(uint32_t)min_u64(SIDE, round_up(shape.m, LEAST_ROWS)), SIDE, 1};
}

bool launcher_open(struct launcher *launcher, struct gpu *gpu, const struct gemm_plan *plan,
                   enum precision precision, struct gemm_shape shape) {
    *launcher = (struct launcher){.gpu = gpu, .plan = plan};
    struct layout *layout = &launcher->layout;
    if (!plan) {
        *layout = layout_for(precision, shape, cublas_tiling(shape), 1);
        launcher->slots = layout->tile_rows;
        return gemm_cublas_open(gpu, &launcher->cublas, layout->tiling.rows);
    }
    *layout = layout_for(precision, shape, plan->block->tiling,
                         gemm_plan_splits(&gpu->device, plan, precision, shape));
    // With fewer tiles than SMs, the empty slots are what lets the tiles move.
    const uint32_t tiles = layout->tiles - summed_tiles(layout);
    launcher->slots = (uint32_t)max_u64(tiles / layout->tiling.cluster_size, gpu->device.sm_count);
    return true;
}

struct gemm launcher_product(const struct launcher *launcher, struct product_matrices inputs,
                             void *c, struct tile_record *records) {
    const struct layout *layout = &launcher->layout;
    const enum gemm_major major = gemm_b_major(layout->precision);
    return (struct gemm){.precision = layout->precision,
                         .m = layout->m,
                         .n = layout->n,
                         .k = layout->k,
                         .a = {inputs.a, layout->k, GEMM_K_MAJOR},
                         .b = {inputs.b, major == GEMM_K_MAJOR ? layout->k : layout->n, major},
                         .c = c,
                         .c_stride = layout->n,
                         .records = records,
                         .schedule = {.sm_count = (uint32_t)launcher->gpu->device.sm_count,
                                      .slots = launcher->slots,
                                      .slot_count = launcher->slots,
                                      .splits = layout->splits}};
}

static bool launch_slice(struct launcher *launcher, const struct gemm *slice) {
    struct gpu *gpu = launcher->gpu;
    if (!launcher->plan) {
        return gemm_cublas_multiply(gpu, &launcher->cublas, slice);
    }
    gemm_launcher *const launch_product = *launcher->plan->launch;
    return GPU_OK(gpu, launch_product(slice, gpu->stream));
}

bool launcher_calibrate(struct launcher *launcher, struct gemm product, double *product_seconds) {
    const uint64_t tiles = (uint64_t)PROBE_TILES_PER_SM * launcher->gpu->device.sm_count;
    const uint64_t probe = launcher->plan ? tiles : divide_up(tiles, launcher->layout.tile_columns);
    product.schedule.slot_count = (uint32_t)min_u64(probe, launcher->slots);
    TRY(launch_slice(launcher, &product)); // loads the kernel
    TRY(gpu_wait(launcher->gpu));
    const double start = clock_seconds();
    TRY(launch_slice(launcher, &product));
    TRY(gpu_wait(launcher->gpu));
    const double seconds = clock_seconds() - start;

    *product_seconds = seconds * launcher->slots / product.schedule.slot_count;
    const double slice = fmax(1, floor(SLICE_SECONDS / seconds)) * product.schedule.slot_count;
    launcher->slice_slots = (uint32_t)fmin(slice, launcher->slots);
    return true;
}

bool launcher_queue(struct launcher *launcher, struct load *load, struct gemm product) {
    struct gpu *gpu = launcher->gpu;
    struct gemm_schedule *slice = &product.schedule;
    slice->starts_early &= gpu->device.compute_capability >= FIRST_WITH_EARLY_START;
    for (; slice->first_slot < slice->slots; slice->first_slot += slice->slot_count) {
        slice->slot_count =
            (uint32_t)min_u64(launcher->slice_slots, slice->slots - slice->first_slot);
        TRY(load_reserve(load, load->repeat_seconds * slice->slot_count / slice->slots));
        TRY(launch_slice(launcher, &product));
    }
    return slice->splits == 1 || GPU_OK(gpu, stress_sum_splits(&launcher->layout, product.c,
                                                               product.records, gpu->stream));
}
