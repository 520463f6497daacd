// One fused multiply-add, by the intrinsics that the simulator's bad SM gets wrong.
#pragma once

__device__ __forceinline__ float multiply_add(float a, float b, float sum) {
    return __fmaf_rn(a, b, sum);
}

__device__ __forceinline__ double multiply_add(double a, double b, double sum) {
    return __fma_rn(a, b, sum);
}

__device__ __forceinline__ unsigned multiply_add(unsigned a, unsigned b, unsigned sum) {
    return a * b + sum;
}
