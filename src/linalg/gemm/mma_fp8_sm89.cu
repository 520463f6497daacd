// fp8 has a file of its own because Ada also runs code built for sm_80, which has no such product.
#include "linalg/gemm/mma.cuh"

gemm_launcher *const gemm_mma_fp8_deep = launch_mma<MMA_DEEP_BLOCK, USE_NARROW, PRECISION_FP8>;
gemm_launcher *const gemm_mma_fp8_shallow =
    launch_mma<MMA_SHALLOW_BLOCK, USE_NARROW, PRECISION_FP8>;
gemm_launcher *const gemm_mma_fp8_16 = launch_mma<MMA_16_BLOCK, USE_PADDED, PRECISION_FP8>;
gemm_launcher *const gemm_mma_fp8_64 = launch_mma<MMA_64_BLOCK, USE_PADDED, PRECISION_FP8>;
gemm_launcher *const gemm_mma_fp8_128 = launch_mma<MMA_128_BLOCK, USE_PADDED, PRECISION_FP8>;
