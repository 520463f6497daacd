// How the blocks of a cluster (sm_90 and later) signal one another: barriers in shared memory that
// count arrivals and bytes. Addresses come from shared_address.
#pragma once

#include "gpu/launch.cuh"

__device__ __forceinline__ void cluster_sync() {
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

__device__ __forceinline__ void barrier_init(uint32_t barrier, unsigned arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals));
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

__device__ __forceinline__ void barrier_wait(uint32_t barrier, unsigned parity) {
    unsigned passed = 0;
    while (passed == 0) { // NOLINT(bugprone-infinite-loop): the asm sets it
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
                     "selp.u32 %0, 1, 0, p; }"
                     : "=r"(passed)
                     : "r"(barrier), "r"(parity)
                     : "memory");
    }
}

__device__ __forceinline__ void barrier_expect(uint32_t barrier, unsigned bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
                 : "memory");
}

// The same address in another block of the cluster, or in this one.
__device__ __forceinline__ uint32_t address_in_block(uint32_t own, unsigned block) {
    uint32_t address = 0;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(own), "r"(block));
    return address;
}

__device__ __forceinline__ void barrier_arrive_in(uint32_t barrier, unsigned block) {
    asm volatile(
        "mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(address_in_block(barrier, block))
        : "memory");
}

// Writes to `place` in that block, whose `barrier` counts the bytes as they arrive.
__device__ __forceinline__ void send_to_block(unsigned block, uint32_t place, uint32_t barrier,
                                              uint4 bits) {
    asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 "
                 "[%0], {%1, %2, %3, %4}, [%5];" ::"r"(address_in_block(place, block)),
                 "r"(bits.x), "r"(bits.y), "r"(bits.z), "r"(bits.w),
                 "r"(address_in_block(barrier, block))
                 : "memory");
}
