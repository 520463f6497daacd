// TMA, the tensor memory accelerator of sm_90 and later: it copies boxes of a matrix between global
// and shared memory. A box is placed by `x`, in bytes along a row, and by its first row `y`.
#pragma once

#include "linalg/cluster.cuh"
#include "linalg/gemm/gemm.h"
#include "linalg/gemm/tensor_map.h"

constexpr unsigned WARPGROUP_SIZE = 4 * WARP_SIZE;

// An operand of so many `lines`, which are rows of A or columns of B.
inline mapped_matrix mapped_operand(gemm_operand operand, uint64_t lines, uint64_t k,
                                    uint64_t element_bytes) {
    const bool by_lines = operand.major == GEMM_K_MAJOR;
    return {operand.data, by_lines ? lines : k, (by_lines ? k : lines) * element_bytes,
            operand.stride * element_bytes, false};
}

// The launch's shared memory, moved up to where a swizzled box may start.
template <typename T> __device__ __forceinline__ T &swizzle_aligned_shared() {
    uint8_t *const start = dynamic_shared<uint8_t>();
    return *reinterpret_cast<T *>(start + -shared_address(start) % SWIZZLE_ALIGNMENT);
}

// The stage that a producer or consumer has reached, and the phase of that stage's mbarriers.
template <unsigned STAGES> struct pipeline_state {
    unsigned index = 0;
    unsigned phase = 0;

    __device__ void advance() {
        if (++index == STAGES) {
            index = 0;
            phase ^= 1;
        }
    }
};

__device__ __forceinline__ void prefetch_tensor_map(const CUtensorMap &map) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
}

__device__ __forceinline__ void tma_load(uint32_t to, const CUtensorMap &map, unsigned x,
                                         unsigned y, uint32_t mbarrier) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3}], [%4];" ::"r"(to),
                 "l"(&map), "r"(x / TENSOR_MAP_ELEMENT_BYTES), "r"(y), "r"(mbarrier)
                 : "memory");
}

// One read of the L2 lands at the same address in each block of the mask.
__device__ __forceinline__ void tma_load_multicast(uint32_t to, const CUtensorMap &map, unsigned x,
                                                   unsigned y, uint32_t mbarrier, uint16_t blocks) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(to),
                 "l"(&map), "r"(x / TENSOR_MAP_ELEMENT_BYTES), "r"(y), "r"(mbarrier), "h"(blocks)
                 : "memory");
}

// The L2 is told to drop these lines first: it is needed for the inputs.
__device__ __forceinline__ void tma_store(const CUtensorMap &map, unsigned x, unsigned y,
                                          uint32_t from) {
    asm volatile("{ .reg .b64 policy; createpolicy.fractional.L2::evict_first.b64 policy;"
                 "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group.L2::cache_hint"
                 " [%0, {%1, %2}], [%3], policy; cp.async.bulk.commit_group; }" ::"l"(&map),
                 "r"(x / TENSOR_MAP_ELEMENT_BYTES), "r"(y), "r"(from)
                 : "memory");
}

// Like a store, but the L2 adds the box to what the matrix holds.
__device__ __forceinline__ void tma_reduce_add(const CUtensorMap &map, unsigned x, unsigned y,
                                               uint32_t from) {
    asm volatile("{ .reg .b64 policy; createpolicy.fractional.L2::evict_first.b64 policy;"
                 "cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group.L2::cache_hint"
                 " [%0, {%1, %2}], [%3], policy; cp.async.bulk.commit_group; }" ::"l"(&map),
                 "r"(x / TENSOR_MAP_ELEMENT_BYTES), "r"(y), "r"(from)
                 : "memory");
}

// Returns when all but this thread's newest PENDING stores have left shared memory.
template <unsigned PENDING> __device__ __forceinline__ void tma_store_wait() {
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(PENDING) : "memory");
}

template <typename T> __device__ __forceinline__ T load_shared(uint32_t from) {
    return *static_cast<const T *>(__cvta_shared_to_generic(from));
}

__device__ __forceinline__ void store_shared_word(uint32_t to, uint32_t word) {
    asm volatile("st.shared.b32 [%0], %1;" ::"r"(to), "r"(word) : "memory");
}

__device__ __forceinline__ void store_shared_pair(uint32_t to, uint32_t first, uint32_t second) {
    asm volatile("st.shared.v2.b32 [%0], {%1, %2};" ::"r"(to), "r"(first), "r"(second) : "memory");
}

// Makes this thread's writes to shared memory visible to TMA.
__device__ __forceinline__ void fence_proxy_async() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}
