#include "workloads/matadd_managed/kernel.h"

#include "gpu/launch.cuh"
#include "gpu/runs.cuh"

namespace {

// With one element a thread, too few bytes are in flight to keep the memory busy.
constexpr unsigned COLUMNS_PER_THREAD = 4;

// The loop turns more than once only where a matrix is taller than a grid can be.
template <unsigned COLUMNS> __global__ void add(matrices m) {
    using strip = run_of<float, COLUMNS>;
    const uint64_t column = global_thread() * COLUMNS;
    if (column >= m.width) {
        return;
    }
    const unsigned grid_rows = gridDim.y * blockDim.y;
    for (uint64_t row = blockIdx.y * blockDim.y + threadIdx.y; row < m.height; row += grid_rows) {
        const uint64_t first = row * m.width + column;
        auto sum = *reinterpret_cast<const strip *>(m.a + first);
        const auto addend = *reinterpret_cast<const strip *>(m.b + first);
#pragma unroll
        for (unsigned i = 0; i < COLUMNS; i++) {
            sum.at[i] += addend.at[i];
        }
        *reinterpret_cast<strip *>(m.c + first) = sum;
    }
}

template <unsigned COLUMNS>
cudaError_t launch_add(const matrices &m, block_shape block, cudaStream_t stream) {
    const dim3 grid(blocks_for(m.width / COLUMNS, block.x), block_rows_for(m.height, block.y));
    return launch(add<COLUMNS>, {grid, dim3(block.x, block.y), stream}, m);
}

} // namespace

cudaError_t launch_matadd(const matrices *matrices, block_shape block, cudaStream_t stream) {
    return matrices->width % COLUMNS_PER_THREAD == 0
               ? launch_add<COLUMNS_PER_THREAD>(*matrices, block, stream)
               : launch_add<1>(*matrices, block, stream);
}
