// Hopper's large tiles, which serve every use.
#include "linalg/gemm/wgmma_kernel.cuh"

template <const gemm_block &BLOCK>
static cudaError_t launch_large(const gemm *gemm, cudaStream_t stream) {
    if (gemm->a.major == GEMM_MN_MAJOR) {
        return launch_tiles<BLOCK, USE_LAYER, PRECISION_BF16, GEMM_MN_MAJOR, GEMM_MN_MAJOR>(*gemm,
                                                                                            stream);
    }
    if (gemm->b.major == GEMM_MN_MAJOR) {
        return launch_tiles<BLOCK, USE_LAYER, PRECISION_BF16, GEMM_K_MAJOR, GEMM_MN_MAJOR>(*gemm,
                                                                                           stream);
    }
    return launch_wgmma<BLOCK, USE_NARROW, USE_LAYER>(gemm, stream);
}

gemm_launcher *const gemm_wgmma_wide = launch_large<WGMMA_WIDE_BLOCK>;
gemm_launcher *const gemm_wgmma_narrow = launch_large<WGMMA_NARROW_BLOCK>;
