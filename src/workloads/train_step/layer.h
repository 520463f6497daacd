// One layer of a Llama model: its shape, and the memory that a training step passes through.
#pragma once

#include "gpu/gpu.h"
#include "linalg/layer/kernels.h"

struct layer_shape {
    uint32_t width, hidden;
    uint32_t groups; // of attention heads
    uint32_t sequence_length;
    uint32_t tokens; // in a step
};

// In the order in which they lie in `struct parameters` and in the gradients.
enum weight {
    WEIGHT_ATTENTION_GAIN,
    WEIGHT_QKV,
    WEIGHT_OUT,
    WEIGHT_MLP_GAIN,
    WEIGHT_GATE_UP,
    WEIGHT_DOWN,
    WEIGHT_COUNT,
};

// A row for each output, as PyTorch has it. A gain is one row.
struct weight_matrix {
    uint32_t rows, columns;
    uint64_t first;
};

// An activation and its gradient.
struct activation {
    bf16 *value, *gradient;
};

// No buffer is used twice in a step, so a step that runs again writes what is there already.
struct layer {
    struct layer_shape shape;
    uint32_t rows; // the tokens, rounded up to whole tiles of attention
    struct weight_matrix weights[WEIGHT_COUNT];
    uint64_t weight_count;
    struct parameters states[2]; // a step reads one and writes the other
    bf16 *gradients;

    struct activation in; // with one more row, since each token's target is the next token
    struct activation normed, qkv, attended, middle, middle_normed, gate_up, gated, out;
    struct softmax_row *softmax;
    float *gain_parts[2], *loss_parts;
};

uint64_t layer_bytes(struct layer_shape shape, int sm_count);
MUST_CHECK bool layer_allocate(struct layer *layer, struct gpu *gpu, struct layer_shape shape);

// Of one step's products, forward and backward. What is masked or computed twice does not count.
double layer_flops(struct layer_shape shape);
