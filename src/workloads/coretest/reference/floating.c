// Floating-point arithmetic and conversions, whose results are defined exactly.
#include "workloads/coretest/reference/models.h"

#include <math.h>

static const struct real ZERO = {0};
static const struct real ONE = {.significand = 1};

static enum rounding rounding_of(const struct instruction *instruction) {
    static const struct {
        enum modifier modifier;
        enum rounding rounding;
    } NAMES[] = {{MOD_rz, TOWARD_ZERO},     {MOD_rzi, TOWARD_ZERO}, {MOD_rm, DOWNWARD},
                 {MOD_rmi, DOWNWARD},       {MOD_rp, UPWARD},       {MOD_rpi, UPWARD},
                 {MOD_rna, TO_NEAREST_AWAY}};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (instruction_has(instruction, NAMES[i].modifier)) {
            return NAMES[i].rounding;
        }
    }
    return TO_NEAREST_EVEN;
}

static uint64_t magnitude(struct number_type type, uint64_t bits) {
    return bits & low_bits(type.bits - 1);
}

static bool is_subnormal(struct number_type type, uint64_t bits) {
    return magnitude(type, bits) != 0 && magnitude(type, bits) >> type.mantissa_bits == 0;
}

static bool is_signalling(struct number_type type, uint64_t bits) {
    return real_decode(type, bits).kind == REAL_NAN && !(bits >> (type.mantissa_bits - 1) & 1);
}

struct real read_operand(const struct instruction *instruction, uint64_t bits) {
    const struct number_type type = instruction->source;
    const bool flushed = instruction_has(instruction, MOD_ftz) && is_subnormal(type, bits);
    return real_decode(type, flushed ? bits & type_sign_bit(type) : bits);
}

// Rounds an exact result, and applies the modifiers that limit it.
static struct expectation finish(const struct instruction *instruction, struct real exact) {
    const struct number_type type = instruction->result;
    const bool to_unit = instruction_has(instruction, MOD_sat);
    const uint64_t bits = real_encode(type, exact, rounding_of(instruction),
                                      instruction_has(instruction, MOD_satfinite));
    if (exact.kind == REAL_NAN) {
        return expect_bits(to_unit ? 0 : bits);
    }
    if (exact.negative && (to_unit || instruction_has(instruction, MOD_relu))) {
        // The manual does not say whether -0 counts as negative.
        return open_if(magnitude(type, bits) == 0, expect_bits(0));
    }
    if (to_unit) {
        return expect_bits(min_u64(bits, real_encode(type, ONE, TO_NEAREST_EVEN, false)));
    }
    if (instruction_has(instruction, MOD_ftz)) {
        // Nor does it say whether a result is flushed before or after it is rounded.
        return open_if(magnitude(type, bits) == UINT64_C(1) << type.mantissa_bits,
                       expect_bits(is_subnormal(type, bits) ? bits & type_sign_bit(type) : bits));
    }
    return expect_bits(bits);
}

static struct expectation model_extreme(const struct instruction *instruction,
                                        struct lane_operands in) {
    const struct number_type type = instruction->source;
    const bool of_magnitudes = instruction_has(instruction, MOD_xorsign);
    const uint64_t sign = of_magnitudes ? (in.a ^ in.b) & type_sign_bit(type) : 0;
    const uint64_t a = of_magnitudes ? magnitude(type, in.a) : in.a;
    const uint64_t b = of_magnitudes ? magnitude(type, in.b) : in.b;
    const double x = real_to_double(real_decode(type, a));
    const double y = real_to_double(real_decode(type, b));
    bool takes_a = instruction->operation == OP_min ? x < y : x > y;
    if (isnan(x) || isnan(y)) {
        takes_a = !isnan(x) != instruction_has(instruction, MOD_NaN);
    }
    // Versions of the manual differ on zeros of two signs, and on signalling NaNs.
    return open_if((x == y && a != b) || is_signalling(type, a) || is_signalling(type, b),
                   expect_bits(sign | (takes_a ? a : b)));
}

static struct expectation model_comparison(const struct instruction *instruction, struct real a,
                                           struct real b) {
    const double x = real_to_double(a);
    const double y = real_to_double(b);
    const bool holds = isnan(x) || isnan(y) ? instruction_has(instruction, MOD_geu)
                                            : comparison_holds(instruction, (x > y) - (x < y));
    return instruction->operation == OP_setp ? expect_bits(holds)
                                             : finish(instruction, holds ? ONE : ZERO);
}

static struct expectation model_sum(const struct instruction *instruction, struct lane_operands in,
                                    struct real a, struct real b) {
    const struct number_type type = instruction->source;
    b.negative ^= instruction->operation == OP_sub;
    const struct expectation sum = finish(instruction, real_add(a, b, rounding_of(instruction)));
    // An atomic fp32 sum may or may not flush subnormal numbers.
    return open_if(
        instruction->family == FAMILY_ATOMIC && type.bits == 32 &&
            (is_subnormal(type, in.a) || is_subnormal(type, in.b) || is_subnormal(type, sum.bits)),
        sum);
}

struct expectation model_float(const struct instruction *instruction, struct lane_operands in) {
    const struct real a = read_operand(instruction, in.a);
    const struct real b = read_operand(instruction, in.b);
    switch (instruction->operation) {
    case OP_add:
    case OP_sub:
        return model_sum(instruction, in, a, b);
    case OP_abs:
        return expect_bits(magnitude(instruction->source, in.a));
    case OP_neg:
        return expect_bits(in.a ^ type_sign_bit(instruction->source));
    case OP_mul:
        return finish(instruction, real_multiply(a, b));
    case OP_fma:
        return finish(instruction, real_add(real_multiply(a, b), read_operand(instruction, in.c),
                                            rounding_of(instruction)));
    case OP_div:
        return finish(instruction, real_divide(a, b));
    case OP_rcp:
        return finish(instruction, real_divide(ONE, a));
    case OP_sqrt:
        return finish(instruction, real_square_root(a));
    case OP_min:
    case OP_max:
        return model_extreme(instruction, in);
    default:
        return model_comparison(instruction, a, b);
    }
}

// A whole number, held to the range of an integer type.
static uint64_t clamp(struct number_type type, struct real whole) {
    const uint64_t greatest = low_bits(type.bits - type.is_signed);
    const uint64_t limit = whole.negative ? (type.is_signed ? greatest + 1 : 0) : greatest;
    const bool huge = whole.kind == REAL_INFINITE || whole.exponent >= 64;
    const uint128 size = huge ? limit : whole.significand << whole.exponent;
    const uint64_t held = size < limit ? (uint64_t)size : limit;
    return whole.negative ? -held : held;
}

static struct real read_integer(struct number_type type, uint64_t bits) {
    const uint64_t extended = type_extend(type, bits);
    const bool negative = type.is_signed && (int64_t)extended < 0;
    const uint64_t size = negative ? -extended : extended;
    return (struct real){.negative = negative, .significand = size};
}

struct expectation model_conversion(const struct instruction *instruction, uint64_t a) {
    const struct number_type from = instruction->source;
    const struct number_type to = instruction->result;
    struct real x = type_is_float(from) ? read_operand(instruction, a) : read_integer(from, a);
    if (!type_is_float(to) || to.mantissa_bits == from.mantissa_bits) {
        x = real_round_to_whole(x, rounding_of(instruction));
    }
    // What a NaN becomes as an integer depends on the types, and tf32 may lose its payload.
    return type_is_float(to)
               ? open_if(x.kind == REAL_NAN && type_unused_bits(to) > 0, finish(instruction, x))
               : open_if(x.kind == REAL_NAN, expect_bits(clamp(to, x)));
}
