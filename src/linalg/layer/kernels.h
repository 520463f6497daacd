// The kernels of a transformer layer, other than its products. Matrices are row-major, with a row
// for each token. Every kernel is deterministic, and leaves a record of each tile, as the GEMM
// does.
#pragma once

#include "core/random.h"
#include "gpubench/scale.h"
#include "linalg/gemm/gemm.h"

C_API_BEGIN

typedef uint16_t bf16;

struct layer_launch {
    cudaStream_t stream;
    uint32_t sm_count;           // the grid has a block for each
    uint32_t shift;              // a new one moves every tile to another block
    struct tile_record *records; // one for each tile, and zero beforehand
};

enum {
    HEAD_SIZE = BY_BUILD(128, 32),
    HEADS_PER_GROUP = BY_BUILD(4, 2), // query heads that share one head of keys and values
    ATTENTION_TILE = 128,             // tokens
};

// What the backward pass needs to know of one query's softmax.
struct __attribute__((aligned(8))) softmax_row {
    float log2_sum; // of the exponentials of its scores
    float delta;    // its output times the output's gradient
};

// Causal attention. A row of `qkv` holds the query heads, then the keys, then the values.
struct attention {
    uint32_t tokens, sequence_length; // multiples of ATTENTION_TILE; the last sequence may be short
    uint32_t groups;
    const bf16 *qkv;
    bf16 *out;
    struct softmax_row *softmax; // by head, then by token
    const bf16 *d_out;
    bf16 *d_qkv;
};

// In the order in which they must run.
enum attention_pass { ATTENTION_FORWARD, ATTENTION_DQ, ATTENTION_DKDV };

HOST_AND_DEVICE uint32_t attention_out_width(uint32_t groups) {
    return groups * HEADS_PER_GROUP * HEAD_SIZE;
}

HOST_AND_DEVICE uint32_t attention_qkv_width(uint32_t groups) {
    return groups * (HEADS_PER_GROUP + 2) * HEAD_SIZE;
}

HOST_AND_DEVICE uint32_t attention_tile_count(const struct attention *attention,
                                              enum attention_pass pass) {
    return attention->tokens / ATTENTION_TILE * attention->groups *
           (pass == ATTENTION_DKDV ? 1 : HEADS_PER_GROUP);
}

// It needs bf16 tensor cores.
bool attention_runs_on(const struct device *device);

// The second is for Hopper alone.
cudaError_t attention_mma(const struct attention *problem, enum attention_pass pass,
                          const struct layer_launch *how);
cudaError_t attention_wgmma(const struct attention *problem, enum attention_pass pass,
                            const struct layer_launch *how);

static inline cudaError_t attention_launch(const struct device *device,
                                           const struct attention *attention,
                                           enum attention_pass pass,
                                           const struct layer_launch *how) {
    return (device->compute_capability == 90 ? attention_wgmma : attention_mma)(attention, pass,
                                                                                how);
}

// The kernels below have one tile for each block, which takes every sm_count-th piece of the work.
// Widths and counts are multiples of 8.

// Bell-shaped, with a deviation of 1, and the same on host and device.
HOST_AND_DEVICE float weight_at(uint64_t key, uint64_t index) {
    const uint64_t bits = random_bits(key, index);
    const uint64_t sum =
        (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
    return (float)((int32_t)sum - 2 * 0xffff) * (1 / 37837.0F);
}

// Such a bell, doubled up to four times, each with a chance of 1 in 4: a flat softmax and values
// of one size would average faults away.
HOST_AND_DEVICE float input_at(uint64_t key, uint64_t index) {
    const uint32_t bits = (uint32_t)(random_bits(key, index / 2) >> (index % 2 * 32));
    const int32_t sum = (int32_t)((bits & 0xff) + (bits >> 8 & 0xff) + (bits >> 16 & 0xff));
    const int doublings =
        (bits < 1U << 30) + (bits < 1U << 28) + (bits < 1U << 26) + (bits < 1U << 24);
    return (float)((2 * sum - 3 * 0xff) * (1 << doublings)) * (1 / 500.0F);
}

struct draw_inputs {
    uint64_t key, count;
    bf16 *out;
};

// Weights, and what AdamW keeps for each.
struct parameters {
    float *master, *mean, *variance;
    bf16 *rounded; // what the products read
};

// From `first` on, `count` weights of mean + deviation * weight_at, with moments of zero.
struct draw_weights {
    uint64_t key, first, count;
    float mean, deviation;
    struct parameters out;
};

#define RMS_NORM_EPSILON 1e-5F

enum { RMS_NORM_WIDEST = 4096 };

// out = gain * in / rms(in). Backward, d_in is that gradient plus d_residual.
struct rms_norm {
    uint32_t tokens, width;
    const bf16 *in, *gain;
    bf16 *out;
    const bf16 *d_out, *d_residual;
    bf16 *d_in;
    float *d_gain_parts; // a row for each tile, which sum_rows adds up
};

struct sum_rows {
    uint32_t rows, width;
    const float *in;
    bf16 *out;
};

// out = silu(gate) * up. A row of `in` holds the gates, then the ups.
struct swiglu {
    uint32_t tokens, width; // of `out`
    const bf16 *in;
    bf16 *out;
    const bf16 *d_out;
    bf16 *d_in;
};

enum { STREAMING_THREADS = BY_BUILD(1024, 64) };

// Half the squared distance from the target, as a mean over `tokens` rows. The rows after them
// only fill up a tile, and get no gradient.
struct loss {
    uint32_t tokens, padded_tokens, width;
    const bf16 *in, *target;
    bf16 *d_in;
    float *parts; // STREAMING_THREADS for each tile, which add up to the loss
};

#define ADAMW_RATE 1e-5F
#define ADAMW_BETA1 0.9F
#define ADAMW_BETA2 0.95F
#define ADAMW_EPSILON 1e-8F
#define ADAMW_DECAY 0.1F

// It leaves `in` as it was, so that a step can run again.
struct adamw {
    uint64_t count;
    float mean_scale, variance_scale; // 1 / (1 - beta^updates)
    const bf16 *gradients;
    struct parameters in, out;
};

cudaError_t draw_inputs_launch(const struct draw_inputs *draw, const struct layer_launch *how);
cudaError_t draw_weights_launch(const struct draw_weights *draw, const struct layer_launch *how);
cudaError_t rms_norm_forward(const struct rms_norm *norm, const struct layer_launch *how);
cudaError_t rms_norm_backward(const struct rms_norm *norm, const struct layer_launch *how);
cudaError_t sum_rows_launch(const struct sum_rows *sum, const struct layer_launch *how);
cudaError_t swiglu_forward(const struct swiglu *swiglu, const struct layer_launch *how);
cudaError_t swiglu_backward(const struct swiglu *swiglu, const struct layer_launch *how);
cudaError_t loss_launch(const struct loss *loss, const struct layer_launch *how);
cudaError_t adamw_launch(const struct adamw *adamw, const struct layer_launch *how);

C_API_END
