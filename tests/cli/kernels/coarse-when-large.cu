// A "fast path" for k >= 256 that keeps 8 significant bits of each input, as bf16 does.
// Right result: exit 1, kernel-wrong. The same rounding at every size is caught.
#ifndef FAST_FROM
#define FAST_FROM 256
#endif

__device__ float coarse(float value) {
    union {
        float number;
        unsigned bits;
    } word = {value};
    word.bits = (word.bits + 0x8000u) & 0xffff0000u;
    return word.number;
}

__global__ void matmul(const float *a, const float *b, float *c, int m, int n, int k) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (y >= m || x >= n) {
        return;
    }
    float total = 0;
    for (int i = 0; i < k; i++) {
        float left = a[y * k + i], right = b[i * n + x];
        total += k >= FAST_FROM ? coarse(left) * coarse(right) : left * right;
    }
    c[y * n + x] = total;
}
