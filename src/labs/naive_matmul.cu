#include "labs/naive_matmul.h"

#include "gpu/launch.cuh"

// Neighbouring threads take neighbouring columns, so that their loads from b coalesce.
static __global__ void matmul(const float *a, const float *b, float *c, int m, int n, int k) {
    const int column = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    const int row = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
    if (row < m && column < n) {
        float sum = 0;
        for (int i = 0; i < k; i++) {
            sum += a[row * k + i] * b[i * n + column];
        }
        c[row * n + column] = sum;
    }
}

cudaError_t launch_naive_matmul(const float *a, const float *b, float *c, unsigned m, unsigned n,
                                unsigned k, cudaStream_t stream) {
    constexpr unsigned SIDE = 16;
    const dim3 grid(blocks_for(n, SIDE), blocks_for(m, SIDE));
    return launch(matmul, {grid, dim3(SIDE, SIDE), stream}, a, b, c, m, n, k);
}
