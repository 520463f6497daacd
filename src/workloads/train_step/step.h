// A training step, as a list of operations that can be run any number of times.
#pragma once

#include "workloads/train_step/layer.h"

enum operation_kind {
    DRAW_WEIGHTS,
    DRAW_INPUTS,
    RMS_NORM,
    RMS_NORM_BACKWARD,
    SUM_ROWS,
    PRODUCT,
    ATTENTION,
    SWIGLU,
    SWIGLU_BACKWARD,
    LOSS,
    ADAMW,
};

struct layer_operation {
    const char *name;
    enum operation_kind kind;
    enum attention_pass pass;
    union {
        struct draw_weights weights;
        struct draw_inputs inputs;
        struct rms_norm norm;
        struct sum_rows sum;
        struct gemm gemm;
        struct attention attention;
        struct swiglu swiglu;
        struct loss loss;
        struct adamw adamw;
    };
    uint32_t first_record, tiles;
};

enum { MOST_OPERATIONS = 40 };

struct training_step {
    const struct device *device;
    uint64_t number; // from 1
    struct layer_operation operations[MOST_OPERATIONS];
    uint32_t operation_count, record_count;
};

// `updates` have been made to the weights; after none, they are drawn.
void step_list(struct training_step *step, const struct device *device, const struct layer *layer,
               uint64_t seed, uint64_t number, uint32_t updates);

// how.records are those of the whole step. Only a product carries out `injection`, which may be
// NULL.
cudaError_t step_launch(const struct training_step *step, const struct layer_operation *operation,
                        struct layer_launch how, struct gemm_injection *injection);
