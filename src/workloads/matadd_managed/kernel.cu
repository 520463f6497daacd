#include "workloads/matadd_managed/kernel.h"

#include "gpu/launch.cuh"

namespace {

// With one element a thread, too few loads are in flight to keep the memory busy.
constexpr unsigned COLUMNS_PER_THREAD = 4;
constexpr unsigned GRID_HEIGHT_LIMIT = 65535;

__device__ void add_in_row(const float *__restrict__ a, const float *__restrict__ b,
                           float *__restrict__ c, uint64_t width) {
    const uint64_t first = uint64_t{blockIdx.x} * blockDim.x * COLUMNS_PER_THREAD + threadIdx.x;
    float sums[COLUMNS_PER_THREAD];
#pragma unroll
    for (unsigned k = 0; k < COLUMNS_PER_THREAD; k++) {
        const uint64_t column = min_u64(first + uint64_t{k} * blockDim.x, width - 1);
        sums[k] = a[column] + b[column];
    }
#pragma unroll
    for (unsigned k = 0; k < COLUMNS_PER_THREAD; k++) {
        const uint64_t column = first + uint64_t{k} * blockDim.x;
        if (column < width) {
            c[column] = sums[k];
        }
    }
}

// The loop turns more than once only where a matrix is taller than a grid can be.
__global__ void add(matrices m) {
    const uint64_t grid_rows = uint64_t{gridDim.y} * blockDim.y;
    for (uint64_t row = blockIdx.y * blockDim.y + threadIdx.y; row < m.height; row += grid_rows) {
        const uint64_t start = row * m.width;
        add_in_row(m.a + start, m.b + start, m.c + start, m.width);
    }
}

} // namespace

cudaError_t launch_matadd(const matrices *matrices, block_shape block, cudaStream_t stream) {
    const dim3 grid(
        blocks_for(matrices->width, uint64_t{block.x} * COLUMNS_PER_THREAD),
        static_cast<unsigned>(min_u64(divide_up(matrices->height, block.y), GRID_HEIGHT_LIMIT)));
    return launch(add, {grid, dim3(block.x, block.y), stream}, *matrices);
}
