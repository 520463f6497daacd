// The loop of the kernels that pass once over memory.
#pragma once

#include "gpu/runs.cuh"
#include "linalg/layer/output_digest.cuh"

// For this block's share of `count` items, calls finish(item, load(item), digest). Each thread has
// the loads of AT_ONCE items in flight together, which a single block on an SM needs to fill the
// bus.
template <unsigned AT_ONCE, typename Load, typename Finish>
__device__ __forceinline__ output_digest stream_items(uint32_t count, const layer_launch &how,
                                                      Load load, Finish finish) {
    constexpr uint32_t PIECE = AT_ONCE * STREAMING_THREADS;
    output_digest digest;
    for (uint32_t first = shifted_block(how) * PIECE + threadIdx.x; first < count;
         first += gridDim.x * PIECE) {
        decltype(load(0)) loaded[AT_ONCE];
#pragma unroll
        for (unsigned i = 0; i < AT_ONCE; i++) {
            loaded[i] = load(min(first + i * STREAMING_THREADS, count - 1));
        }
#pragma unroll
        for (unsigned i = 0; i < AT_ONCE; i++) {
            if (first + i * STREAMING_THREADS < count) {
                finish(first + i * STREAMING_THREADS, loaded[i], digest);
            }
        }
    }
    return digest;
}

template <typename Problem>
cudaError_t launch_streaming(void (*kernel)(Problem, layer_launch), const Problem *problem,
                             const layer_launch *how) {
    return launch(kernel, {how->sm_count, STREAMING_THREADS, how->stream}, *problem, *how);
}

// The state of four neighbouring weights.
struct parameter_vectors {
    vector_of<float> master, mean, variance;

    __device__ __forceinline__ void store(const parameters &to, uint64_t first,
                                          output_digest &digest) const {
#pragma unroll
        for (unsigned i = 0; i < master.LENGTH; i++) {
            digest.add(mean.at[i]);
            digest.add(variance.at[i]);
        }
        *reinterpret_cast<vector_of<float> *>(to.master + first) = master;
        *reinterpret_cast<vector_of<float> *>(to.mean + first) = mean;
        *reinterpret_cast<vector_of<float> *>(to.variance + first) = variance;
        *reinterpret_cast<uint2 *>(to.rounded + first) = {digest.round(master.at[0], master.at[1]),
                                                          digest.round(master.at[2], master.at[3])};
    }
};
