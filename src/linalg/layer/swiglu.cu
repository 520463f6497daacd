// SwiGLU, forward and backward.
#include "linalg/layer/streaming.cuh"

namespace {

constexpr unsigned LENGTH = bf16x8::LENGTH;

struct swiglu_inputs {
    bf16x8 gate, up, d_out;
};

__device__ __forceinline__ float sigmoid(float x) {
    return fast_reciprocal(1 + fast_exp2(-LOG2_E * x));
}

__device__ __forceinline__ size_t gate_of(const swiglu &problem, uint32_t item) {
    return size_t{item} * LENGTH + size_t{item / (problem.width / LENGTH)} * problem.width;
}

template <bool BACKWARD>
__global__ void __launch_bounds__(STREAMING_THREADS)
    swiglu_kernel(const swiglu problem, const layer_launch how) {
    const auto load = [&](uint32_t item) {
        const bf16 *const gate = problem.in + gate_of(problem, item);
        return swiglu_inputs{load_bf16x8(gate), load_bf16x8(gate + problem.width),
                             BACKWARD ? load_bf16x8(problem.d_out + size_t{item} * LENGTH)
                                      : bf16x8{}};
    };
    const auto finish = [&](uint32_t item, const swiglu_inputs &in, output_digest &digest) {
        float out[LENGTH];
        float d_gate[LENGTH];
        float d_up[LENGTH];
#pragma unroll
        for (unsigned i = 0; i < LENGTH; i++) {
            const float open = sigmoid(in.gate[i]);
            const float silu = in.gate[i] * open;
            out[i] = silu * in.up[i];
            d_gate[i] = in.d_out[i] * in.up[i] * __fmaf_rn(silu, 1 - open, open);
            d_up[i] = in.d_out[i] * silu;
        }
        if (BACKWARD) {
            digest.store(problem.d_in + gate_of(problem, item), d_gate);
            digest.store(problem.d_in + gate_of(problem, item) + problem.width, d_up);
        } else {
            digest.store(problem.out + size_t{item} * LENGTH, out);
        }
    };
    stream_items<2>(problem.tokens * (problem.width / LENGTH), how, load, finish)
        .finish(how.records[shifted_block(how)]);
}

} // namespace

cudaError_t swiglu_forward(const swiglu *swiglu, const layer_launch *how) {
    return launch_streaming(swiglu_kernel<false>, swiglu, how);
}

cudaError_t swiglu_backward(const swiglu *swiglu, const layer_launch *how) {
    return launch_streaming(swiglu_kernel<true>, swiglu, how);
}
