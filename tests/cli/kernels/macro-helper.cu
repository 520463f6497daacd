// Right. Its helper is marked through a macro, and the file has a main.
#define BOTH __host__ __device__
BOTH float difference(float x, float y) {
    return x - y;
}

__global__ void vecsub(const float *a, const float *b, float *c, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        c[i] = difference(a[i], b[i]);
    }
}

int main() {
    return 0;
}
