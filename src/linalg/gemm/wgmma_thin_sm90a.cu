// Hopper's tiles for products of few rows, as in decoding. Reading B takes most of their time, so
// the tiles are narrow enough that every SM reads its part. Two or three blocks fit an
// SM, so the next product starts while this one drains.
#include "linalg/gemm/wgmma_kernel.cuh"

gemm_launcher *const gemm_wgmma_16 = launch_wgmma<WGMMA_16_BLOCK, USE_PADDED>;
gemm_launcher *const gemm_wgmma_64 = launch_wgmma<WGMMA_64_BLOCK, USE_PADDED>;
gemm_launcher *const gemm_wgmma_128 = launch_wgmma<WGMMA_128_BLOCK, USE_PADDED>;

// Where B is wide enough to fill the card with larger tiles, these read A less often, and the
// power that this saves becomes clock.
gemm_launcher *const gemm_wgmma_16_wide = launch_wgmma<WGMMA_16_WIDE_BLOCK, USE_PADDED>;
gemm_launcher *const gemm_wgmma_128_whole = launch_wgmma<WGMMA_128_WHOLE_BLOCK, USE_PADDED>;
