#include "linalg/gemm/plan.h"

#include "gpubench/scale.h"

#include <inttypes.h>

#define MATMUL_LEAST_SPLIT_BYTES BY_BUILD(8 * KIB, KIB)

enum { ANY_CARD = 0, VOLTA = 70, TURING = 75, AMPERE = 80, ADA = 89, HOPPER = 90 };

enum {
    FP64 = PRECISION_BIT(PRECISION_FP64),
    FP32 = PRECISION_BIT(PRECISION_FP32),
    FP16 = PRECISION_BIT(PRECISION_FP16),
    FP8 = PRECISION_BIT(PRECISION_FP8),
    INT8 = PRECISION_BIT(PRECISION_INT8),
    NARROW = PRECISION_BIT(PRECISION_TF32) | PRECISION_BIT(PRECISION_BF16) | FP16 | INT8,
};

enum { SUBTRACT_ANY = USE_SUBTRACT | USE_UNALIGNED };

#define THIN(block, launch, rows, waves)                                                           \
    USE_PADDED, &(block), &(launch), .most_rows = (rows), .most_waves = (waves)
#define HOPPER_ONLY .oldest = HOPPER, .that_card_only = true

// The best first.
static const struct gemm_plan plans[] = {
    {GEMM_WGMMA, NARROW | FP8, THIN(WGMMA_16_BLOCK, gemm_wgmma_16, 16, 4), HOPPER_ONLY},
    {GEMM_WGMMA, NARROW | FP8, THIN(WGMMA_16_WIDE_BLOCK, gemm_wgmma_16_wide, 16, 0), HOPPER_ONLY},
    {GEMM_WGMMA, NARROW | FP8, THIN(WGMMA_64_BLOCK, gemm_wgmma_64, 64, 0), HOPPER_ONLY},
    {GEMM_WGMMA, NARROW | FP8, THIN(WGMMA_128_BLOCK, gemm_wgmma_128, 128, 2), HOPPER_ONLY},
    {GEMM_WGMMA, NARROW | FP8, THIN(WGMMA_128_WHOLE_BLOCK, gemm_wgmma_128_whole, 128, 0),
     HOPPER_ONLY},
    {GEMM_WGMMA, NARROW | FP8, THIN(WGMMA_128_BLOCK, gemm_wgmma_128, 512, 1), HOPPER_ONLY},
    {GEMM_MMA, NARROW, THIN(MMA_16_BLOCK, gemm_mma_16, 16, 0), .oldest = AMPERE},
    {GEMM_MMA, NARROW, THIN(MMA_64_BLOCK, gemm_mma_64, 64, 2), .oldest = AMPERE},
    {GEMM_MMA, NARROW, THIN(MMA_128_BLOCK, gemm_mma_128, 512, 2.5), .oldest = AMPERE},
    {GEMM_MMA, FP8, THIN(MMA_16_BLOCK, gemm_mma_fp8_16, 16, 0), .oldest = ADA},
    {GEMM_MMA, FP8, THIN(MMA_64_BLOCK, gemm_mma_fp8_64, 64, 2), .oldest = ADA},
    {GEMM_MMA, FP8, THIN(MMA_128_BLOCK, gemm_mma_fp8_128, 512, 2.5), .oldest = ADA},

    {GEMM_WGMMA, NARROW | FP8, USE_LAYER, &WGMMA_WIDE_BLOCK, &gemm_wgmma_wide, HOPPER_ONLY,
     .least_waves = 0.51},
    {GEMM_WGMMA, NARROW | FP8, USE_LAYER, &WGMMA_NARROW_BLOCK, &gemm_wgmma_narrow, HOPPER_ONLY},
    {GEMM_MMA, NARROW, USE_LAYER | USE_UNALIGNED, &MMA_DEEP_BLOCK, &gemm_mma_deep,
     .oldest = AMPERE},
    {GEMM_MMA, NARROW, USE_LAYER | USE_UNALIGNED, &MMA_SHALLOW_BLOCK, &gemm_mma_shallow,
     .oldest = AMPERE},
    {GEMM_MMA, FP8, USE_NARROW | USE_UNALIGNED, &MMA_DEEP_BLOCK, &gemm_mma_fp8_deep, .oldest = ADA},
    {GEMM_MMA, FP8, USE_NARROW | USE_UNALIGNED, &MMA_SHALLOW_BLOCK, &gemm_mma_fp8_shallow,
     .oldest = ADA},
    {GEMM_WMMA, FP16, USE_NARROW | USE_UNALIGNED, &WMMA_BLOCK, &gemm_wmma_fp16, .oldest = VOLTA},
    {GEMM_WMMA, INT8, USE_NARROW | USE_UNALIGNED, &WMMA_BLOCK, &gemm_wmma_int8, .oldest = TURING},

    {GEMM_MMA, FP64, USE_PADDED, &TMA_FP64_WIDE_BLOCK, &gemm_tma_fp64_wide, HOPPER_ONLY,
     .least_waves = 0.9},
    {GEMM_MMA, FP64, USE_PADDED, &MMA_FP64_LARGE_BLOCK, &gemm_mma_fp64_padded, .oldest = AMPERE},
    {GEMM_TILED, FP32, USE_PADDED, &TMA_FP32_BLOCK, &gemm_tma_fp32_padded, HOPPER_ONLY,
     .least_waves = 4},
    {GEMM_TILED, FP32 | FP64, USE_PADDED, &TILED_BLOCK, &gemm_tiled, .oldest = ANY_CARD},
    {GEMM_NAIVE, FP32 | FP64, USE_PADDED, &NAIVE_BLOCK, &gemm_naive, .oldest = ANY_CARD},

    {GEMM_MMA, FP64, USE_SUBTRACT, &TMA_FP64_NARROW_BLOCK, &gemm_tma_fp64_narrow, HOPPER_ONLY,
     .least_waves = 1, .least_depth = 128},
    {GEMM_MMA, FP64, SUBTRACT_ANY, &MMA_FP64_LARGE_BLOCK, &gemm_mma_fp64_large, AMPERE,
     .least_waves = 1},
    {GEMM_MMA, FP64, SUBTRACT_ANY, &MMA_FP64_SMALL_BLOCK, &gemm_mma_fp64_small, .oldest = AMPERE},
    {GEMM_TILED, FP64, SUBTRACT_ANY, &SIMT_FP64_LARGE_BLOCK, &gemm_simt_fp64_large,
     .least_waves = 2},
    {GEMM_TILED, FP64, SUBTRACT_ANY, &SIMT_FP64_SMALL_BLOCK, &gemm_simt_fp64_small,
     .oldest = ANY_CARD},
    {GEMM_TILED, FP32, USE_SUBTRACT, &TMA_FP32_BLOCK, &gemm_tma_fp32, HOPPER_ONLY, .least_waves = 1,
     .least_depth = 128},
    {GEMM_TILED, FP32, SUBTRACT_ANY, &SIMT_FP32_LARGE_BLOCK, &gemm_simt_fp32_large,
     .least_waves = 8},
    {GEMM_TILED, FP32, SUBTRACT_ANY, &SIMT_FP32_SMALL_BLOCK, &gemm_simt_fp32_small,
     .oldest = ANY_CARD},

    {GEMM_GENERAL, PRECISIONS_ALL, USE_ANY, &GENERAL_BLOCK, &gemm_general, .oldest = ANY_CARD},
};

static bool card_runs(const struct gemm_plan *plan, const struct device *device,
                      struct error *error) {
    const int capability = device->compute_capability;
    if (capability < plan->oldest || (plan->that_card_only && capability != plan->oldest)) {
        return FAIL(error, ERROR_UNSUPPORTED, "needs compute capability %d.%d%s", plan->oldest / 10,
                    plan->oldest % 10, plan->that_card_only ? "" : " or later");
    }
    if (plan->block->shared_bytes > device->max_shared_bytes_per_block) {
        return FAIL(error, ERROR_UNSUPPORTED,
                    "needs %" PRIu32 " bytes of shared memory, and this card allows %" PRIu64,
                    plan->block->shared_bytes, device->max_shared_bytes_per_block);
    }
    return *plan->launch || FAIL(error, ERROR_UNSUPPORTED, "is not in this build");
}

static uint64_t tiles_of(const struct gemm_plan *plan, struct gemm_shape shape) {
    const struct gemm_tiling tiling = plan->block->tiling;
    return round_up(divide_up(shape.m, tiling.rows), tiling.cluster_size) *
           divide_up(shape.n, tiling.columns);
}

static bool suits_shape(const struct gemm_plan *plan, const struct device *device,
                        struct gemm_shape shape, uint32_t splits) {
    const struct gemm_block *block = plan->block;
    const double waves =
        (double)(tiles_of(plan, shape) * splits) / (device->sm_count * block->blocks_per_sm);
    if (plan->most_rows > 0) {
        return shape.m <= plan->most_rows &&
               (plan->most_waves == 0 || waves * block->blocks_per_sm <= plan->most_waves);
    }
    return plan->least_waves == 0 ||
           (waves >= plan->least_waves && shape.k >= plan->least_depth &&
            shape.m >= block->tiling.rows && shape.n >= block->tiling.columns);
}

const struct gemm_plan *gemm_plan_padded(const struct device *device, enum gemm_method method,
                                         enum precision precision, struct gemm_shape shape,
                                         struct error *error) {
    (void)FAIL(error, ERROR_UNSUPPORTED, "has no %s", precision_name(precision));
    for (const struct gemm_plan *plan = plans; plan < plans + COUNT_OF(plans); plan++) {
        if (plan->method == method && plan->uses & USE_PADDED &&
            plan->precisions & PRECISION_BIT(precision) &&
            suits_shape(plan, device, shape, gemm_plan_splits(device, plan, precision, shape)) &&
            card_runs(plan, device, error)) {
            return plan;
        }
    }
    return NULL;
}

uint32_t gemm_plan_splits(const struct device *device, const struct gemm_plan *plan,
                          enum precision precision, struct gemm_shape shape) {
    const uint64_t to_fill = (uint64_t)device->sm_count / tiles_of(plan, shape);
    const uint64_t worthwhile = shape.k * precision_bytes(precision) / MATMUL_LEAST_SPLIT_BYTES;
    return plan->method == GEMM_NAIVE ? 1 : (uint32_t)max_u64(1, min_u64(to_fill, worthwhile));
}

// Whether every row starts on a vector of 16 bytes, and ends on one after `length` elements.
static bool in_vectors(const void *start, uint64_t stride, uint64_t length, size_t element_bytes) {
    return ((uintptr_t)start | (stride | length) * element_bytes) % 16 == 0;
}

static unsigned use_of_wide(const struct gemm *gemm) {
    const size_t bytes = precision_bytes(gemm->precision);
    if (gemm->epilogue != GEMM_SUBTRACT || gemm->scale || gemm->a.major != GEMM_K_MAJOR ||
        gemm->b.major != GEMM_MN_MAJOR) {
        return USE_ANY;
    }
    return in_vectors(gemm->a.data, gemm->a.stride, 0, bytes) &&
                   in_vectors(gemm->b.data, gemm->b.stride, 0, bytes)
               ? USE_SUBTRACT
               : SUBTRACT_ANY;
}

static unsigned use_of_narrow(const struct gemm *gemm) {
    const size_t bytes = precision_bytes(gemm->precision);
    const size_t c_bytes = gemm_c_bytes(gemm);
    const bool a_across = gemm->a.major == GEMM_MN_MAJOR;
    const bool b_across = gemm->b.major == GEMM_MN_MAJOR;
    const bool layer = b_across || gemm->residual || gemm->epilogue == GEMM_STORE_BF16;
    if (gemm->k == 0 || (a_across && !b_across) || (layer && gemm->precision != PRECISION_BF16) ||
        !in_vectors(gemm->a.data, gemm->a.stride, a_across ? gemm->m : gemm->k, bytes) ||
        !in_vectors(gemm->b.data, gemm->b.stride, b_across ? gemm->n : gemm->k, bytes)) {
        return USE_ANY;
    }
    const unsigned use = layer ? USE_LAYER : USE_NARROW;
    if (gemm->epilogue == GEMM_SUBTRACT) {
        return in_vectors(gemm->c, gemm->c_stride, 0, c_bytes) ? use : use | USE_UNALIGNED;
    }
    return in_vectors(gemm->c, gemm->c_stride, gemm->n, c_bytes) &&
                   in_vectors(gemm->residual, 0, 0, c_bytes)
               ? use
               : USE_ANY;
}

const struct gemm_plan *gemm_plan(const struct device *device, const struct gemm *gemm) {
    const unsigned format = PRECISION_BIT(gemm->precision);
    const unsigned use = format & (FP64 | FP32) ? use_of_wide(gemm) : use_of_narrow(gemm);
    const struct gemm_shape shape = {gemm->m, gemm->n, gemm->k};
    struct error ignored;
    const struct gemm_plan *plan = plans;
    while (!(plan->precisions & format && (plan->uses & use) == use &&
             suits_shape(plan, device, shape, 1) && card_runs(plan, device, &ignored))) {
        plan++;
    }
    return plan;
}

struct gemm_tiling gemm_tiling_of(const struct device *device, const struct gemm *gemm) {
    return gemm_plan(device, gemm)->block->tiling;
}

cudaError_t gemm_launch(const struct device *device, const struct gemm *gemm, cudaStream_t stream) {
    const bool subtracts = gemm->epilogue == GEMM_SUBTRACT;
    if (gemm->m == 0 || gemm->n == 0 || (gemm->k == 0 && subtracts)) {
        return cudaSuccess;
    }
    const struct gemm_plan *plan = gemm_plan(device, gemm);
    const uint32_t sm_count = (uint32_t)device->sm_count;
    const uint64_t tiles = tiles_of(plan, (struct gemm_shape){gemm->m, gemm->n, gemm->k}) /
                           plan->block->tiling.cluster_size;
    // With whole waves of slots, even a tile that wraps round comes to another SM.
    const uint32_t slots =
        (uint32_t)(gemm->records && !subtracts ? round_up(tiles, sm_count) : tiles);
    struct gemm scheduled = *gemm;
    scheduled.shift %= slots;
    scheduled.schedule = (struct gemm_schedule){
        .sm_count = sm_count, .slots = slots, .slot_count = slots, .splits = 1};
    return (*plan->launch)(&scheduled, stream);
}
