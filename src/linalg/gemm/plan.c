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

#define HOPPER_ONLY HOPPER, .that_card_only = true
#define KERNEL(its_block, its_kernel) .block = &(its_block), .kernel = &(its_kernel)

const struct gemm_plan gemm_product_plans[] = {
    {GEMM_WGMMA, NARROW | FP8, HOPPER_ONLY, KERNEL(WGMMA_WIDE_BLOCK, gemm_wgmma_wide),
     .least_waves = 0.51},
    {GEMM_WGMMA, NARROW | FP8, HOPPER_ONLY, KERNEL(WGMMA_NARROW_BLOCK, gemm_wgmma_narrow)},
    {GEMM_MMA, NARROW, AMPERE, KERNEL(MMA_DEEP_BLOCK, gemm_mma_deep)},
    {GEMM_MMA, NARROW, AMPERE, KERNEL(MMA_SHALLOW_BLOCK, gemm_mma_shallow)},
    {GEMM_MMA, FP8, ADA, KERNEL(MMA_DEEP_BLOCK, gemm_mma_fp8_deep)},
    {GEMM_MMA, FP8, ADA, KERNEL(MMA_SHALLOW_BLOCK, gemm_mma_fp8_shallow)},
    {GEMM_MMA, FP64, HOPPER_ONLY, KERNEL(TMA_FP64_WIDE_BLOCK, gemm_tma_fp64_wide),
     .least_waves = 0.9},
    {GEMM_MMA, FP64, AMPERE, KERNEL(MMA_FP64_LARGE_BLOCK, gemm_mma_fp64_large)},
    {GEMM_WMMA, FP16, VOLTA, KERNEL(WMMA_BLOCK, gemm_wmma_fp16)},
    {GEMM_WMMA, INT8, TURING, KERNEL(WMMA_BLOCK, gemm_wmma_int8)},
    {GEMM_TILED, FP32, HOPPER_ONLY, KERNEL(TMA_FP32_BLOCK, gemm_tma_fp32), .least_waves = 4},
    {GEMM_TILED, FP32 | FP64, ANY_CARD, KERNEL(TILED_BLOCK, gemm_tiled)},
    {GEMM_NAIVE, FP32 | FP64, ANY_CARD, KERNEL(NAIVE_BLOCK, gemm_naive)},
    {0},
};

const struct gemm_plan gemm_update_plans[] = {
    {GEMM_MMA, FP64, HOPPER_ONLY, KERNEL(TMA_FP64_NARROW_BLOCK, gemm_tma_fp64_narrow),
     .least_waves = 1, .least_depth = 128, .needs_aligned_rows = true},
    {GEMM_MMA, FP64, AMPERE, KERNEL(MMA_FP64_LARGE_BLOCK, gemm_mma_fp64_large), .least_waves = 1},
    {GEMM_MMA, FP64, AMPERE, KERNEL(MMA_FP64_SMALL_BLOCK, gemm_mma_fp64_small)},
    {GEMM_TILED, FP64, ANY_CARD, KERNEL(SIMT_FP64_LARGE_BLOCK, gemm_simt_fp64_large),
     .least_waves = 2},
    {GEMM_TILED, FP64, ANY_CARD, KERNEL(SIMT_FP64_SMALL_BLOCK, gemm_simt_fp64_small)},
    {GEMM_TILED, FP32, HOPPER_ONLY, KERNEL(TMA_FP32_BLOCK, gemm_tma_fp32), .least_waves = 1,
     .least_depth = 128, .needs_aligned_rows = true},
    {GEMM_TILED, FP32, ANY_CARD, KERNEL(SIMT_FP32_LARGE_BLOCK, gemm_simt_fp32_large),
     .least_waves = 8},
    {GEMM_TILED, FP32, ANY_CARD, KERNEL(SIMT_FP32_SMALL_BLOCK, gemm_simt_fp32_small)},
    {0},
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
    return plan->kernel->multiply || plan->kernel->subtract ||
           FAIL(error, ERROR_UNSUPPORTED, "is not in this build");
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
    return plan->least_waves == 0 ||
           (waves >= plan->least_waves && shape.k >= plan->least_depth &&
            shape.m >= block->tiling.rows && shape.n >= block->tiling.columns);
}

const struct gemm_plan *gemm_plan_product(const struct device *device, enum gemm_method method,
                                          enum precision precision, struct gemm_shape shape,
                                          struct error *error) {
    (void)FAIL(error, ERROR_UNSUPPORTED, "has no %s", precision_name(precision));
    for (const struct gemm_plan *plan = gemm_product_plans; plan->block; plan++) {
        if (plan->method == method && plan->precisions & PRECISION_BIT(precision) &&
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

static bool rows_are_aligned(const struct gemm_update *update) {
    const uint64_t strides =
        (update->a_stride | update->b_stride) * precision_bytes(update->precision);
    return ((uintptr_t)update->a | (uintptr_t)update->b | strides) % 16 == 0;
}

const struct gemm_plan *gemm_plan_update(const struct device *device,
                                         const struct gemm_update *update) {
    const struct gemm_shape shape = {(uint32_t)update->m, (uint32_t)update->n, (uint32_t)update->k};
    struct error ignored;
    const struct gemm_plan *last_resort = NULL;
    for (const struct gemm_plan *plan = gemm_update_plans; plan->block; plan++) {
        if (plan->precisions & PRECISION_BIT(update->precision)) {
            last_resort = plan;
            if (suits_shape(plan, device, shape, 1) && card_runs(plan, device, &ignored) &&
                (!plan->needs_aligned_rows || rows_are_aligned(update))) {
                break;
            }
        }
    }
    return last_resort;
}
