// A tile's digest is the sum, modulo 2^64, of each output's bits times a weight for its place.
// Every weight is odd, so no change to a single output can leave the sum as it was. A sum does not
// depend on the order of its terms, so kernels that share out a tile differently still agree.
#pragma once

#include "gpu/launch.cuh"
#include "linalg/gemm/gemm.h"

constexpr unsigned TILE_SIDE_BITS = 8; // no tile is more than 256 a side

// Folds to a constant where the exponent is one.
__device__ __forceinline__ uint64_t odd_power(uint64_t base, unsigned exponent) {
    uint64_t power = 1;
#pragma unroll
    for (unsigned bit = 0; bit < TILE_SIDE_BITS; bit++) {
        power *= (exponent >> bit & 1) != 0 ? base : 1;
        base *= base;
    }
    return power;
}

// Weights are powers, so a thread can weigh its outputs by their constant offsets from its first
// one, and multiply the sum once by the weight of that one.
__device__ __forceinline__ uint64_t row_weight(unsigned row) {
    return odd_power(UINT64_C(0xd1342543de82ef95), row);
}

__device__ __forceinline__ uint64_t column_weight(unsigned column) {
    return odd_power(UINT64_C(0xda942042e4dd58b5), column);
}

__device__ __forceinline__ uint64_t place_weight(unsigned row, unsigned column) {
    return row_weight(row) * column_weight(column);
}

__device__ __forceinline__ uint64_t digest_bits(uint32_t output) {
    return output;
}

__device__ __forceinline__ uint64_t digest_bits(int32_t output) {
    return static_cast<uint32_t>(output);
}

__device__ __forceinline__ uint64_t digest_bits(float output) {
    return __float_as_uint(output);
}

// Without the fold, two flipped signs would cancel.
__device__ __forceinline__ uint64_t digest_bits(double output) {
    const auto bits = static_cast<uint64_t>(__double_as_longlong(output));
    return bits ^ (bits >> 32);
}

// What is digested of a sum that is stored rounded: a fault in the sum or in the rounding shows.
__device__ __forceinline__ uint32_t with_rounding(float sum, uint32_t rounded) {
    return __float_as_uint(sum) + rounded;
}

template <typename Integer> __device__ __forceinline__ void flip_lowest_bit(Integer &output) {
    output ^= 1;
}

__device__ __forceinline__ void flip_lowest_bit(float &output) {
    output = __uint_as_float(__float_as_uint(output) ^ 1);
}

__device__ __forceinline__ void flip_lowest_bit(double &output) {
    output = __longlong_as_double(__double_as_longlong(output) ^ 1);
}

// Called by the whole of a warp.
__device__ __forceinline__ void add_over_warp(unsigned long long *total, uint64_t term) {
    const auto sum = warp_sum<unsigned long long>(term);
    if ((threadIdx.y * blockDim.x + threadIdx.x) % WARP_SIZE == 0) {
        atomicAdd(total, sum);
    }
}

// One thread's part of its tile's record, which may be null. Every thread of a warp makes one, and
// finishes it.
struct tile_digest {
    tile_record *record;
    uint64_t sum = 0;

    // The block's first thread, which holds the tile's first output, records the SM. It also
    // carries out --inject-fault, so `first_output` is stored and added only after this.
    template <typename Output>
    __device__ __forceinline__ tile_digest(tile_record *tile, gemm_injection *injection,
                                           Output &first_output)
        : record(tile) {
        if (threadIdx.x != 0 || threadIdx.y != 0 || record == nullptr) {
            return;
        }
        const unsigned sm = sm_id();
        record->sm = sm;
        record->computed = 1;
        if (injection != nullptr &&
            (injection->sm == GEMM_ANY_SM || injection->sm == static_cast<int>(sm)) &&
            atomicExch(&injection->done, 1U) == 0) {
            flip_lowest_bit(first_output);
        }
    }

    // The output lies `down` and `across` from the thread's first one; both should be constants.
    template <typename Output>
    __device__ __forceinline__ void add(Output output, unsigned down, unsigned across) {
        sum += digest_bits(output) * place_weight(down, across);
    }

    // `row` and `column` place the thread's first output in the tile.
    __device__ __forceinline__ void finish(unsigned row, unsigned column) const {
        if (record != nullptr) {
            add_over_warp(&record->digest, sum * place_weight(row, column));
        }
    }
};
