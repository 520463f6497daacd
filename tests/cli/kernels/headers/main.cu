// Right. A whole program, with host code in its headers, in a class and in a namespace.
#include "include/tools.h"
#include <algorithm>
#include <cublas_v2.h>
#include <helper_timer_of_the_course.h>
#ifdef _WIN32
#include "C:\course\windows.h"
#endif

#define KERNEL extern "C" __global__
#define LAUNCH_BLOCK THREADS
#define LAUNCH_GRID lab::blocks_for(n, block.x)

KERNEL void vecsub(const float *a, const float *b, float *c, int n) {
    const lab::View left{a}, right{b};
    const uint i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        c[i] = difference(left.at(i), right.at(i));
    }
}

__host__ void launch(std::vector<float> &values, float *memory) {
    vecsub<<<1, THREADS>>>(memory, memory, memory, values.size());
    CHECK(cudaDeviceSynchronize());
}

int main() {
    CourseTimer timer;
    cublasHandle_t handle;
    cublasCreate(&handle);
}
