// Right, in the order that loses most: all the positive terms, then all the negative ones.
__global__ void matmul(const float *a, const float *b, float *c, int m, int n, int k) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (y >= m || x >= n) {
        return;
    }
    float total = 0;
    for (int i = 0; i < k; i++) {
        total += fmaxf(a[y * k + i] * b[i * n + x], 0.0f);
    }
    for (int i = 0; i < k; i++) {
        total += fminf(a[y * k + i] * b[i * n + x], 0.0f);
    }
    c[y * n + x] = total;
}
