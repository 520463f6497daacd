// train-step's checks, with faults that no command can hand them.
#include "unit.h"

#include "workloads/train_step/blame.h"
#include "workloads/train_step/reference.h"

static struct gpu gpu;
static struct layer layer;
static struct training_step step;
static struct sampler sampler;

static int run_a_step(void **state) {
    (void)state;
    if (!gpu_describe(&gpu, 0) || !gpu_open(&gpu) ||
        !layer_allocate(&layer, &gpu, (struct layer_shape){32, 64, 1, 256, 128}) ||
        !sampler_open(&sampler, &gpu, &layer)) {
        return 1;
    }
    step_list(&step, &gpu.device, &layer, 1, 1, 0);
    struct layer_launch how = {gpu.stream, (uint32_t)gpu.device.sm_count, 0, NULL};
    bool ran = gpu_allocate(&gpu, &how.records, step.record_count * sizeof *how.records);
    for (uint32_t i = 0; ran && i < step.operation_count; i++) {
        ran = step_launch(&step, &step.operations[i], how, NULL) == cudaSuccess;
    }
    return !ran;
}

static int close_gpu(void **state) {
    (void)state;
    return !gpu_close(&gpu);
}

// Of bf16, or of the upper halves of fp32.
struct output_array {
    void *start;
    size_t count, stride;
};

static struct output_array halves(void *start, size_t count) {
    return (struct output_array){start, count, 1};
}

static struct output_array floats(float *start, size_t count, size_t stride) {
    return (struct output_array){(uint16_t *)start + 1, count, 2 * stride};
}

static struct output_array state_array(struct parameters state, size_t which) {
    float *arrays[] = {state.master, state.mean, state.variance};
    return which < 3 ? floats(arrays[which], layer.weight_count, 1)
                     : halves(state.rounded, which == 3 ? layer.weight_count : 0);
}

static struct output_array attention_output(const struct attention *attention,
                                            enum attention_pass pass, size_t which) {
    const size_t tokens = attention->tokens;
    if (which == 1 && pass != ATTENTION_DKDV) {
        struct softmax_row *rows = attention->softmax;
        return floats(pass == ATTENTION_DQ ? &rows->delta : &rows->log2_sum,
                      tokens * HEADS_PER_GROUP, 2);
    }
    if (pass == ATTENTION_FORWARD) {
        return halves(attention->out, which == 0 ? tokens * attention_out_width(1) : 0);
    }
    if (pass == ATTENTION_DQ) {
        return halves(attention->d_qkv, which == 0 ? tokens * attention_qkv_width(1) : 0);
    }
    // A column of dK, and one of dV.
    return (struct output_array){attention->d_qkv + (HEADS_PER_GROUP + which) * HEAD_SIZE,
                                 which < 2 ? tokens : 0, attention_qkv_width(1)};
}

static struct output_array only_output(const struct layer_operation *at) {
    const size_t rows = layer.rows;
    switch (at->kind) {
    case DRAW_INPUTS:
        return halves(at->inputs.out, at->inputs.count);
    case RMS_NORM:
        return halves(at->norm.out, rows * at->norm.width);
    case RMS_NORM_BACKWARD:
        return halves(at->norm.d_in, rows * at->norm.width);
    case SUM_ROWS:
        return halves(at->sum.out, at->sum.width);
    case SWIGLU:
        return halves(at->swiglu.out, rows * at->swiglu.width);
    case SWIGLU_BACKWARD:
        return halves(at->swiglu.d_in, 2 * rows * at->swiglu.width);
    case LOSS:
        return halves(at->loss.d_in, rows * at->loss.width);
    default:
        return halves(at->gemm.c, (size_t)at->gemm.m * at->gemm.n);
    }
}

// Empty past the last.
static struct output_array output_of(const struct layer_operation *at, size_t which) {
    switch (at->kind) {
    case DRAW_WEIGHTS:
        return state_array(at->weights.out, which);
    case ADAMW:
        return state_array(at->adamw.out, which);
    case ATTENTION:
        return attention_output(&at->attention, at->pass, which);
    default:
        return which == 0 ? only_output(at) : halves(NULL, 0);
    }
}

static void flip(struct output_array output, uint16_t bits) {
    for (size_t i = 0; i < output.count; i++) {
        ((uint16_t *)output.start)[i * output.stride] ^= bits;
    }
}

static bool some_sample_is_wrong(const struct layer_operation *operation) {
    bool wrong = false;
    for (uint64_t key = 0; key < 8; key++) {
        sampler_begin(&sampler, key);
        reference_check(&sampler, operation);
        wrong |= sampler.wrong;
    }
    assert_false(sampler.failed);
    return wrong;
}

TEST(the_host_sees_a_few_percent_of_error_in_every_output) {
    enum { FOURTH_BIT_OF_MANTISSA = 0x0008, TOP_OF_EXPONENT = 0x4000 };
    for (const struct layer_operation *at = step.operations;
         at < step.operations + step.operation_count; at++) {
        assert_false(some_sample_is_wrong(at));
        for (size_t which = 0; output_of(at, which).count > 0; which++) {
            const uint16_t bit = at->kind == DRAW_WEIGHTS && (which == 1 || which == 2)
                                     ? TOP_OF_EXPONENT // they are zero
                                     : FOURTH_BIT_OF_MANTISSA;
            flip(output_of(at, which), bit);
            if (!some_sample_is_wrong(at)) {
                fail_msg("output %zu of %s", which, at->name);
            }
            flip(output_of(at, which), bit);
        }
    }
}

// The simulated layer is narrower than one warp's columns.
TEST(a_norm_sums_over_several_warps) {
    enum { ROWS = 64, WIDTH = 520, COUNT = ROWS * WIDTH };
    struct layer_launch how = {gpu.stream, 1, 0, NULL};
    bf16 *rows = NULL;
    bf16 *out = NULL;
    assert_true(gpu_allocate(&gpu, &how.records, sizeof *how.records) &&
                gpu_allocate(&gpu, &rows, sizeof *rows * COUNT) &&
                gpu_allocate(&gpu, &out, sizeof *out * COUNT));
    const struct layer_operation norm = {
        .kind = RMS_NORM,
        .norm = {.tokens = ROWS, .width = WIDTH, .in = rows, .gain = rows, .out = out}};
    assert_int_equal(draw_inputs_launch(&(struct draw_inputs){1, COUNT, rows}, &how), cudaSuccess);
    assert_int_equal(rms_norm_forward(&norm.norm, &how), cudaSuccess);
    assert_false(some_sample_is_wrong(&norm));
}

TEST(nan_is_never_right) {
    sampler_begin(&sampler, 0);
    expect_bf16(&sampler, 0, 0, 0x7fff, (struct bounded){1, 1e30});
    assert_true(sampler.wrong);
}

enum { MOST_RECORDS = 256, SMS = 8 };

static struct tile_record records[MOST_RUNS][MOST_RECORDS];
static const struct step_runs RUNS = {&step, {records[0], records[1], records[2]}, MOST_RUNS};
static struct trial trial;
static struct load load;

// Tile t is on SM t + run. The load has had a fault already, so nothing is sent to a supervisor.
static int agree(void **state) {
    (void)state;
    for (uint32_t i = 0; i < MOST_RUNS * MOST_RECORDS; i++) {
        const uint32_t run = i / MOST_RECORDS;
        records[run][i % MOST_RECORDS] = (struct tile_record){i % MOST_RECORDS, (i + run) % SMS, 1};
    }
    result_init(&trial.result, "train-step", "bf16", NULL, (const struct metric[]){{0}});
    load = (struct load){.trial = &trial, .mismatches = 1};
    return step.record_count > MOST_RECORDS;
}

static int free_result(void **state) {
    (void)state;
    result_free(&trial.result);
    return 0;
}

static uint64_t tiles_blamed_on_sms(void) {
    uint64_t total = 0;
    for (int sm = 0; sm < SMS; sm++) {
        total += load.wrong_tiles[sm];
    }
    return total;
}

TEST(only_the_first_operation_that_differs_is_evidence) {
    assert_null(first_disputed(&RUNS));
    const struct layer_operation *first = &step.operations[9];
    struct tile_record *wrong = &records[1][first->first_record + first->tiles - 1];
    for (struct tile_record *record = wrong; record < records[1] + step.record_count; record++) {
        record->digest++;
    }
    blame_tiles(&load, &RUNS);
    assert_int_equal(load.wrong_tiles[wrong->sm], 1);
    assert_int_equal(tiles_blamed_on_sms(), 1);
    assert_string_equal(value_get_text(value_first(trial.result.faults), "operation"), first->name);
}

TEST(an_input_that_changed_blames_no_sm) {
    for (int tile = 0; tile < 3; tile++) {
        records[0][tile].digest++;
    }
    blame_tiles(&load, &RUNS);
    assert_int_equal(load.mismatches, 1 + 3);
    assert_int_equal(tiles_blamed_on_sms(), 0);
}

TEST(an_sm_cannot_outvote_another_by_repeating_itself) {
    records[0][0].digest = records[2][0].digest = 99;
    records[2][0].sm = records[0][0].sm;
    blame_tiles(&load, &RUNS);
    assert_int_equal(load.mismatches, 1 + 1);
    assert_int_equal(tiles_blamed_on_sms(), 0);
}

TEST(a_tile_that_no_run_computed_is_a_fault) {
    for (int run = 0; run < MOST_RUNS; run++) {
        records[run][step.record_count - 1] = (struct tile_record){0};
    }
    blame_tiles(&load, &RUNS);
    assert_int_equal(load.mismatches, 1 + 1);
    assert_int_equal(tiles_blamed_on_sms(), 0);
    assert_string_equal(value_get_text(value_first(trial.result.faults), "operation"), "adamw");
}

#define BLAME_TEST(name) cmocka_unit_test_setup_teardown(name, agree, free_result)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_host_sees_a_few_percent_of_error_in_every_output),
        cmocka_unit_test(a_norm_sums_over_several_warps),
        cmocka_unit_test(nan_is_never_right),
        BLAME_TEST(only_the_first_operation_that_differs_is_evidence),
        BLAME_TEST(an_input_that_changed_blames_no_sm),
        BLAME_TEST(an_sm_cannot_outvote_another_by_repeating_itself),
        BLAME_TEST(a_tile_that_no_run_computed_is_a_fault),
    };
    return cmocka_run_group_tests(tests, run_a_step, close_gpu);
}
