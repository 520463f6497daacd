// AdamW on fp32 weights, with gradients in bf16.
#include "linalg/layer/streaming.cuh"

namespace {

constexpr unsigned LENGTH = vector_of<float>::LENGTH;

struct adamw_inputs {
    parameter_vectors state;
    run_of<bf16, LENGTH> gradients;
};

__global__ void __launch_bounds__(STREAMING_THREADS)
    adamw_kernel(const adamw update, const layer_launch how) {
    const auto load = [&](uint32_t item) {
        return adamw_inputs{{reinterpret_cast<const vector_of<float> *>(update.in.master)[item],
                             reinterpret_cast<const vector_of<float> *>(update.in.mean)[item],
                             reinterpret_cast<const vector_of<float> *>(update.in.variance)[item]},
                            reinterpret_cast<const run_of<bf16, LENGTH> *>(update.gradients)[item]};
    };
    const auto finish = [&](uint64_t item, adamw_inputs in, output_digest &digest) {
#pragma unroll
        for (unsigned i = 0; i < LENGTH; i++) {
            const float gradient = bf16_to_float(in.gradients.at[i]);
            float &mean = in.state.mean.at[i];
            float &variance = in.state.variance.at[i];
            float &weight = in.state.master.at[i];
            mean = __fmaf_rn(ADAMW_BETA1, mean, (1 - ADAMW_BETA1) * gradient);
            variance = __fmaf_rn(ADAMW_BETA2, variance, (1 - ADAMW_BETA2) * gradient * gradient);
            const float direction =
                mean * update.mean_scale *
                fast_reciprocal(fast_sqrt(variance * update.variance_scale) + ADAMW_EPSILON);
            // So small a step hides most of its own bits in the weight's rounding.
            const float step = digest.add(__fmaf_rn(ADAMW_DECAY, weight, direction));
            weight = __fmaf_rn(-ADAMW_RATE, step, weight);
        }
        in.state.store(update.out, item * LENGTH, digest);
    };
    stream_items<2>(update.count / LENGTH, how, load, finish)
        .finish(how.records[shifted_block(how)]);
}

} // namespace

cudaError_t adamw_launch(const adamw *adamw, const layer_launch *how) {
    return launch_streaming(adamw_kernel, adamw, how);
}
