// fp8 has a file of its own because Ada also runs code built for sm_80, which has no such product.
#include "linalg/gemm/mma.cuh"

gemm_launcher *const gemm_mma_fp8_deep =
    launch_gemm<narrow_mma<PRECISION_FP8, uint8_t, DEEP_STEPS>, MMA_DEEP_BLOCK, USE_NARROW>;
gemm_launcher *const gemm_mma_fp8_shallow =
    launch_gemm<narrow_mma<PRECISION_FP8, uint8_t, SHALLOW_STEPS>, MMA_SHALLOW_BLOCK, USE_NARROW>;
