// What the three passes of attention share. A block keeps one tile of a head resident in shared
// memory, and streams past it, a step at a time, the tokens that the tile meets: keys and values
// past queries, or queries and their outputs' gradients past keys. Each output is summed by one
// thread in a fixed order, so there are no floating-point atomics.
//
// A pass is written once, over a `Core` that loads and multiplies (attention_sm80.cu and
// attention_sm90a.cu). Its products may be asynchronous:
//   next_step()                 waits for the next pair of streamed matrices
//   scores(c, i)                c = resident[i] streamed[i]^T
//   accumulate(c, a, i)         c += a streamed[i]
//   wait<N>(c...)               all but the newest N products are complete, those into c among them
//   end_step(), end_tile()      the streamed pair, or the resident one, may be overwritten
#pragma once

#include "linalg/layer/output_digest.cuh"

constexpr unsigned ATTENTION_WARPS = ATTENTION_TILE / 16;
constexpr float SCORE_SCALE = BY_BUILD(0.0883883476F, 0.176776695F); // 1 / sqrt(HEAD_SIZE)
constexpr float SCORE_TO_LOG2 = SCORE_SCALE * LOG2_E;

// A thread's share of its warp's 16 rows, laid out as both mma.sync and wgmma leave them: of each
// 8 columns it has two neighbours in an upper row, and the two that lie 8 rows below.
template <unsigned COLUMNS> struct alignas(8) fragment {
    static constexpr unsigned LENGTH = COLUMNS / 2;
    float at[LENGTH];
};

// The same in bf16, which is the layout that both take for A.
template <unsigned COLUMNS> struct packed_fragment {
    uint32_t at[COLUMNS / 4];
};

__device__ constexpr unsigned half_of(unsigned i) {
    return i / 2 % 2;
}

__device__ __forceinline__ unsigned fragment_row(unsigned half) {
    return threadIdx.x / WARP_SIZE * 16 + threadIdx.x % WARP_SIZE / 4 + half * 8;
}

__device__ __forceinline__ unsigned fragment_column(unsigned i) {
    return threadIdx.x % 4 * 2 + i / 4 * 8 + i % 2;
}

// Four neighbouring threads share a row.
__device__ __forceinline__ float row_sum(float value) {
    value += __shfl_xor_sync(WHOLE_WARP, value, 1);
    return value + __shfl_xor_sync(WHOLE_WARP, value, 2);
}

__device__ __forceinline__ float row_max(float value) {
    value = fmaxf(value, __shfl_xor_sync(WHOLE_WARP, value, 1));
    return fmaxf(value, __shfl_xor_sync(WHOLE_WARP, value, 2));
}

template <unsigned COLUMNS>
__device__ __forceinline__ packed_fragment<COLUMNS> pack(const fragment<COLUMNS> &values) {
    packed_fragment<COLUMNS> packed;
#pragma unroll
    for (unsigned i = 0; i < COLUMNS / 4; i++) {
        packed.at[i] = bf16_pair(values.at[2 * i], values.at[2 * i + 1]);
    }
    return packed;
}

// A run of tokens in one head. For keys and values, `head` is the group.
struct head_rows {
    unsigned token, head;
};

// The two sides of attention are each a pair of matrices: Q and dO, or K and V.
enum class side { QUERIES, KEYS };

struct head_source {
    bool in_d_out; // or else in qkv
    unsigned column;
};

__device__ __forceinline__ head_source source_of(const attention &problem, side pair, unsigned i,
                                                 unsigned head) {
    const unsigned before = pair == side::KEYS ? (HEADS_PER_GROUP + i) * problem.groups : 0;
    return {pair == side::QUERIES && i == 1, (before + head) * HEAD_SIZE};
}

__device__ __forceinline__ softmax_row *softmax_of(const attention &problem, head_rows rows) {
    return &problem.softmax[size_t{rows.head} * problem.tokens + rows.token];
}

template <side RESIDENT, unsigned STEP> struct attention_tile {
    static constexpr side STREAMED = RESIDENT == side::KEYS ? side::QUERIES : side::KEYS;
    head_rows rows;
    unsigned sequence_start, sequence_end;
    unsigned number; // of its record

    __device__ unsigned steps() const {
        return RESIDENT == side::KEYS ? (sequence_end - rows.token) / STEP * HEADS_PER_GROUP
                                      : (rows.token + ATTENTION_TILE - sequence_start) / STEP;
    }

    // Every tile starts at an end of its sequence, so those that run together share the L2.
    __device__ head_rows streamed(unsigned step) const {
        if (RESIDENT == side::KEYS) {
            return {sequence_end - (step / HEADS_PER_GROUP + 1) * STEP,
                    rows.head * HEADS_PER_GROUP + step % HEADS_PER_GROUP};
        }
        return {sequence_start + step * STEP, rows.head / HEADS_PER_GROUP};
    }

    // No query sees a later key.
    __device__ __forceinline__ void mask(fragment<STEP> &scores, unsigned step) const {
        const unsigned offset = streamed(step).token - rows.token;
        if (offset >= ATTENTION_TILE) {
            return;
        }
        const int lead = static_cast<int>(offset + fragment_column(0) - fragment_row(0));
#pragma unroll
        for (unsigned i = 0; i < scores.LENGTH; i++) {
            const int past_diagonal = lead + static_cast<int>(i / 4 * 8 + i % 2 - half_of(i) * 8);
            if (RESIDENT == side::KEYS ? past_diagonal < 0 : past_diagonal > 0) {
                scores.at[i] = -INFINITY;
            }
        }
    }
};

// Tiles are dealt longest first, to and fro across the grid, which gives blocks nearly equal work.
template <side RESIDENT, unsigned STEP, typename Work>
__device__ __forceinline__ void for_each_attention_tile(const attention &problem,
                                                        const layer_launch &how, Work work) {
    const unsigned heads = problem.groups * (RESIDENT == side::KEYS ? 1 : HEADS_PER_GROUP);
    const unsigned length = min(problem.sequence_length, problem.tokens);
    const unsigned places = length / ATTENTION_TILE;
    const unsigned of_one_length = (problem.tokens + length - 1) / length * heads;
    const unsigned block = shifted_block(how);
    for (unsigned round = 0; round * gridDim.x < places * of_one_length; round++) {
        const unsigned rank = round * gridDim.x + (round % 2 == 0 ? block : gridDim.x - 1 - block);
        const unsigned order = rank / of_one_length;
        const unsigned start = rank % of_one_length / heads * length;
        const unsigned head = rank % heads;
        const unsigned token =
            start + (RESIDENT == side::KEYS ? order : places - 1 - order) * ATTENTION_TILE;
        if (order < places && token < problem.tokens) {
            work(attention_tile<RESIDENT, STEP>{{token, head},
                                                start,
                                                min(start + length, problem.tokens),
                                                token / ATTENTION_TILE * heads + head});
        }
    }
}

// Scales, rounds and stores one head of a tile, whose first element is at `to`. Neighbouring
// threads trade halves, so that each store fills whole sectors.
__device__ __forceinline__ void store_head(bf16 *to, unsigned width,
                                           const fragment<HEAD_SIZE> &values,
                                           const float (&scales)[2], output_digest &digest) {
    const bool odd = threadIdx.x % 2 != 0;
#pragma unroll
    for (unsigned half = 0; half < 2; half++) {
        bf16 *const row = to + size_t{fragment_row(half)} * width + fragment_column(0) + odd * 6;
#pragma unroll
        for (unsigned column = 0; column < HEAD_SIZE; column += 16) {
            const float *const at = &values.at[column / 2 + 2 * half];
            const uint32_t left = digest.round(at[0] * scales[half], at[1] * scales[half]);
            const uint32_t right = digest.round(at[4] * scales[half], at[5] * scales[half]);
            const uint32_t traded = __shfl_xor_sync(WHOLE_WARP, odd ? left : right, 1);
            *reinterpret_cast<uint2 *>(row + column) = {odd ? traded : left, odd ? right : traded};
        }
    }
}
