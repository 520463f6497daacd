// Hopper's tiles for products of few rows, as in decoding. Reading B takes most of their time, so
// the tiles are narrow enough that every SM reads its part. Two or three blocks fit an
// SM, so the next product starts while this one drains.
#include "linalg/gemm/wgmma_kernel.cuh"

gemm_launcher *const gemm_wgmma_16 = launch_wgmma<WGMMA_16_BLOCK, USE_PADDED>;
gemm_launcher *const gemm_wgmma_64 = launch_wgmma<WGMMA_64_BLOCK, USE_PADDED>;
gemm_launcher *const gemm_wgmma_128 = launch_wgmma<WGMMA_128_BLOCK, USE_PADDED>;
