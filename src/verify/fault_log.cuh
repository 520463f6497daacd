// The kernels' side of the fault log.
#pragma once

#include "gpu/launch.cuh"
#include "verify/fault_log.h"

// Logs the wrong ones among a warp's words, whose offsets rise or fall with the lane. The whole
// warp calls it, and pools its counts: a dead memory gives billions of faults, and must be
// reported in seconds. Returns this word's entry where it is among the first.
__device__ inline word_fault *log_words(fault_log *log, uint64_t offset, uint32_t expected,
                                        uint32_t actual) {
    const uint32_t wrong_bits = expected ^ actual;
    const unsigned wrong_lanes = __ballot_sync(WHOLE_WARP, wrong_bits != 0);
    if (!wrong_lanes) {
        return nullptr;
    }
    const unsigned lane = threadIdx.x % WARP_SIZE;
    unsigned long long at_my_bit = 0;
#pragma unroll 1
    for (unsigned bit = 0; bit < WORD_BITS; bit++) {
        const unsigned lanes = __ballot_sync(WHOLE_WARP, (wrong_bits >> bit) & 1);
        at_my_bit = bit == lane ? __popc(lanes) : at_my_bit;
    }
    if (at_my_bit) {
        atomicAdd(&log->bits[lane], at_my_bit);
    }

    const unsigned count = __popc(wrong_lanes);
    const unsigned rank = __popc(wrong_lanes & ((1U << lane) - 1));
    if (wrong_bits && (rank == 0 || rank == count - 1)) {
        atomicMax(&log->lowest_complement, ~static_cast<unsigned long long>(offset));
        atomicMax(&log->highest, static_cast<unsigned long long>(offset));
    }
    unsigned long long earlier = 0;
    if (lane == 0) {
        earlier = atomicAdd(&log->count, static_cast<unsigned long long>(count));
    }
    const unsigned long long slot = __shfl_sync(WHOLE_WARP, earlier, 0) + rank;
    if (!wrong_bits || slot >= FAULTS_LOGGED) {
        return nullptr;
    }
    log->first[slot] = {offset, expected, actual, actual};
    return &log->first[slot];
}

__device__ inline unsigned nonzero_bytes(uint32_t word) {
    return __popc((((word & 0x7f7f7f7fU) + 0x7f7f7f7fU) | word) & 0x80808080U);
}
