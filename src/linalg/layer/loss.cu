// A squared-error loss and its gradient.
#include "linalg/layer/streaming.cuh"

namespace {

constexpr unsigned LENGTH = bf16x8::LENGTH;

struct loss_inputs {
    bf16x8 value, target;
};

__global__ void __launch_bounds__(STREAMING_THREADS)
    loss_kernel(const loss problem, const layer_launch how) {
    const uint32_t row_items = problem.width / LENGTH;
    const float per_token = fast_reciprocal(static_cast<float>(problem.tokens));
    float sum = 0;
    const auto load = [&](size_t item) {
        return loss_inputs{load_bf16x8(problem.in + item * LENGTH),
                           load_bf16x8(problem.target + item * LENGTH)};
    };
    const auto finish = [&](uint32_t item, const loss_inputs &in, output_digest &digest) {
        const float weight = item < problem.tokens * row_items ? per_token : 0;
        float gradients[LENGTH];
#pragma unroll
        for (unsigned i = 0; i < LENGTH; i++) {
            const float error = in.value[i] - in.target[i];
            gradients[i] = error * weight;
            sum = __fmaf_rn(error, gradients[i], sum);
        }
        digest.store(problem.d_in + size_t{item} * LENGTH, gradients);
    };
    output_digest digest = stream_items<2>(problem.padded_tokens * row_items, how, load, finish);
    problem.parts[shifted_block(how) * STREAMING_THREADS + threadIdx.x] = digest.add(sum / 2);
    digest.finish(how.records[shifted_block(how)]);
}

} // namespace

cudaError_t loss_launch(const loss *loss, const layer_launch *how) {
    return launch_streaming(loss_kernel, loss, how);
}
