// coretest's reference against the host's own arithmetic and a real GPU's results, and the reach of
// its operands.
#include "unit.h"

#include "../recorded/recording.h"
#include "workloads/coretest/operands.h"
#include "workloads/coretest/reference/reference.h"

#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TILES = 2048, FP32_EXPONENTS = 256 };

static uint64_t operand_words[TILES * TILE_WORDS];

static const struct instruction *named(const char *name) {
    size_t count = 0;
    const struct instruction *row = instruction_table(&count);
    for (const struct instruction *end = row + count; strcmp(row->name, name) != 0; row++) {
        assert_true(row + 1 < end);
    }
    return row;
}

static struct warp_step make_operands(const struct instruction *instruction, uint32_t tiles,
                                      uint64_t key) {
    struct operand_tables work = {{operand_recipe_for(instruction)}, .tiles = tiles, .key = key};
    const size_t bytes = sizeof *operand_words * tiles * TILE_WORDS;
    struct gpu gpu = {0};
    assert_true(gpu_describe(&gpu, 0) && gpu_open(&gpu));
    assert_true(gpu_allocate(&gpu, &work.tables[0], bytes));
    assert_int_equal(launch_operands(&work, gpu.stream), cudaSuccess);
    assert_true(gpu_copy(&gpu, operand_words, work.tables[0], bytes));
    assert_true(gpu_close(&gpu));
    return (struct warp_step){.table = operand_words, .wide = work.recipes[0].wide};
}

// The volatile operands keep the compiler from moving the operation away from its rounding mode.
#define DEFINE_ON_HOST(name, Real, Word, fused, root)                                              \
    static uint64_t name(enum operation operation, struct lane_operands in) {                      \
        union {                                                                                    \
            Word word;                                                                             \
            Real real;                                                                             \
        } volatile a = {(Word)in.a}, b = {(Word)in.b}, c = {(Word)in.c}, d;                        \
        d.real = operation == OP_add   ? a.real + b.real                                           \
                 : operation == OP_mul ? a.real * b.real                                           \
                 : operation == OP_div ? a.real / b.real                                           \
                 : operation == OP_fma ? fused(a.real, b.real, c.real)                             \
                                       : root(a.real);                                             \
        return d.word;                                                                             \
    }
DEFINE_ON_HOST(fp32_on_host, float, uint32_t, fmaf, sqrtf)
DEFINE_ON_HOST(fp64_on_host, double, uint64_t, fma, sqrt)

static bool is_nan(struct number_type type, uint64_t bits) {
    return (bits & low_bits(type.bits - 1)) > low_bits(type.exponent_bits) << type.mantissa_bits;
}

static void agrees_with_the_host(const char *name, int rounding) {
    const struct instruction *row = named(name);
    struct warp_step at = make_operands(row, TILES, 1);
    for (at.step = 0; at.step < TILES; at.step++) {
        const int k = (int)(at.step % TILE_RESULTS);
        const struct lane_operands in = reference_operands(row, &at, 0, k);
        fesetround(rounding);
        const uint64_t right = (at.wide ? fp64_on_host : fp32_on_host)(row->operation, in);
        fesetround(FE_TONEAREST);
        assert_true(reference_judge(row, &at, 0, k, right).accepted);
        assert_true(is_nan(row->result, right) ||
                    !reference_judge(row, &at, 0, k, right ^ 1).accepted);
    }
}

TEST(the_reference_takes_the_hosts_result_and_refuses_the_next) {
    agrees_with_the_host("fma.rn.f32", FE_TONEAREST);
    agrees_with_the_host("fma.rm.f64", FE_DOWNWARD);
    agrees_with_the_host("add.rp.f32", FE_UPWARD);
    agrees_with_the_host("add.rn.f64", FE_TONEAREST);
    agrees_with_the_host("mul.rz.f32", FE_TOWARDZERO);
    agrees_with_the_host("div.rn.f64", FE_TONEAREST);
    agrees_with_the_host("sqrt.rn.f32", FE_TONEAREST);
}

static bool takes(const char *name, uint32_t input, uint32_t result) {
    // In a sweep, the input is the number of the result.
    const struct warp_step at = {.first_tile = input / TILE_RESULTS};
    return reference_judge(named(name), &at, 0, (int)(input % TILE_RESULTS), result).accepted;
}

TEST(an_approximate_function_is_held_to_its_documented_error) {
    const uint32_t pi = 0x40490fdb;
    assert_true(takes("ex2.approx.f32", pi, 0x410d331c));
    assert_true(takes("ex2.approx.f32", pi, 0x410d331d));
    assert_false(takes("ex2.approx.f32", pi, 0x410d3324));
    assert_false(takes("ex2.approx.f32", pi, 0x7fffffff));
    assert_true(takes("cos.approx.ftz.f32", 0x409a6d71, 0x3de7e350)); // as an H200 gives it
    assert_false(takes("cos.approx.ftz.f32", 0x409a6d71, 0x3de7e300));
}

TEST(operands_and_results_reach_every_exponent) {
    const char *const names[] = {"fma.rn.f32", "add.rn.f32", "mul.rn.f32"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct instruction *row = named(names[i]);
        struct warp_step at = make_operands(row, TILES, 1);
        bool of_operand[FP32_EXPONENTS] = {false};
        bool of_result[FP32_EXPONENTS] = {false};
        bool zero = false;
        bool infinity = false;
        for (uint32_t n = 0; n < TILES * TILE_RESULTS; n++) {
            at.step = n / TILE_RESULTS;
            const struct lane_operands in =
                reference_operands(row, &at, 0, (int)(n % TILE_RESULTS));
            of_operand[in.a >> 23 & 0xff] = true;
            of_result[fp32_on_host(row->operation, in) >> 23 & 0xff] = true;
            zero |= in.a == 0;
            infinity |= in.a == 0x7f800000;
        }
        assert_null(memchr(of_operand, false, sizeof of_operand));
        assert_null(memchr(of_result, false, sizeof of_result));
        assert_true(zero && infinity);
    }
}

TEST(every_row_has_a_name_of_its_own_that_the_reference_understands) {
    size_t count = 0;
    const struct instruction *table = instruction_table(&count);
    for (const struct instruction *row = table; row < table + count; row++) {
        assert_ptr_equal(named(row->name), row);
        assert_int_not_equal(row->operation, OPERATION_COUNT);
        assert_true(row->source.bits > 0 && row->row < INSTRUCTION_LIMIT);
    }
}

// Every recorded result must be accepted. A model that accepts anything would do that too, so the
// same result with the two top bits of its first element flipped must mostly be refused.
static bool agrees_with_the_gpu(const struct instruction *row, char *line) {
    struct warp_step at = make_operands(row, RECORDED_STEPS, recording_key(row));
    if (strtoull(line, &line, 16) != operands_digest(&at)) {
        print_error("%s has other operands now: run make record-instructions\n", row->name);
        return false;
    }
    int refused = 0;
    for (int n = 0; n < RECORDED_RESULTS; n++) {
        const struct recorded_place place = recorded_place(row, n);
        const uint64_t result = strtoull(line, &line, 16);
        at.step = place.step;
        const struct judgement judgement = reference_judge(row, &at, place.lane, place.k, result);
        if (!judgement.accepted) {
            print_error("%s, result %d: the GPU gave %llx, and the reference %llx\n", row->name, n,
                        (unsigned long long)result, (unsigned long long)judgement.expected);
            return false;
        }
        const uint64_t wrong = result ^ UINT64_C(3) << (row->result.bits - 2);
        refused += !reference_judge(row, &at, place.lane, place.k, wrong).accepted;
    }
    if (refused < RECORDED_RESULTS / 2) {
        print_error("%s: the reference refused only %d wrong results\n", row->name, refused);
    }
    return refused >= RECORDED_RESULTS / 2 && *line == '\n';
}

TEST(the_reference_agrees_with_a_real_gpu_on_every_instruction) {
    FILE *file = fopen("tests/recorded/instructions.txt", "re");
    if (!file) {
        fail_msg("run it from the top of the tree");
        return;
    }
    static char line[RECORDED_RESULTS * 20];
    bool agrees[INSTRUCTION_LIMIT] = {false};
    while (fgets(line, sizeof line, file)) {
        char *results = line;
        if (line[0] != '#') {
            const struct instruction *row = named(strsep(&results, " "));
            agrees[row->row] = agrees_with_the_gpu(row, results);
        }
    }
    assert_int_equal(fclose(file), 0);
    size_t count = 0;
    const struct instruction *table = instruction_table(&count);
    for (const struct instruction *row = table; row < table + count; row++) {
        if (!agrees[row->row]) {
            fail_msg("no recorded results vouch for the reference's %s", row->name);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reference_takes_the_hosts_result_and_refuses_the_next),
        cmocka_unit_test(an_approximate_function_is_held_to_its_documented_error),
        cmocka_unit_test(operands_and_results_reach_every_exponent),
        cmocka_unit_test(every_row_has_a_name_of_its_own_that_the_reference_understands),
        cmocka_unit_test(the_reference_agrees_with_a_real_gpu_on_every_instruction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
