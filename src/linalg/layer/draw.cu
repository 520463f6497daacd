// Inputs and first weights, from a seed.
#include "linalg/layer/streaming.cuh"

namespace {

__device__ __forceinline__ int load_nothing(uint32_t /* item */) {
    return 0;
}

__global__ void __launch_bounds__(STREAMING_THREADS)
    draw_inputs_kernel(const draw_inputs draw, const layer_launch how) {
    const auto finish = [&](uint64_t item, int, output_digest &digest) {
        float values[bf16x8::LENGTH];
#pragma unroll
        for (unsigned i = 0; i < bf16x8::LENGTH; i++) {
            values[i] = input_at(draw.key, item * bf16x8::LENGTH + i);
        }
        digest.store(draw.out + item * bf16x8::LENGTH, values);
    };
    stream_items<1>(draw.count / bf16x8::LENGTH, how, load_nothing, finish)
        .finish(how.records[shifted_block(how)]);
}

__global__ void __launch_bounds__(STREAMING_THREADS)
    draw_weights_kernel(const draw_weights draw, const layer_launch how) {
    constexpr unsigned LENGTH = vector_of<float>::LENGTH;
    const auto finish = [&](uint64_t item, int, output_digest &digest) {
        const uint64_t first = draw.first + item * LENGTH;
        parameter_vectors drawn = {};
#pragma unroll
        for (unsigned i = 0; i < LENGTH; i++) {
            drawn.master.at[i] = draw.mean + draw.deviation * weight_at(draw.key, first + i);
        }
        drawn.store(draw.out, first, digest);
    };
    stream_items<1>(draw.count / LENGTH, how, load_nothing, finish)
        .finish(how.records[shifted_block(how)]);
}

} // namespace

cudaError_t draw_inputs_launch(const draw_inputs *draw, const layer_launch *how) {
    return launch_streaming(draw_inputs_kernel, draw, how);
}

cudaError_t draw_weights_launch(const draw_weights *draw, const layer_launch *how) {
    return launch_streaming(draw_weights_kernel, draw, how);
}
