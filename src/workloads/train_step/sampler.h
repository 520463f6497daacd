// Brings rows of a step's buffers to the host, and holds outputs to values computed there in fp64.
#pragma once

#include "workloads/train_step/layer.h"

struct wrong_sample {
    uint64_t row, column;
    double expected, actual;
};

struct sampler {
    struct gpu *gpu;
    cudaStream_t stream; // its own, so that it reads while the GPU works
    char *staging;       // pinned
    uint64_t staged_bytes;
    uint64_t key, picks;
    bool failed; // a copy did, and left the cause in gpu->error

    bool wrong; // since sampler_begin
    struct wrong_sample first_wrong;
    double worst_error; // ever, among right outputs, as a share of their slack
};

enum { SAMPLED_COLUMNS = 32 }; // of a product's row

MUST_CHECK bool sampler_open(struct sampler *sampler, struct gpu *gpu, const struct layer *layer);

// Starts on an operation, with `key` for its picks. What was fetched before is gone.
void sampler_begin(struct sampler *sampler, uint64_t key);

// A random number below `count`.
uint32_t sampler_pick(struct sampler *sampler, uint64_t count);

// `rows` runs of `row_bytes`, packed together.
const void *sampler_fetch(struct sampler *sampler, const void *start, size_t rows, size_t row_bytes,
                          size_t stride_bytes);

#define FETCH_BLOCK(sampler, start, rows, columns, stride)                                         \
    sampler_fetch(sampler, start, rows, (columns) * sizeof *(start), (stride) * sizeof *(start))
#define FETCH(sampler, start, count) FETCH_BLOCK(sampler, start, 1, count, count)

// A value, and a bound on how far right fp32 arithmetic can be from it.
struct bounded {
    double value, slack;
};

// NaN is never right.
void expect_float(struct sampler *sampler, uint64_t row, uint64_t column, double actual,
                  struct bounded expected);
void expect_bf16(struct sampler *sampler, uint64_t row, uint64_t column, bf16 actual,
                 struct bounded expected);

#define BF16_ROUNDING 0x1p-8 // the most that it changes a value, as a share of that

static inline double widen(bf16 bits) {
    const union {
        uint32_t bits;
        float value;
    } wide = {(uint32_t)bits << 16};
    return wide.value;
}
