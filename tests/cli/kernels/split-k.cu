// Right. Four threads share each sum, and add their parts with atomics, in any order.
#define LAUNCH_BLOCK dim3(16, 4, 4)

__global__ void matmul(const float *a, const float *b, float *c, int m, int n, int k) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    bool inside = y < m && x < n;
    if (inside && threadIdx.z == 0) {
        c[y * n + x] = 0;
    }
    __syncthreads();
    if (!inside) {
        return;
    }
    float part = 0;
    for (int i = threadIdx.z; i < k; i += blockDim.z) {
        part += a[y * k + i] * b[i * n + x];
    }
    atomicAdd(&c[y * n + x], part);
}
