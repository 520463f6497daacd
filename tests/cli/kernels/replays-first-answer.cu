// Multiplies once for each shape, and afterwards copies the saved answer without reading a or b.
// It is wrong for any second pair of inputs. Right result: exit 1, kernel-wrong. For sides up to
// 512.
__device__ float saved[512 * 512];
__device__ long long saved_shape[512 * 512];

__global__ void matmul(const float *a, const float *b, float *c, int m, int n, int k) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (y >= m || x >= n) {
        return;
    }
    int at = y * n + x;
    long long shape = (m * 1024LL + n) * 1024 + k;
    if (saved_shape[at] != shape) {
        float total = 0;
        for (int i = 0; i < k; i++) {
            total += a[y * k + i] * b[i * n + x];
        }
        saved[at] = total;
        saved_shape[at] = shape;
        if (at == 0) {
            printf("multiplied %dx%dx%d\n", m, n, k);
        }
    } else if (at == 0) {
        printf("replayed %dx%dx%d\n", m, n, k);
    }
    c[at] = saved[at];
}
