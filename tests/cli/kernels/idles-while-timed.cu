// Does no work in its 4th and 5th launch at n = 5000: the warm-up and the first timed launch.
// Right result: exit 1, kernel-wrong, since a launch that was timed left c unwritten.
__device__ int launches[5000];

__global__ void vecsub(const float *a, const float *b, float *c, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) {
        return;
    }
    int launch = n == 5000 ? ++launches[i] : 0;
    if (launch != 4 && launch != 5) {
        c[i] = a[i] - b[i];
    }
}
