// The narrow formats that every card from sm_80 on has.
#include "linalg/gemm/mma.cuh"

namespace {

template <const gemm_block &BLOCK, gemm_use USE>
cudaError_t launch_format(const gemm *gemm, cudaStream_t stream) {
    constexpr auto OTHERS = static_cast<gemm_use>(USE & USE_NARROW);
    if constexpr (USE == USE_LAYER) {
        if (gemm->a.major == GEMM_MN_MAJOR) {
            return launch_mma<BLOCK, USE, PRECISION_BF16, GEMM_MN_MAJOR, GEMM_MN_MAJOR>(gemm,
                                                                                        stream);
        }
        if (gemm->b.major == GEMM_MN_MAJOR) {
            return launch_mma<BLOCK, USE, PRECISION_BF16, GEMM_K_MAJOR, GEMM_MN_MAJOR>(gemm,
                                                                                       stream);
        }
    }
    switch (gemm->precision) {
    case PRECISION_TF32:
        return launch_mma<BLOCK, OTHERS, PRECISION_TF32>(gemm, stream);
    case PRECISION_BF16:
        return launch_mma<BLOCK, USE, PRECISION_BF16>(gemm, stream);
    case PRECISION_FP16:
        return launch_mma<BLOCK, OTHERS, PRECISION_FP16>(gemm, stream);
    default:
        return launch_mma<BLOCK, OTHERS, PRECISION_INT8>(gemm, stream);
    }
}

} // namespace

gemm_launcher *const gemm_mma_deep = launch_format<MMA_DEEP_BLOCK, USE_LAYER>;
gemm_launcher *const gemm_mma_shallow = launch_format<MMA_SHALLOW_BLOCK, USE_LAYER>;
gemm_launcher *const gemm_mma_16 = launch_format<MMA_16_BLOCK, USE_PADDED>;
gemm_launcher *const gemm_mma_64 = launch_format<MMA_64_BLOCK, USE_PADDED>;
gemm_launcher *const gemm_mma_128 = launch_format<MMA_128_BLOCK, USE_PADDED>;
