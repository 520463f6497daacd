// What nvcc gives a kernel, for the host compiler. It is included before each portable .cu file.
// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names
#pragma once

#include "peer_access.cuh"
#include "runtime.h"
#include "sm.h"

#include <math.h>
#include <string.h>
#include <vector_functions.h>

#undef __shared__
#define __shared__ static
#undef __launch_bounds__
#define __launch_bounds__(...)
#undef __forceinline__
#define __forceinline__ inline
#undef __noinline__
#define __noinline__
#undef __grid_constant__
#define __grid_constant__

// Bound by name, since a macro would also catch cudaLaunchConfig_t's fields.
static const uint3 &threadIdx = sim_place.thread;
static const uint3 &blockIdx = sim_place.block;
static const dim3 &blockDim = sim_place.block_size;
static const dim3 &gridDim = sim_place.grid_size;

template <typename... Parameters, typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                               Arguments... arguments) {
    auto thread = [=] { kernel(arguments...); };
    auto call = [](const void *closure) { (*static_cast<const decltype(thread) *>(closure))(); };
    return sim_launch(config, reinterpret_cast<const void *>(kernel), call, &thread);
}

inline unsigned sm_id() {
    return sim_place.sm;
}
template <typename T> T *dynamic_shared() {
    return static_cast<T *>(sim_place.dynamic_shared);
}

template <typename To, typename From> To sim_bits_as(From from) {
    To to{};
    memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

inline unsigned __float_as_uint(float x) {
    return sim_bits_as<unsigned>(x);
}
inline int __float_as_int(float x) {
    return sim_bits_as<int>(x);
}
inline float __uint_as_float(unsigned x) {
    return sim_bits_as<float>(x);
}
inline float __int_as_float(int x) {
    return sim_bits_as<float>(x);
}
inline long long __double_as_longlong(double x) {
    return sim_bits_as<long long>(x);
}
inline double __longlong_as_double(long long x) {
    return sim_bits_as<double>(x);
}
inline int __popc(unsigned x) {
    return __builtin_popcount(x);
}
inline int __ffs(int x) {
    return __builtin_ffs(x);
}
template <typename T> T min(T a, T b) {
    return b < a ? b : a;
}
template <typename T> T max(T a, T b) {
    return a < b ? b : a;
}

// A bad SM adds one to every result, the same each time.
inline float __fmaf_rn(float a, float b, float c) {
    return fmaf(a, b, c - sim_fma_error());
}
inline double __fma_rn(double a, double b, double c) {
    return fma(a, b, c - sim_fma_error());
}

template <typename T> T __ldg(const T *address) {
    return *address;
}
template <typename T> T __ldcs(const T *address) {
    return *address;
}
template <typename T> T __ldcg(const T *address) {
    return *address;
}
template <typename T> T __ldcv(const T *address) {
    return *address;
}
template <typename T> void __stcs(T *address, T value) {
    *address = value;
}
template <typename T> void __stcg(T *address, T value) {
    *address = value;
}

inline void __threadfence() {}
inline void __syncthreads() {
    sim_block_barrier(false);
}
inline int __syncthreads_or(int vote) {
    return sim_block_barrier(vote) > 0;
}
inline int __syncthreads_count(int vote) {
    return static_cast<int>(sim_block_barrier(vote));
}
inline void __syncwarp(unsigned = ~0U) {
    sim_warp_exchange(0);
}

inline unsigned sim_lane() {
    return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32;
}

template <typename T> T __shfl_sync(unsigned, T value, unsigned lane, unsigned width = 32) {
    const unsigned source = sim_lane() / width * width + lane % width;
    return sim_bits_as<T>(sim_warp_exchange(sim_bits_as<uint64_t>(value))[source]);
}

template <typename T> T __shfl_xor_sync(unsigned mask, T value, unsigned flipped) {
    return __shfl_sync(mask, value, sim_lane() ^ flipped);
}

template <typename T> T __shfl_down_sync(unsigned mask, T value, unsigned step) {
    return __shfl_sync(mask, value, sim_lane() + (sim_lane() + step < 32 ? step : 0));
}

inline unsigned __ballot_sync(unsigned, int vote) {
    const uint64_t *votes = sim_warp_exchange(vote != 0);
    unsigned ballot = 0;
    for (unsigned lane = 0; lane < 32; lane++) {
        ballot |= static_cast<unsigned>(votes[lane]) << lane;
    }
    return ballot;
}

inline int __any_sync(unsigned mask, int vote) {
    return __ballot_sync(mask, vote) != 0;
}

#define SIM_ATOMIC(name, outcome)                                                                  \
    template <typename T, typename U> T name(T *address, U operand) {                              \
        const T old = *address;                                                                    \
        const T given = static_cast<T>(operand);                                                   \
        *address = (outcome);                                                                      \
        return old;                                                                                \
    }
SIM_ATOMIC(atomicAdd, old + given)
SIM_ATOMIC(atomicMin, min(old, given))
SIM_ATOMIC(atomicMax, max(old, given))
SIM_ATOMIC(atomicOr, old | given)
SIM_ATOMIC(atomicXor, old ^ given)
SIM_ATOMIC(atomicExch, given)

template <typename T, typename U, typename V> T atomicCAS(T *address, U expected, V wanted) {
    return atomicExch(address,
                      *address == static_cast<T>(expected) ? static_cast<T>(wanted) : *address);
}
// NOLINTEND(bugprone-reserved-identifier)
