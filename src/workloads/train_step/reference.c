#include "workloads/train_step/reference.h"

#include <math.h>

// Of a few dozen fp32 operations and special functions, as a share of their terms.
static const double FP32_SLACK = 0x1p-17;

enum { SAMPLED_RUN = BY_BUILD(1024, 32) }; // elements of a flat array

static struct bounded nearly(double value) {
    return (struct bounded){value, FP32_SLACK * fabs(value)};
}

static uint64_t pick_run(struct sampler *sampler, uint64_t count) {
    return sampler_pick(sampler, count - SAMPLED_RUN + 1);
}

static void check_inputs(struct sampler *sampler, const struct draw_inputs *draw) {
    const uint64_t first = pick_run(sampler, draw->count);
    const bf16 *out = FETCH(sampler, draw->out + first, SAMPLED_RUN);
    for (uint64_t i = 0; i < SAMPLED_RUN; i++) {
        expect_bf16(sampler, 0, first + i, out[i], nearly(input_at(draw->key, first + i)));
    }
}

struct fetched_parameters {
    const float *master, *mean, *variance;
    const bf16 *rounded;
};

static struct fetched_parameters fetch_parameters(struct sampler *sampler, struct parameters from,
                                                  uint64_t first) {
    return (struct fetched_parameters){FETCH(sampler, from.master + first, SAMPLED_RUN),
                                       FETCH(sampler, from.mean + first, SAMPLED_RUN),
                                       FETCH(sampler, from.variance + first, SAMPLED_RUN),
                                       FETCH(sampler, from.rounded + first, SAMPLED_RUN)};
}

static void check_weights(struct sampler *sampler, const struct draw_weights *draw) {
    const uint64_t first = draw->first + pick_run(sampler, draw->count);
    const struct fetched_parameters out = fetch_parameters(sampler, draw->out, first);
    for (uint64_t i = 0; i < SAMPLED_RUN; i++) {
        const struct bounded weight =
            nearly(draw->mean + (double)draw->deviation * weight_at(draw->key, first + i));
        expect_float(sampler, 0, first + i, out.master[i], weight);
        expect_bf16(sampler, 0, first + i, out.rounded[i], weight);
        expect_float(sampler, 0, first + i, fabsf(out.mean[i]) + fabsf(out.variance[i]), nearly(0));
    }
}

static void check_adamw(struct sampler *sampler, const struct adamw *adamw) {
    const uint64_t first = pick_run(sampler, adamw->count);
    const bf16 *gradients = FETCH(sampler, adamw->gradients + first, SAMPLED_RUN);
    const struct fetched_parameters in = fetch_parameters(sampler, adamw->in, first);
    const struct fetched_parameters out = fetch_parameters(sampler, adamw->out, first);
    for (uint64_t i = 0; i < SAMPLED_RUN; i++) {
        const double gradient = widen(gradients[i]);
        const double mean = (double)ADAMW_BETA1 * in.mean[i] + (1 - ADAMW_BETA1) * gradient;
        const double mean_slack = FP32_SLACK * (fabsf(in.mean[i]) + fabs(gradient));
        const double variance =
            (double)ADAMW_BETA2 * in.variance[i] + (1 - ADAMW_BETA2) * gradient * gradient;
        const double scale =
            adamw->mean_scale / (sqrt(variance * adamw->variance_scale) + ADAMW_EPSILON);
        const double weight =
            in.master[i] - ADAMW_RATE * (mean * scale + (double)ADAMW_DECAY * in.master[i]);
        const double slack = 0x1p-22 * fabs(weight) + 2 * ADAMW_RATE * mean_slack * scale;
        expect_float(sampler, 0, first + i, out.mean[i], (struct bounded){mean, mean_slack});
        expect_float(sampler, 0, first + i, out.variance[i], nearly(variance));
        expect_float(sampler, 0, first + i, out.master[i], (struct bounded){weight, slack});
        expect_bf16(sampler, 0, first + i, out.rounded[i], (struct bounded){weight, slack});
    }
}

static double inverse_rms(const bf16 *row, uint32_t width) {
    double squares = 0;
    for (uint32_t i = 0; i < width; i++) {
        squares += widen(row[i]) * widen(row[i]);
    }
    return 1 / sqrt(squares / width + RMS_NORM_EPSILON);
}

static void check_norm(struct sampler *sampler, const struct rms_norm *norm) {
    const uint64_t row = sampler_pick(sampler, norm->tokens);
    const bf16 *gain = FETCH(sampler, norm->gain, norm->width);
    const bf16 *in = FETCH(sampler, norm->in + row * norm->width, norm->width);
    const bf16 *out = FETCH(sampler, norm->out + row * norm->width, norm->width);
    const double scale = inverse_rms(in, norm->width);
    for (uint32_t i = 0; i < norm->width; i++) {
        expect_bf16(sampler, row, i, out[i], nearly(widen(in[i]) * scale * widen(gain[i])));
    }
}

static void check_norm_backward(struct sampler *sampler, const struct rms_norm *norm) {
    const uint32_t width = norm->width;
    const uint64_t row = sampler_pick(sampler, norm->tokens);
    const bf16 *gain = FETCH(sampler, norm->gain, width);
    const bf16 *in = FETCH(sampler, norm->in + row * width, width);
    const bf16 *d_out = FETCH(sampler, norm->d_out + row * width, width);
    const bf16 *d_residual = FETCH(sampler, norm->d_residual + row * width, width);
    const bf16 *d_in = FETCH(sampler, norm->d_in + row * width, width);
    const double scale = inverse_rms(in, width);
    double along_input = 0;
    double magnitude = 0;
    for (uint32_t i = 0; i < width; i++) {
        const double term = widen(in[i]) * scale * widen(d_out[i]) * widen(gain[i]) / width;
        along_input += term;
        magnitude += fabs(term);
    }
    for (uint32_t i = 0; i < width; i++) {
        const double direct = scale * widen(d_out[i]) * widen(gain[i]);
        const double through_rms = scale * scale * widen(in[i]);
        const double residual = widen(d_residual[i]);
        const double terms = fabs(direct) + fabs(through_rms) * magnitude + fabs(residual);
        expect_bf16(
            sampler, row, i, d_in[i],
            (struct bounded){direct - through_rms * along_input + residual, FP32_SLACK * terms});
    }
}

static void check_sum(struct sampler *sampler, const struct sum_rows *sum) {
    const uint32_t left = sampler_pick(sampler, sum->width - SAMPLED_COLUMNS + 1);
    const float *in = FETCH_BLOCK(sampler, sum->in + left, sum->rows, SAMPLED_COLUMNS, sum->width);
    const bf16 *out = FETCH(sampler, sum->out + left, SAMPLED_COLUMNS);
    for (uint32_t i = 0; i < SAMPLED_COLUMNS; i++) {
        struct bounded total = {0};
        for (uint32_t row = 0; row < sum->rows; row++) {
            total.value += in[row * SAMPLED_COLUMNS + i];
            total.slack += sum->rows * 0x1p-23 * fabsf(in[row * SAMPLED_COLUMNS + i]);
        }
        expect_bf16(sampler, 0, left + i, out[i], total);
    }
}

// `count` rows of A or columns of B, in the order in which the operand holds them.
static const bf16 *fetch_lines(struct sampler *sampler, struct gemm_operand operand, uint64_t first,
                               uint32_t count, uint32_t k) {
    const bf16 *data = operand.data;
    return operand.major == GEMM_K_MAJOR
               ? FETCH_BLOCK(sampler, data + first * operand.stride, count, k, operand.stride)
               : FETCH_BLOCK(sampler, data + first, k, count, operand.stride);
}

static void check_product(struct sampler *sampler, const struct gemm *gemm) {
    const uint32_t row = sampler_pick(sampler, gemm->m);
    const uint32_t left = sampler_pick(sampler, gemm->n / SAMPLED_COLUMNS) * SAMPLED_COLUMNS;
    const uint64_t place = row * gemm->c_stride + left;
    const bf16 *a = fetch_lines(sampler, gemm->a, row, 1, gemm->k);
    const bf16 *b = fetch_lines(sampler, gemm->b, left, SAMPLED_COLUMNS, gemm->k);
    const bf16 *c = FETCH(sampler, (const bf16 *)gemm->c + place, SAMPLED_COLUMNS);
    const bf16 *residual =
        gemm->residual ? FETCH(sampler, (const bf16 *)gemm->residual + place, SAMPLED_COLUMNS)
                       : NULL;
    const size_t along = gemm->b.major == GEMM_K_MAJOR ? 1 : SAMPLED_COLUMNS;
    const size_t across = gemm->b.major == GEMM_K_MAJOR ? gemm->k : 1;
    // Tensor cores truncate their sum, once for every 8 terms or more.
    const double slack = FP32_SLACK + gemm->k * 0x1p-25;
    for (uint32_t j = 0; j < SAMPLED_COLUMNS; j++) {
        double sum = residual ? widen(residual[j]) : 0;
        double magnitude = fabs(sum);
        for (uint32_t i = 0; i < gemm->k; i++) {
            const double term = widen(a[i]) * widen(b[i * along + j * across]);
            sum += term;
            magnitude += fabs(term);
        }
        expect_bf16(sampler, row, left + j, c[j], (struct bounded){sum, slack * magnitude});
    }
}

static void check_swiglu(struct sampler *sampler, const struct swiglu *swiglu, bool backward) {
    const uint64_t width = swiglu->width;
    const uint64_t row = sampler_pick(sampler, swiglu->tokens);
    const bf16 *in = FETCH(sampler, swiglu->in + row * 2 * width, 2 * width);
    const bf16 *out = FETCH(sampler, (backward ? swiglu->d_out : swiglu->out) + row * width, width);
    const bf16 *d_in = backward ? FETCH(sampler, swiglu->d_in + row * 2 * width, 2 * width) : NULL;
    for (uint64_t i = 0; i < width; i++) {
        const double gate = widen(in[i]);
        const double up = widen(in[width + i]);
        const double open = 1 / (1 + exp(-gate));
        if (backward) {
            const double d_silu = widen(out[i]) * up * open;
            expect_bf16(sampler, row, i, d_in[i],
                        (struct bounded){d_silu * (1 + gate * (1 - open)),
                                         FP32_SLACK * fabs(d_silu) * (1 + fabs(gate))});
            expect_bf16(sampler, row, width + i, d_in[width + i],
                        nearly(widen(out[i]) * gate * open));
        } else {
            expect_bf16(sampler, row, i, out[i], nearly(gate * open * up));
        }
    }
}

static void check_loss(struct sampler *sampler, const struct loss *loss) {
    const uint64_t row = sampler_pick(sampler, loss->tokens);
    const bf16 *in = FETCH(sampler, loss->in + row * loss->width, loss->width);
    const bf16 *target = FETCH(sampler, loss->target + row * loss->width, loss->width);
    const bf16 *d_in = FETCH(sampler, loss->d_in + row * loss->width, loss->width);
    for (uint32_t i = 0; i < loss->width; i++) {
        expect_bf16(sampler, row, i, d_in[i],
                    nearly((widen(in[i]) - widen(target[i])) / loss->tokens));
    }
}

void reference_check(struct sampler *sampler, const struct layer_operation *operation) {
    switch (operation->kind) {
    case DRAW_WEIGHTS:
        check_weights(sampler, &operation->weights);
        break;
    case DRAW_INPUTS:
        check_inputs(sampler, &operation->inputs);
        break;
    case RMS_NORM:
        check_norm(sampler, &operation->norm);
        break;
    case RMS_NORM_BACKWARD:
        check_norm_backward(sampler, &operation->norm);
        break;
    case SUM_ROWS:
        check_sum(sampler, &operation->sum);
        break;
    case PRODUCT:
        check_product(sampler, &operation->gemm);
        break;
    case ATTENTION:
        reference_check_attention(sampler, &operation->attention, operation->pass);
        break;
    case SWIGLU:
    case SWIGLU_BACKWARD:
        check_swiglu(sampler, &operation->swiglu, operation->kind == SWIGLU_BACKWARD);
        break;
    case LOSS:
        check_loss(sampler, &operation->loss);
        break;
    case ADAMW:
        check_adamw(sampler, &operation->adamw);
        break;
    }
}
