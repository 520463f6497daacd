// The search for a pivot across a thread-block cluster. Every block writes its best row straight
// into every block's shared memory: one block barrier and one hop, and no trip to device memory.
#pragma once

#include "linalg/cluster.cuh"
#include "linalg/lu/device.cuh"

// Rank 0 is left for rows that cannot be the pivot.
constexpr unsigned RANK_OF_ZERO = 1;

// Orders values by magnitude, NaN highest.
__device__ inline uint32_t pivot_rank(float value) {
    return (__float_as_uint(value) & ~(1U << 31)) + RANK_OF_ZERO;
}

__device__ inline uint64_t pivot_rank(double value) {
    return (static_cast<uint64_t>(__double_as_longlong(value)) & ~(UINT64_C(1) << 63)) +
           RANK_OF_ZERO;
}

template <typename T> using rank_of = decltype(pivot_rank(T()));

// The lanes with the highest rank, a bit each.
__device__ inline unsigned best_lanes(uint32_t rank) {
    return __ballot_sync(WHOLE_WARP, rank == __reduce_max_sync(WHOLE_WARP, rank));
}

__device__ inline unsigned best_lanes(uint64_t rank) {
    const auto high = static_cast<uint32_t>(rank >> 32);
    const bool leads = high == __reduce_max_sync(WHOLE_WARP, high);
    const auto low = static_cast<uint32_t>(rank);
    unsigned leaders = __ballot_sync(WHOLE_WARP, leads);
    if ((leaders & (leaders - 1)) != 0) {
        const uint32_t best_low = __reduce_max_sync(WHOLE_WARP, leads ? low : 0);
        leaders = __ballot_sync(WHOLE_WARP, leads && low == best_low);
    }
    return leaders;
}

// Whether this lane is the first of them.
template <typename Rank> __device__ inline bool is_best_lane(Rank rank) {
    const unsigned own = 1U << lane_index();
    return (best_lanes(rank) & (own | (own - 1))) == own;
}

// Lives in shared memory. WIDTH is the most values that travel with a row.
template <typename T, int WIDTH, int WARPS> struct cluster_pivot_search {
    struct alignas(VECTOR_BYTES) candidate {
        struct alignas(VECTOR_BYTES) {
            rank_of<T> rank;
            int row;
        } head;
        T values[WIDTH];
    };

    // Columns alternate between two sets: no block can be more than one column ahead of another.
    candidate of_warp[2][WARPS];
    candidate of_block[2][LU_MAX_CLUSTER_BLOCKS];
    uint64_t mbarriers[2];

    // A cluster_sync must follow.
    __device__ void init() {
        if (threadIdx.x < 2) {
            mbarrier_init(shared_address(&mbarriers[threadIdx.x]), 1);
        }
    }

    __device__ candidate &warp_candidate(int column) {
        return of_warp[column % 2][warp_index()];
    }

    // The first with the highest rank. The lanes take them in reverse, since __clz is one
    // instruction and __ffs is two.
    __device__ static const candidate &best_of(const candidate *candidates, int count) {
        const int own = LANES - 1 - lane_index();
        const unsigned leaders = best_lanes(own < count ? candidates[own].head.rank : 0);
        return candidates[__clz(static_cast<int>(leaders))];
    }

    // Called by the whole cluster for each column in turn, once the first `warps` warps of this
    // block have filled their warp_candidate. Only the first VALUES values are sent.
    template <int VALUES> __device__ const candidate &find_pivot(int column, int warps) {
        constexpr int VECTORS = 1 + VALUES / vector_of<T>::LENGTH;
        const int blocks = static_cast<int>(gridDim.x);
        const int set = column % 2;
        const uint32_t mbarrier = shared_address(&mbarriers[set]);
        if (threadIdx.x == WARPS * LANES - 1) {
            mbarrier_arrive_expect_tx(mbarrier, blocks * VECTORS * VECTOR_BYTES);
        }
        const int vector = min(lane_index(), VECTORS - 1);
        const uint32_t copy = shared_address(&of_block[set][blockIdx.x]) + vector * VECTOR_BYTES;
        __syncthreads();
        const uint4 bits = reinterpret_cast<const uint4 *>(&best_of(of_warp[set], warps))[vector];
#pragma unroll
        for (int i = 0; i < LU_MAX_CLUSTER_BLOCKS / WARPS; i++) {
            const int block = i * WARPS + warp_index();
            if (lane_index() < VECTORS && block < blocks) {
                st_async(block, copy, mbarrier, bits);
            }
        }
        mbarrier_wait(mbarrier, column / 2 % 2);
        return best_of(of_block[set], blocks);
    }
};
