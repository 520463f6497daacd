// The narrow formats that every card from sm_80 on has.
#include "linalg/gemm/mma.cuh"

namespace {

template <unsigned STEPS, gemm_major A, gemm_major B>
using bf16_mma = narrow_mma<PRECISION_BF16, uint16_t, STEPS, A, B>;

template <unsigned STEPS, const gemm_block &BLOCK> gemm_launcher *launcher_for(const gemm &gemm) {
    if (gemm.precision == PRECISION_TF32) {
        return launch_gemm<narrow_mma<PRECISION_TF32, uint32_t, STEPS>, BLOCK, USE_NARROW>;
    }
    if (gemm.precision == PRECISION_FP16) {
        return launch_gemm<narrow_mma<PRECISION_FP16, uint16_t, STEPS>, BLOCK, USE_NARROW>;
    }
    if (gemm.precision == PRECISION_INT8) {
        return launch_gemm<narrow_mma<PRECISION_INT8, uint8_t, STEPS>, BLOCK, USE_NARROW>;
    }
    if (gemm.a.major == GEMM_MN_MAJOR) {
        return launch_gemm<bf16_mma<STEPS, GEMM_MN_MAJOR, GEMM_MN_MAJOR>, BLOCK, USE_LAYER>;
    }
    return gemm.b.major == GEMM_MN_MAJOR
               ? launch_gemm<bf16_mma<STEPS, GEMM_K_MAJOR, GEMM_MN_MAJOR>, BLOCK, USE_LAYER>
               : launch_gemm<bf16_mma<STEPS, GEMM_K_MAJOR, GEMM_K_MAJOR>, BLOCK, USE_LAYER>;
}

template <unsigned STEPS, const gemm_block &BLOCK>
cudaError_t launch_mma(const gemm *gemm, cudaStream_t stream) {
    return launcher_for<STEPS, BLOCK>(*gemm)(gemm, stream);
}

} // namespace

gemm_launcher *const gemm_mma_deep = launch_mma<DEEP_STEPS, MMA_DEEP_BLOCK>;
gemm_launcher *const gemm_mma_shallow = launch_mma<SHALLOW_STEPS, MMA_SHALLOW_BLOCK>;
