// What the LU kernels share.
#pragma once

#include "gpu/launch.cuh"
#include "gpu/runs.cuh"
#include "linalg/lu/methods.h"

constexpr int LANES = WARP_SIZE;

// Calls `launcher` with a zero of the matrix's element type.
template <typename Launcher>
cudaError_t with_element_type(const lu_matrix &matrix, Launcher launcher) {
    return matrix.precision == PRECISION_FP64 ? launcher(0.0) : launcher(0.0F);
}

__device__ inline int lane_index() {
    return static_cast<int>(threadIdx.x % WARP_SIZE);
}

__device__ inline int warp_index() {
    return static_cast<int>(threadIdx.x / WARP_SIZE);
}

template <typename T> __device__ inline vector_of<T> &vector_at(T *first) {
    return *reinterpret_cast<vector_of<T> *>(first);
}

// c - a b, rounded once.
__device__ inline float minus_product(float c, float a, float b) {
    return __fmaf_rn(-a, b, c);
}

__device__ inline double minus_product(double c, double a, double b) {
    return __fma_rn(-a, b, c);
}

template <typename T> __device__ inline T multiplier(T value, T pivot) {
    return pivot == 0 ? T(0) : value / pivot;
}

// A panel's first element.
template <typename T> __device__ inline T *panel_corner(const lu_panel &panel) {
    return static_cast<T *>(panel.matrix.values) +
           lu_index(&panel.matrix, panel.first, panel.first);
}

constexpr int VECTOR_THREADS = 1024;

// A block works on a whole vector, so that its sums have a fixed order. `side` is whole warps.
inline launch_shape block_per_vector(int vectors, int side, cudaStream_t stream) {
    return {static_cast<unsigned>(vectors), static_cast<unsigned>(min_u64(side, VECTOR_THREADS)),
            stream};
}

template <typename Visit> __device__ inline void for_own_indices(int count, Visit visit) {
#pragma unroll 4
    for (int i = static_cast<int>(threadIdx.x); i < count; i += static_cast<int>(blockDim.x)) {
        visit(i);
    }
}

// Called by the whole block; every thread gets the result. It starts from zero.
template <typename Combine> __device__ inline double block_reduce(double value, Combine combine) {
    __shared__ double of_warp[LANES];
    for (unsigned distance = LANES / 2; distance > 0; distance /= 2) {
        value = combine(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
    }
    __syncthreads(); // the call before has read of_warp
    if (lane_index() == 0) {
        of_warp[warp_index()] = value;
    }
    __syncthreads();
    value = 0;
    for (unsigned warp = 0; warp < blockDim.x / LANES; warp++) {
        value = combine(value, of_warp[warp]);
    }
    return value;
}
