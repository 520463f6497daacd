#include "workloads/train_step/step.h"

#include <math.h>

// A step while it is listed.
struct step_lister {
    struct training_step *step;
    const struct layer *layer;
    struct parameters state; // the one that this step reads
};

static uint32_t tiles_of(const struct device *device, const struct layer_operation *operation) {
    const struct gemm *gemm = &operation->gemm;
    switch (operation->kind) {
    case PRODUCT:
        return (uint32_t)gemm_record_count(gemm_tiling_of(device, gemm), gemm->m, gemm->n);
    case ATTENTION:
        return attention_tile_count(&operation->attention, operation->pass);
    default:
        return (uint32_t)device->sm_count;
    }
}

static void add(const struct step_lister *list, struct layer_operation operation) {
    struct training_step *step = list->step;
    operation.first_record = step->record_count;
    operation.tiles = tiles_of(step->device, &operation);
    step->record_count += operation.tiles;
    step->operations[step->operation_count++] = operation;
}

#define ADD(list, operation_name, operation_kind, ...)                                             \
    add(list, (struct layer_operation){.name = operation_name, .kind = operation_kind, __VA_ARGS__})

// Each product's outputs come out about as large as its inputs. Queries and keys are twice that,
// which makes the softmax peaked.
static void draw_weights(const struct step_lister *list, uint64_t key) {
    for (int i = 0; i < WEIGHT_COUNT; i++) {
        const struct weight_matrix matrix = list->layer->weights[i];
        const bool gain = matrix.rows == 1;
        const float deviation = (i == WEIGHT_QKV ? 2.0F : 1.0F) / sqrtf((float)matrix.columns);
        ADD(list, "draw-weights", DRAW_WEIGHTS,
            .weights = {key, matrix.first, (uint64_t)matrix.rows * matrix.columns, gain ? 1 : 0,
                        gain ? 0.125F : deviation, list->state});
    }
}

static void product(const struct step_lister *list, const char *name, uint32_t m, uint32_t n,
                    uint32_t k, struct gemm_operand a, struct gemm_operand b, void *c,
                    const bf16 *residual) {
    ADD(list, name, PRODUCT,
        .gemm = {.precision = PRECISION_BF16,
                 .m = m,
                 .n = n,
                 .k = k,
                 .a = a,
                 .b = b,
                 .c = c,
                 .c_stride = n,
                 .epilogue = GEMM_STORE_BF16,
                 .residual = residual});
}

// out = in W^T + residual
static void linear(const struct step_lister *list, const char *name, enum weight weight,
                   struct activation in, struct activation out, const bf16 *residual) {
    const struct weight_matrix w = list->layer->weights[weight];
    product(list, name, list->layer->rows, w.rows, w.columns,
            (struct gemm_operand){in.value, w.columns, GEMM_K_MAJOR},
            (struct gemm_operand){list->state.rounded + w.first, w.columns, GEMM_K_MAJOR},
            out.value, residual);
}

// dW = d_out^T in, and d_in = d_out W
static void linear_backward(const struct step_lister *list, const char *weight_name,
                            const char *input_name, enum weight weight, struct activation in,
                            struct activation out) {
    const struct layer *layer = list->layer;
    const struct weight_matrix w = layer->weights[weight];
    product(list, weight_name, w.rows, w.columns, layer->rows,
            (struct gemm_operand){out.gradient, w.rows, GEMM_MN_MAJOR},
            (struct gemm_operand){in.value, w.columns, GEMM_MN_MAJOR}, layer->gradients + w.first,
            NULL);
    product(list, input_name, layer->rows, w.columns, w.rows,
            (struct gemm_operand){out.gradient, w.rows, GEMM_K_MAJOR},
            (struct gemm_operand){list->state.rounded + w.first, w.columns, GEMM_MN_MAJOR},
            in.gradient, NULL);
}

// `after` is the residual stream where the branch that starts with this norm has joined it again.
static struct rms_norm norm_of(const struct step_lister *list, enum weight gain,
                               struct activation in, struct activation out,
                               struct activation after) {
    const struct layer *layer = list->layer;
    return (struct rms_norm){.tokens = layer->rows,
                             .width = layer->shape.width,
                             .in = in.value,
                             .gain = list->state.rounded + layer->weights[gain].first,
                             .out = out.value,
                             .d_out = out.gradient,
                             .d_residual = after.gradient,
                             .d_in = in.gradient,
                             .d_gain_parts = layer->gain_parts[gain == WEIGHT_MLP_GAIN]};
}

static void norm_backward(const struct step_lister *list, const char *gain_name,
                          const char *input_name, enum weight gain, struct rms_norm norm) {
    ADD(list, input_name, RMS_NORM_BACKWARD, .norm = norm);
    ADD(list, gain_name, SUM_ROWS,
        .sum = {(uint32_t)list->step->device->sm_count, norm.width, norm.d_gain_parts,
                list->layer->gradients + list->layer->weights[gain].first});
}

static float bias_correction(float beta, uint32_t updates) {
    return (float)(1 / (1 - pow(beta, updates)));
}

void step_list(struct training_step *step, const struct device *device, const struct layer *layer,
               uint64_t seed, uint64_t number, uint32_t updates) {
    *step = (struct training_step){.device = device, .number = number};
    const struct step_lister *list = &(struct step_lister){step, layer, layer->states[updates % 2]};
    const struct layer_shape shape = layer->shape;
    const struct rms_norm attention_norm =
        norm_of(list, WEIGHT_ATTENTION_GAIN, layer->in, layer->normed, layer->middle);
    const struct rms_norm mlp_norm =
        norm_of(list, WEIGHT_MLP_GAIN, layer->middle, layer->middle_normed, layer->out);
    const struct attention attention = {layer->rows,
                                        shape.sequence_length,
                                        shape.groups,
                                        layer->qkv.value,
                                        layer->attended.value,
                                        layer->softmax,
                                        layer->attended.gradient,
                                        layer->qkv.gradient};
    const struct swiglu swiglu = {layer->rows,           shape.hidden,
                                  layer->gate_up.value,  layer->gated.value,
                                  layer->gated.gradient, layer->gate_up.gradient};

    if (updates == 0) {
        draw_weights(list, random_key(seed, 2 * number));
    }
    ADD(list, "draw-inputs", DRAW_INPUTS,
        .inputs = {random_key(seed, 2 * number + 1), (layer->rows + UINT64_C(1)) * shape.width,
                   layer->in.value});

    ADD(list, "attention-norm", RMS_NORM, .norm = attention_norm);
    linear(list, "qkv", WEIGHT_QKV, layer->normed, layer->qkv, NULL);
    ADD(list, "attention", ATTENTION, .pass = ATTENTION_FORWARD, .attention = attention);
    linear(list, "out", WEIGHT_OUT, layer->attended, layer->middle, layer->in.value);
    ADD(list, "mlp-norm", RMS_NORM, .norm = mlp_norm);
    linear(list, "gate-up", WEIGHT_GATE_UP, layer->middle_normed, layer->gate_up, NULL);
    ADD(list, "swiglu", SWIGLU, .swiglu = swiglu);
    linear(list, "down", WEIGHT_DOWN, layer->gated, layer->out, layer->middle.value);
    ADD(list, "loss", LOSS,
        .loss = {shape.tokens, layer->rows, shape.width, layer->out.value,
                 layer->in.value + shape.width, layer->out.gradient, layer->loss_parts});

    linear_backward(list, "down-dw", "down-dx", WEIGHT_DOWN, layer->gated, layer->out);
    ADD(list, "swiglu-dx", SWIGLU_BACKWARD, .swiglu = swiglu);
    linear_backward(list, "gate-up-dw", "gate-up-dx", WEIGHT_GATE_UP, layer->middle_normed,
                    layer->gate_up);
    norm_backward(list, "mlp-norm-dw", "mlp-norm-dx", WEIGHT_MLP_GAIN, mlp_norm);
    linear_backward(list, "out-dw", "out-dx", WEIGHT_OUT, layer->attended, layer->middle);
    ADD(list, "attention-dq", ATTENTION, .pass = ATTENTION_DQ, .attention = attention);
    ADD(list, "attention-dkdv", ATTENTION, .pass = ATTENTION_DKDV, .attention = attention);
    linear_backward(list, "qkv-dw", "qkv-dx", WEIGHT_QKV, layer->normed, layer->qkv);
    norm_backward(list, "attention-norm-dw", "attention-norm-dx", WEIGHT_ATTENTION_GAIN,
                  attention_norm);

    ADD(list, "adamw", ADAMW,
        .adamw = {layer->weight_count, bias_correction(ADAMW_BETA1, updates + 1),
                  bias_correction(ADAMW_BETA2, updates + 1), layer->gradients, list->state,
                  layer->states[(updates + 1) % 2]});
}

static cudaError_t launch_product(const struct device *device, struct gemm gemm,
                                  const struct layer_launch *how,
                                  struct gemm_injection *injection) {
    gemm.records = how->records;
    gemm.shift = how->shift;
    gemm.injection = injection;
    return gemm_launch(device, &gemm, how->stream);
}

cudaError_t step_launch(const struct training_step *step, const struct layer_operation *operation,
                        struct layer_launch how, struct gemm_injection *injection) {
    how.records += operation->first_record;
    switch (operation->kind) {
    case DRAW_WEIGHTS:
        return draw_weights_launch(&operation->weights, &how);
    case DRAW_INPUTS:
        return draw_inputs_launch(&operation->inputs, &how);
    case RMS_NORM:
        return rms_norm_forward(&operation->norm, &how);
    case RMS_NORM_BACKWARD:
        return rms_norm_backward(&operation->norm, &how);
    case SUM_ROWS:
        return sum_rows_launch(&operation->sum, &how);
    case PRODUCT:
        return launch_product(step->device, operation->gemm, &how, injection);
    case ATTENTION:
        return attention_launch(step->device, &operation->attention, operation->pass, &how);
    case SWIGLU:
        return swiglu_forward(&operation->swiglu, &how);
    case SWIGLU_BACKWARD:
        return swiglu_backward(&operation->swiglu, &how);
    case LOSS:
        return loss_launch(&operation->loss, &how);
    case ADAMW:
        return adamw_launch(&operation->adamw, &how);
    }
    return cudaErrorInvalidValue;
}
