#include "workloads/train_step/sampler.h"

#include <math.h>

// Covers what the GPU flushes to zero.
static const double LEAST_SLACK = 1e-30;

// Enough for any one operation's reference.
static uint64_t staging_bytes(const struct layer *layer, uint64_t sm_count) {
    const struct layer_shape shape = layer->shape;
    const uint64_t longest = max_u64(max_u64(layer->rows, UINT64_C(2) * shape.hidden),
                                     max_u64(shape.width, attention_qkv_width(shape.groups)));
    const uint64_t product = (SAMPLED_COLUMNS + 1) * longest * sizeof(bf16);
    const uint64_t attention = min_u64(layer->rows, shape.sequence_length) * HEADS_PER_GROUP *
                               (sizeof(bf16) * 2 * HEAD_SIZE + sizeof(struct softmax_row));
    return max_u64(product, attention) + sm_count * SAMPLED_COLUMNS * sizeof(float) + 64 * KIB;
}

bool sampler_open(struct sampler *sampler, struct gpu *gpu, const struct layer *layer) {
    *sampler = (struct sampler){.gpu = gpu};
    return gpu_make_stream(gpu, &sampler->stream, false) &&
           gpu_allocate_pinned(gpu, (void *)&sampler->staging,
                               staging_bytes(layer, gpu->device.sm_count));
}

void sampler_begin(struct sampler *sampler, uint64_t key) {
    sampler->key = key;
    sampler->picks = sampler->staged_bytes = 0;
    sampler->wrong = false;
}

uint32_t sampler_pick(struct sampler *sampler, uint64_t count) {
    return (uint32_t)(random_bits(sampler->key, sampler->picks++) % count);
}

const void *sampler_fetch(struct sampler *sampler, const void *start, size_t rows, size_t row_bytes,
                          size_t stride_bytes) {
    struct gpu *gpu = sampler->gpu;
    char *to = sampler->staging + sampler->staged_bytes;
    sampler->staged_bytes += round_up(rows * row_bytes, 16);
    sampler->failed =
        sampler->failed ||
        !GPU_OK(gpu, cudaMemcpy2DAsync(to, row_bytes, start, stride_bytes, row_bytes, rows,
                                       cudaMemcpyDeviceToHost, sampler->stream)) ||
        !GPU_OK(gpu, cudaStreamSynchronize(sampler->stream));
    return to;
}

// `rounding` is what the output's own format adds to the slack.
static void expect(struct sampler *sampler, struct wrong_sample sample, double slack,
                   double rounding) {
    const double error = (fabs(sample.actual - sample.expected) - rounding) / (slack + LEAST_SLACK);
    if (error <= 1) {
        sampler->worst_error = fmax(sampler->worst_error, error);
    } else if (!sampler->wrong) {
        sampler->wrong = true;
        sampler->first_wrong = sample;
    }
}

void expect_float(struct sampler *sampler, uint64_t row, uint64_t column, double actual,
                  struct bounded expected) {
    expect(sampler, (struct wrong_sample){row, column, expected.value, actual}, expected.slack, 0);
}

void expect_bf16(struct sampler *sampler, uint64_t row, uint64_t column, bf16 actual,
                 struct bounded expected) {
    expect(sampler, (struct wrong_sample){row, column, expected.value, widen(actual)},
           expected.slack, BF16_ROUNDING * (fabs(expected.value) + expected.slack));
}
