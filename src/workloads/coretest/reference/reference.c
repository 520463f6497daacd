#include "workloads/coretest/reference/reference.h"

#include "workloads/coretest/reference/models.h"

#include <math.h>

static struct expectation expect_conversion(const struct instruction *instruction,
                                            struct lane_operands in, int element) {
    if (instruction->form.operands == 1) {
        return model_conversion(instruction, type_element(instruction->source, in.a, element));
    }
    // Two numbers are packed with the first above the second, and the rest comes from c.
    if (element > 1) {
        return expect_bits(type_element(instruction->result, in.c, element - 2));
    }
    return model_conversion(instruction, element == 0 ? in.b : in.a);
}

static struct expectation expect_element(const struct instruction *instruction,
                                         const struct warp_step *at, uint32_t lane, int k,
                                         int element) {
    const struct number_type source = instruction->source;
    if (instruction->family == FAMILY_TENSOR) {
        return model_matrix(instruction, at, lane, k, element);
    }
    if (instruction->family == FAMILY_WARP) {
        const uint64_t word = model_warp(instruction, at, lane, k);
        return expect_bits(type_element(instruction->result, word, element));
    }
    struct lane_operands in = reference_operands(instruction, at, lane, k);
    if (instruction->operation == OP_cvt) {
        return expect_conversion(instruction, in, element);
    }
    in.a = type_element(source, in.a, element);
    in.b = type_element(source, in.b, element);
    in.c = instruction_has(instruction, MOD_wide) ? in.c : type_element(source, in.c, element);
    if (instruction_has(instruction, MOD_approx) || instruction_has(instruction, MOD_full)) {
        return model_approximation(instruction, in);
    }
    return type_is_float(source) ? model_float(instruction, in) : model_integer(instruction, in);
}

static bool meets(struct number_type type, struct expectation expectation, uint64_t actual) {
    if (expectation.kind == EXPECT_ANYTHING || actual == expectation.bits) {
        return true;
    }
    if (!type_is_float(type)) {
        return false;
    }
    const struct real given = real_decode(type, actual);
    if (real_decode(type, expectation.bits).kind == REAL_NAN) {
        return given.kind == REAL_NAN;
    }
    if (expectation.kind == EXPECT_NEAR) {
        return fabs(real_to_double(given) - expectation.exact) <= expectation.tolerance;
    }
    return (actual ^ expectation.bits) >> type_unused_bits(type) == 0;
}

struct judgement reference_judge(const struct instruction *instruction, const struct warp_step *at,
                                 uint32_t lane, int k, uint64_t actual) {
    const struct number_type type = instruction->result;
    struct judgement judgement = {.accepted = true};
    for (int element = 0; element < type.count; element++) {
        struct expectation expectation = expect_element(instruction, at, lane, k, element);
        expectation.bits &= low_bits(type.bits);
        judgement.accepted &= meets(type, expectation, type_element(type, actual, element));
        judgement.expected |= expectation.bits << (element * type.bits);
    }
    return judgement;
}
