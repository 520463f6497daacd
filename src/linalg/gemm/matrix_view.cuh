// A matrix in global memory, as a kernel walks over it.
#pragma once

#include "gpu/runs.cuh"
#include "linalg/gemm/schedule.cuh"

// The part of a row-major matrix that lies below and to the right of `origin`.
template <typename T> struct matrix_view {
    const T *origin;
    uint64_t stride;
    int rows, columns;
    bool aligned; // every row starts on a vector

    __device__ void move(int down, int right) {
        origin += down * stride + right;
        rows -= down;
        columns -= right;
    }
};

template <typename T>
__device__ inline matrix_view<T> whole_matrix(const void *origin, uint64_t stride, uint64_t rows,
                                              uint64_t columns) {
    const bool aligned =
        (reinterpret_cast<uintptr_t>(origin) | stride * sizeof(T)) % VECTOR_BYTES == 0;
    return {static_cast<const T *>(origin), stride, static_cast<int>(rows),
            static_cast<int>(columns), aligned};
}

// What a tile reads of an operand of so many `lines`, which are rows of A or columns of B.
template <typename T, gemm_major MAJOR>
__device__ inline matrix_view<T> operand_view(gemm_operand operand, unsigned lines,
                                              unsigned first_line, tile_coord tile,
                                              unsigned depth) {
    constexpr bool BY_LINES = MAJOR == GEMM_K_MAJOR;
    const unsigned end = tile.first_k + depth;
    auto view = whole_matrix<T>(operand.data, operand.stride, BY_LINES ? lines : end,
                                BY_LINES ? end : lines);
    view.move(static_cast<int>(BY_LINES ? first_line : tile.first_k),
              static_cast<int>(BY_LINES ? tile.first_k : first_line));
    return view;
}

__device__ inline void prefetch_to_l2([[maybe_unused]] const void *address) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}
