// The one place that holds the launch syntax, and what kernels need to know of where they run.
// On the simulator, tests/sim/shim.cuh stands in for what nvcc provides.
#pragma once

#include "gpu/warp.cuh"
#include "gpubench/base.h"

#include <cuda_runtime_api.h>

struct launch_shape {
    dim3 grid;
    dim3 block;
    cudaStream_t stream;
    size_t shared_bytes = 0;
    unsigned cluster_blocks = 1; // along x; more than 1 needs sm_90
    bool starts_early = false;   // programmatic dependent launch; needs sm_90
};

template <typename... Parameters, typename... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), const launch_shape &shape,
                   Arguments... arguments) {
    constexpr size_t SHARED_BYTES_WITHOUT_OPT_IN = 32 * KIB; // leaves room for static arrays
    constexpr unsigned PORTABLE_CLUSTER_BLOCKS = 8;
    const void *function = reinterpret_cast<const void *>(kernel);
    cudaError_t code = cudaSuccess;
    if (shape.shared_bytes > SHARED_BYTES_WITHOUT_OPT_IN) {
        code = cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    static_cast<int>(shape.shared_bytes));
    }
    if (code == cudaSuccess && shape.cluster_blocks > PORTABLE_CLUSTER_BLOCKS) {
        code = cudaFuncSetAttribute(function, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
    }
    if (code != cudaSuccess) {
        return code;
    }

    cudaLaunchAttribute attributes[2] = {};
    cudaLaunchConfig_t config = {shape.grid,   shape.block, shape.shared_bytes,
                                 shape.stream, attributes,  0};
    if (shape.cluster_blocks > 1) {
        attributes[config.numAttrs].id = cudaLaunchAttributeClusterDimension;
        attributes[config.numAttrs++].val.clusterDim = {shape.cluster_blocks, 1, 1};
    }
    if (shape.starts_early) {
        attributes[config.numAttrs].id = cudaLaunchAttributeProgrammaticStreamSerialization;
        attributes[config.numAttrs++].val.programmaticStreamSerializationAllowed = 1;
    }
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}

// The blocks that cover `count` items at `per_block` each.
inline unsigned blocks_for(uint64_t count, uint64_t per_block) {
    return static_cast<unsigned>(divide_up(count, per_block));
}

// The same along y, where a grid is short: the kernel loops over what lies past the last block.
inline unsigned block_rows_for(uint64_t count, uint64_t per_block) {
    constexpr unsigned MAX_GRID_HEIGHT = 65535;
    return static_cast<unsigned>(min_u64(divide_up(count, per_block), MAX_GRID_HEIGHT));
}

__device__ inline uint64_t global_thread() {
    return static_cast<uint64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ inline uint64_t global_threads() {
    return static_cast<uint64_t>(gridDim.x) * blockDim.x;
}

#ifdef __CUDACC__
__device__ inline unsigned sm_id() {
    unsigned id = 0;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
    return id;
}

// The 32-bit address that PTX takes for shared memory.
__device__ __forceinline__ uint32_t shared_address(const void *pointer) {
    return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

// The launch's `shared_bytes`, aligned to 16.
template <typename T> __device__ inline T *dynamic_shared() {
    extern __shared__ uint4 dynamic_shared_memory[];
    return reinterpret_cast<T *>(dynamic_shared_memory);
}
#endif
