// How the sums of Hopper's large tiles leave, by TMA.
#pragma once

#include "linalg/gemm/mma.cuh"
#include "linalg/gemm/tma.cuh"

// A warp's 16 rows leave in boxes of 128 bytes a row; it fills one box while the last is copied.
using staging_boxes = uint8_t[2][FRAGMENT_ROWS][SWIZZLE_BYTES];

// Where in a swizzled row of a box the thread's pair of that fragment lies.
template <typename Stored> __device__ __forceinline__ unsigned swizzled_byte(unsigned fragment) {
    const unsigned lane = threadIdx.x % WARP_SIZE;
    return ((fragment * FRAGMENT_COLUMNS + lane % 4 * 2) * sizeof(Stored)) ^ (lane / 4 * 16);
}

// To subtract, it has the L2 add the negated sums to C. A store would not do: TMA writes whole
// vectors, and would overwrite what follows a ragged row.
template <bool SUBTRACTS, typename Stored, typename Mma>
__device__ __forceinline__ void store_by_tma(Mma &mma, const gemm &gemm, tile_coord tile,
                                             staging_boxes &boxes, const CUtensorMap &map,
                                             unsigned warp) {
    constexpr unsigned BOX_COLUMNS = SWIZZLE_BYTES / sizeof(Stored);
    const unsigned row = mma.lane / 4;
    tile_digest digest(SUBTRACTS ? nullptr : record_of<Mma::ROWS, Mma::COLUMNS>(gemm, tile),
                       gemm.injection, mma.accumulators[0][0].at[0]);
#pragma unroll
    for (unsigned left = 0; left < Mma::COLUMNS; left += BOX_COLUMNS) {
        const uint32_t box = shared_address(boxes[left / BOX_COLUMNS % 2]);
        tma_store_wait<1>();
        __syncwarp();
#pragma unroll
        for (unsigned pair = 0; pair < BOX_COLUMNS / 4; pair++) {
            const unsigned down = Mma::vector_row(pair % 2);
            const unsigned across = Mma::vector_column(pair / 2);
            const uint32_t at =
                box + (row + down) * SWIZZLE_BYTES + swizzled_byte<Stored>(pair / 2);
            const auto sums = mma.accumulators[pair % 2][(left + across) / FRAGMENT_COLUMNS];
            auto first = static_cast<uint32_t>(digest_bits(sums.at[0]));
            if constexpr (std::is_same_v<Stored, uint16_t>) {
                const uint32_t rounded = bf16_pair(sums.at[0], sums.at[1]);
                store_shared_word(at, rounded);
                first = with_rounding(sums.at[0], rounded);
            } else {
                store_shared_pair(at, first, static_cast<uint32_t>(digest_bits(sums.at[1])));
            }
            digest.add(first, down, left + across);
            digest.add(sums.at[1], down, left + across + 1);
        }
        fence_proxy_async();
        __syncwarp();
        if (mma.lane == 0) {
            (SUBTRACTS ? tma_reduce_add : tma_store)(map, (tile.left + left) * sizeof(Stored),
                                                     tile.c_top + warp * FRAGMENT_ROWS, box);
        }
    }
    digest.finish(mma.row, mma.column);
}
