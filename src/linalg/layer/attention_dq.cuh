// dQ = dS K / sqrt(d), where dS = P (dO V^T - delta). P is computed again here and in the pass for
// dK and dV: that costs two more products than one pass that adds into dQ with atomics.
#pragma once

#include "linalg/layer/attention.cuh"

struct attention_dq {
    static constexpr side RESIDENT = side::QUERIES;
    static constexpr unsigned RESIDENT_MATRICES = 2;

    __device__ __forceinline__ static float delta_of(const attention &problem, head_rows row) {
        const size_t start = size_t{row.token} * attention_out_width(problem.groups) +
                             row.head * HEAD_SIZE + threadIdx.x % 4 * bf16x8::LENGTH;
        float sum = 0;
#pragma unroll
        for (unsigned column = 0; column < HEAD_SIZE; column += 4 * bf16x8::LENGTH) {
            const bf16x8 out = load_bf16x8(problem.out + start + column);
            const bf16x8 d_out = load_bf16x8(problem.d_out + start + column);
#pragma unroll
            for (unsigned i = 0; i < bf16x8::LENGTH; i++) {
                sum = __fmaf_rn(out[i], d_out[i], sum);
            }
        }
        return row_sum(sum);
    }

    template <typename Core, unsigned STEP>
    __device__ __forceinline__ static void run(Core &core, const attention &problem,
                                               const attention_tile<RESIDENT, STEP> &tile,
                                               output_digest &digest) {
        softmax_row rows[2];
#pragma unroll
        for (unsigned half = 0; half < 2; half++) {
            const head_rows row = {tile.rows.token + fragment_row(half), tile.rows.head};
            rows[half] = {softmax_of(problem, row)->log2_sum, delta_of(problem, row)};
        }
        fragment<HEAD_SIZE> d_queries = {};
#pragma unroll 1
        for (unsigned step = 0; step < tile.steps(); step++) {
            fragment<STEP> scores;
            fragment<STEP> d_scores;
            core.next_step();
            core.scores(scores, 0);
            core.scores(d_scores, 1);
            core.template wait<1>(scores);
            tile.mask(scores, step);
#pragma unroll
            for (unsigned i = 0; i < scores.LENGTH; i++) {
                scores.at[i] =
                    fast_exp2(__fmaf_rn(scores.at[i], SCORE_TO_LOG2, -rows[half_of(i)].log2_sum));
            }
            core.template wait<0>(d_scores);
#pragma unroll
            for (unsigned i = 0; i < scores.LENGTH; i++) {
                d_scores.at[i] = scores.at[i] * (d_scores.at[i] - rows[half_of(i)].delta);
            }
            core.accumulate(d_queries, pack(d_scores), 0);
            core.template wait<0>(d_queries);
            core.end_step();
        }
        core.end_tile();

#pragma unroll
        for (unsigned half = 0; half < 2; half++) {
            digest.add(rows[half].delta);
            if (threadIdx.x % 4 == 0) {
                softmax_of(problem, tile.rows)[fragment_row(half)].delta = rows[half].delta;
            }
        }
        const unsigned width = attention_qkv_width(problem.groups);
        store_head(problem.d_qkv + size_t{tile.rows.token} * width + tile.rows.head * HEAD_SIZE,
                   width, d_queries, {SCORE_SCALE, SCORE_SCALE}, digest);
    }
};
