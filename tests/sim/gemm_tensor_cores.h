// The products that are left out of the simulator, which has no tensor cores and no TMA.
#pragma once

#include "linalg/gemm/launchers.h"

// clang-format off
#define KERNELS_NOT_SIMULATED(EACH) \
    EACH(gemm_wmma_fp16) EACH(gemm_wmma_int8) EACH(gemm_mma_deep) \
    EACH(gemm_mma_shallow) EACH(gemm_mma_fp8_deep) EACH(gemm_mma_fp8_shallow) \
    EACH(gemm_tma_fp32) EACH(gemm_tma_fp64_wide) EACH(gemm_tma_fp64_narrow) \
    EACH(gemm_mma_fp64_large) EACH(gemm_mma_fp64_small) EACH(gemm_wgmma_wide) \
    EACH(gemm_wgmma_narrow) EACH(gemm_tma_fp32_padded) EACH(gemm_mma_fp64_padded) \
    EACH(gemm_mma_16) EACH(gemm_mma_64) EACH(gemm_mma_128) \
    EACH(gemm_mma_fp8_16) EACH(gemm_mma_fp8_64) EACH(gemm_mma_fp8_128) \
    EACH(gemm_wgmma_16) EACH(gemm_wgmma_64) EACH(gemm_wgmma_128)                                   \
    EACH(gemm_wgmma_16_wide) EACH(gemm_wgmma_128_whole)
// clang-format on
