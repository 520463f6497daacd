// The parts of the reference. Each says what one element of a result may be.
#pragma once

#include "workloads/coretest/reference/softfloat.h"
#include "workloads/coretest/reference/warp_step.h"

struct expectation {
    uint64_t bits;
    enum { EXPECT_BITS, EXPECT_NEAR, EXPECT_ANYTHING } kind;
    double exact, tolerance; // EXPECT_NEAR
};

static inline struct expectation expect_bits(uint64_t bits) {
    return (struct expectation){.bits = bits};
}

static inline struct expectation expect_near(struct number_type type, double exact,
                                             double tolerance) {
    const uint64_t bits = real_encode(type, real_from_double(exact), TO_NEAREST_EVEN, false);
    return (struct expectation){bits, EXPECT_NEAR, exact, tolerance};
}

static inline struct expectation open_if(bool undefined, struct expectation expectation) {
    expectation.kind = undefined ? EXPECT_ANYTHING : expectation.kind;
    return expectation;
}

// These take one element of each operand.
struct expectation model_integer(const struct instruction *instruction, struct lane_operands in);
struct expectation model_float(const struct instruction *instruction, struct lane_operands in);
struct expectation model_conversion(const struct instruction *instruction, uint64_t a);
struct expectation model_approximation(const struct instruction *instruction,
                                       struct lane_operands in);

// An operand as the instruction reads it: with .ftz, a subnormal number is zero.
struct real read_operand(const struct instruction *instruction, uint64_t bits);

// `order` is below, at or above zero as a is to b.
bool comparison_holds(const struct instruction *instruction, int order);

// A whole register of the result.
uint64_t model_warp(const struct instruction *instruction, const struct warp_step *at,
                    uint32_t lane, int k);
struct expectation model_matrix(const struct instruction *instruction, const struct warp_step *at,
                                uint32_t lane, int k, int element);
