// One thread's part of a tile's record. As in the GEMM's digest, every value has an odd weight, so
// no change to a single one can leave the sum as it was.
#pragma once

#include "linalg/gemm/digest.cuh"
#include "linalg/layer/arithmetic.cuh"
#include "linalg/layer/kernels.h"

struct output_digest {
    uint64_t sum = 0;

    __device__ __forceinline__ void add_bits(uint32_t bits) {
        sum = sum * column_weight(1) + bits;
    }

    __device__ __forceinline__ float add(float value) {
        add_bits(__float_as_uint(value));
        return value;
    }

    // The rounded bits count too. Otherwise a wrong conversion would first show in the next
    // operation, and its SM would take the blame.
    __device__ __forceinline__ uint32_t round(float low, float high) {
        const uint32_t pair = bf16_pair(add(low), add(high));
        add_bits(pair);
        return pair;
    }

    __device__ __forceinline__ void store(bf16 *to, const float (&values)[bf16x8::LENGTH]) {
        *reinterpret_cast<uint4 *>(to) = {round(values[0], values[1]), round(values[2], values[3]),
                                          round(values[4], values[5]), round(values[6], values[7])};
    }

    // Called by whole warps, the block's first among them.
    __device__ __forceinline__ void finish(tile_record &record) const {
        add_over_warp(&record.digest, sum * (2 * threadIdx.x + 1));
        if (threadIdx.x == 0) {
            record.sm = sm_id();
            record.computed = 1;
        }
    }
};

// The place in the grid whose tiles this block computes.
__device__ __forceinline__ unsigned shifted_block(const layer_launch &how) {
    return (blockIdx.x + how.shift) % gridDim.x;
}
