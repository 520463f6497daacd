// O = softmax(Q K^T / sqrt(d)) V, with the online softmax of FlashAttention.
#pragma once

#include "linalg/layer/attention.cuh"

struct attention_forward {
    static constexpr side RESIDENT = side::QUERIES;
    static constexpr unsigned RESIDENT_MATRICES = 1;

    template <typename Core, unsigned STEP>
    __device__ __forceinline__ static void run(Core &core, const attention &problem,
                                               const attention_tile<RESIDENT, STEP> &tile,
                                               output_digest &digest) {
        fragment<HEAD_SIZE> out = {};
        float peak[2] = {-INFINITY, -INFINITY}; // of the row's scores so far, as a power of two
        float sum[2] = {};                      // of this thread's columns, relative to the peak
#pragma unroll 1
        for (unsigned step = 0; step < tile.steps(); step++) {
            fragment<STEP> scores;
            core.next_step();
            core.scores(scores, 0);
            core.template wait<0>(scores);
            tile.mask(scores, step);

            float highest[2] = {-INFINITY, -INFINITY};
#pragma unroll
            for (unsigned i = 0; i < scores.LENGTH; i++) {
                highest[half_of(i)] = fmaxf(highest[half_of(i)], scores.at[i]);
            }
            float decay[2];
#pragma unroll
            for (unsigned half = 0; half < 2; half++) {
                const float new_peak = fmaxf(peak[half], row_max(highest[half]) * SCORE_TO_LOG2);
                decay[half] = fast_exp2(peak[half] - new_peak);
                peak[half] = new_peak;
                sum[half] *= decay[half];
            }
#pragma unroll
            for (unsigned i = 0; i < scores.LENGTH; i++) {
                scores.at[i] = fast_exp2(__fmaf_rn(scores.at[i], SCORE_TO_LOG2, -peak[half_of(i)]));
                sum[half_of(i)] += scores.at[i];
            }
#pragma unroll
            for (unsigned i = 0; i < out.LENGTH; i++) {
                out.at[i] *= decay[half_of(i)];
            }
            core.accumulate(out, pack(scores), 1);
            core.template wait<0>(out);
            core.end_step();
        }
        core.end_tile();

        float scales[2];
#pragma unroll
        for (unsigned half = 0; half < 2; half++) {
            const float total = row_sum(sum[half]);
            scales[half] = fast_reciprocal(total);
            const float log2_sum = digest.add(peak[half] + fast_log2(total));
            if (threadIdx.x % 4 == 0) {
                softmax_of(problem, tile.rows)[fragment_row(half)].log2_sum = log2_sum;
            }
        }
        const unsigned width = attention_out_width(problem.groups);
        store_head(problem.out + size_t{tile.rows.token} * width + tile.rows.head * HEAD_SIZE,
                   width, out, scales, digest);
    }
};
