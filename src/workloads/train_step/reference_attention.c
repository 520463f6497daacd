// One token of one head, for each pass of attention.
#include "workloads/train_step/reference.h"

#include <math.h>

// Probabilities and their gradients are rounded to bf16 on their way into a product. As much again
// covers the fp32 arithmetic before and after.
static const double WEIGHT_SLACK = 2 * BF16_ROUNDING;
static const double DOT_SLACK = 0x1p-16; // of one head's product, as a share of its terms

static struct bounded dot(const bf16 *a, const bf16 *b) {
    struct bounded sum = {0};
    for (int i = 0; i < HEAD_SIZE; i++) {
        const double term = widen(a[i]) * widen(b[i]);
        sum.value += term;
        sum.slack += DOT_SLACK * fabs(term);
    }
    return sum;
}

static double score(const bf16 *query, const bf16 *key) {
    return dot(query, key).value / sqrt(HEAD_SIZE);
}

static struct bounded probability(const bf16 *query, const bf16 *key, double log2_sum) {
    const double value = exp(score(query, key) - log2_sum * M_LN2);
    return (struct bounded){value, WEIGHT_SLACK * value};
}

// The gradient of query times key.
static struct bounded d_product(struct bounded p, const bf16 *d_out, const bf16 *value,
                                double delta) {
    const struct bounded d_p = dot(d_out, value);
    const double scale = p.value / sqrt(HEAD_SIZE);
    return (struct bounded){scale * (d_p.value - delta),
                            scale * (WEIGHT_SLACK * fabs(d_p.value - delta) + 2 * d_p.slack)};
}

static void add_weighted(struct bounded *sums, struct bounded weight, const bf16 *row) {
    for (int i = 0; i < HEAD_SIZE; i++) {
        sums[i].value += weight.value * widen(row[i]);
        sums[i].slack += weight.slack * fabs(widen(row[i]));
    }
}

// A matrix with a row for each token, and heads side by side.
struct head_matrix {
    const bf16 *data;
    uint64_t width;
};

static const bf16 *fetch_head(struct sampler *sampler, struct head_matrix matrix, uint64_t head,
                              uint64_t token, uint32_t count) {
    return FETCH_BLOCK(sampler, matrix.data + token * matrix.width + head * HEAD_SIZE, count,
                       HEAD_SIZE, matrix.width);
}

static void expect_head(struct sampler *sampler, struct head_matrix matrix, uint64_t head,
                        uint32_t token, const struct bounded *expected) {
    const bf16 *actual = fetch_head(sampler, matrix, head, token, 1);
    for (int i = 0; i < HEAD_SIZE; i++) {
        expect_bf16(sampler, token, head * HEAD_SIZE + i, actual[i], expected[i]);
    }
}

struct attention_sample {
    const struct attention *attention;
    struct head_matrix qkv, d_qkv, out, d_out;
    uint32_t token, sequence_start, sequence_end;
    uint32_t group, key_head, value_head;
};

static const struct softmax_row *fetch_softmax(struct sampler *sampler,
                                               const struct attention_sample *at, uint64_t head,
                                               uint32_t count) {
    return FETCH(sampler, at->attention->softmax + head * at->attention->tokens + at->token, count);
}

static void check_query(struct sampler *sampler, const struct attention_sample *at, bool backward) {
    const uint32_t head = at->group * HEADS_PER_GROUP + sampler_pick(sampler, HEADS_PER_GROUP);
    const uint32_t seen = at->token + 1 - at->sequence_start;
    const bf16 *query = fetch_head(sampler, at->qkv, head, at->token, 1);
    const bf16 *keys = fetch_head(sampler, at->qkv, at->key_head, at->sequence_start, seen);
    const bf16 *values = fetch_head(sampler, at->qkv, at->value_head, at->sequence_start, seen);
    const bf16 *d_out = fetch_head(sampler, at->d_out, head, at->token, 1);
    const struct softmax_row softmax = *fetch_softmax(sampler, at, head, 1);
    struct bounded sums[HEAD_SIZE] = {0};
    double total = 0;
    for (size_t i = 0; i < (size_t)seen * HEAD_SIZE; i += HEAD_SIZE) {
        const struct bounded p = probability(query, &keys[i], softmax.log2_sum);
        total += p.value;
        if (backward) {
            add_weighted(sums, d_product(p, d_out, &values[i], softmax.delta), &keys[i]);
        } else {
            add_weighted(sums, p, &values[i]);
        }
    }
    const uint64_t column = (uint64_t)head * HEAD_SIZE;
    if (backward) {
        expect_float(sampler, at->token, column, softmax.delta,
                     dot(fetch_head(sampler, at->out, head, at->token, 1), d_out));
    } else {
        // The GPU's log2_sum is right if the probabilities add up to 1.
        expect_float(sampler, at->token, column, total, (struct bounded){1, BF16_ROUNDING / 4});
    }
    expect_head(sampler, backward ? at->d_qkv : at->out, head, at->token, sums);
}

static void check_key(struct sampler *sampler, const struct attention_sample *at) {
    const uint32_t seen_by = at->sequence_end - at->token;
    const bf16 *key = fetch_head(sampler, at->qkv, at->key_head, at->token, 1);
    const bf16 *value = fetch_head(sampler, at->qkv, at->value_head, at->token, 1);
    struct bounded d_key[HEAD_SIZE] = {0};
    struct bounded d_value[HEAD_SIZE] = {0};
    for (uint32_t member = 0; member < HEADS_PER_GROUP; member++) {
        const uint32_t head = at->group * HEADS_PER_GROUP + member;
        const bf16 *queries = fetch_head(sampler, at->qkv, head, at->token, seen_by);
        const bf16 *d_outs = fetch_head(sampler, at->d_out, head, at->token, seen_by);
        const struct softmax_row *softmax = fetch_softmax(sampler, at, head, seen_by);
        for (size_t i = 0; i < seen_by; i++) {
            const bf16 *query = &queries[i * HEAD_SIZE];
            const bf16 *d_out = &d_outs[i * HEAD_SIZE];
            const struct bounded p = probability(query, key, softmax[i].log2_sum);
            add_weighted(d_value, p, d_out);
            add_weighted(d_key, d_product(p, d_out, value, softmax[i].delta), query);
        }
    }
    expect_head(sampler, at->d_qkv, at->key_head, at->token, d_key);
    expect_head(sampler, at->d_qkv, at->value_head, at->token, d_value);
}

void reference_check_attention(struct sampler *sampler, const struct attention *attention,
                               enum attention_pass pass) {
    const uint32_t qkv_width = attention_qkv_width(attention->groups);
    const uint32_t out_width = attention_out_width(attention->groups);
    const uint32_t token = sampler_pick(sampler, attention->tokens);
    const uint32_t group = sampler_pick(sampler, attention->groups);
    const uint32_t start = token - token % attention->sequence_length;
    const struct attention_sample at = {
        .attention = attention,
        .qkv = {attention->qkv, qkv_width},
        .d_qkv = {attention->d_qkv, qkv_width},
        .out = {attention->out, out_width},
        .d_out = {attention->d_out, out_width},
        .token = token,
        .sequence_start = start,
        .sequence_end = (uint32_t)min_u64(start + attention->sequence_length, attention->tokens),
        .group = group,
        .key_head = HEADS_PER_GROUP * attention->groups + group,
        .value_head = (HEADS_PER_GROUP + 1) * attention->groups + group,
    };
    if (pass == ATTENTION_DKDV) {
        check_key(sampler, &at);
    } else {
        check_query(sampler, &at, pass == ATTENTION_DQ);
    }
}
