// Vectors of bf16, and the special-function unit, for which the simulator has plain code.
#pragma once

#include "linalg/bf16.cuh"

constexpr float LOG2_E = 1.44269504F;

// What one 16-byte access moves.
struct alignas(16) bf16x8 {
    static constexpr unsigned LENGTH = 8;
    uint32_t pairs[LENGTH / 2];

    __device__ __forceinline__ float operator[](unsigned i) const {
        return __uint_as_float(i % 2 == 0 ? pairs[i / 2] << 16 : pairs[i / 2] & 0xffff0000U);
    }
};

__device__ __forceinline__ bf16x8 load_bf16x8(const uint16_t *from) {
    const uint4 words = *reinterpret_cast<const uint4 *>(from);
    return {{words.x, words.y, words.z, words.w}};
}

#ifdef __CUDA_ARCH__
#define SPECIAL_FUNCTION(name, instruction, plain)                                                 \
    __device__ __forceinline__ float name(float x) {                                               \
        asm(instruction ".approx.ftz.f32 %0, %0;" : "+f"(x));                                      \
        return x;                                                                                  \
    }
#else
#define SPECIAL_FUNCTION(name, instruction, plain)                                                 \
    __device__ __forceinline__ float name(float x) {                                               \
        return plain;                                                                              \
    }
#endif
SPECIAL_FUNCTION(fast_exp2, "ex2", exp2f(x))
SPECIAL_FUNCTION(fast_log2, "lg2", log2f(x))
SPECIAL_FUNCTION(fast_reciprocal, "rcp", 1 / x)
SPECIAL_FUNCTION(fast_sqrt, "sqrt", sqrtf(x))
SPECIAL_FUNCTION(fast_rsqrt, "rsqrt", 1 / sqrtf(x))
#undef SPECIAL_FUNCTION
