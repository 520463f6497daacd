// dV = P^T dO and dK = dS^T Q / sqrt(d), summed over the query heads of a group. The scores are
// computed transposed, with a row for each key, so that they can stay in registers as A.
#pragma once

#include "linalg/layer/attention.cuh"

struct attention_dkdv {
    static constexpr side RESIDENT = side::KEYS;
    static constexpr unsigned RESIDENT_MATRICES = 2;

    template <typename Core, unsigned STEP>
    __device__ __forceinline__ static void run(Core &core, const attention &problem,
                                               const attention_tile<RESIDENT, STEP> &tile,
                                               output_digest &digest) {
        fragment<HEAD_SIZE> d_keys = {};
        fragment<HEAD_SIZE> d_values = {};
#pragma unroll 1
        for (unsigned step = 0; step < tile.steps(); step++) {
            fragment<STEP> scores;
            fragment<STEP> d_scores;
            core.next_step();
            core.scores(scores, 0);
            core.scores(d_scores, 1);
            const softmax_row *const queries = core.streamed_softmax();
            core.template wait<1>(scores);
            tile.mask(scores, step);
#pragma unroll
            for (unsigned i = 0; i < scores.LENGTH; i++) {
                scores.at[i] = fast_exp2(
                    __fmaf_rn(scores.at[i], SCORE_TO_LOG2, -queries[fragment_column(i)].log2_sum));
            }
            core.accumulate(d_values, pack(scores), 1);
            core.template wait<1>(d_scores);
#pragma unroll
            for (unsigned i = 0; i < scores.LENGTH; i++) {
                d_scores.at[i] =
                    scores.at[i] * (d_scores.at[i] - queries[fragment_column(i)].delta);
            }
            core.accumulate(d_keys, pack(d_scores), 0);
            core.template wait<0>(d_values, d_keys);
            core.end_step();
        }
        core.end_tile();

        const unsigned width = attention_qkv_width(problem.groups);
        bf16 *const rows = problem.d_qkv + size_t{tile.rows.token} * width;
        store_head(rows + source_of(problem, side::KEYS, 0, tile.rows.head).column, width, d_keys,
                   {SCORE_SCALE, SCORE_SCALE}, digest);
        store_head(rows + source_of(problem, side::KEYS, 1, tile.rows.head).column, width, d_values,
                   {1, 1}, digest);
    }
};
