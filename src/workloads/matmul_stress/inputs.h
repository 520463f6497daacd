// Every input element is a function of the seed, the set's number and its place, so the device
// that makes it, the device that checks it and the host all agree without reading memory.
#pragma once

#include "core/random.h"
#include "linalg/gemm/gemm.h"

C_API_BEGIN

// A sign, then the exponent, the mantissa and unused zeros. With no exponent, two's complement.
struct number_format {
    unsigned exponent_bits, mantissa_bits, unused_bits;
};

enum operand { OPERAND_A, OPERAND_B };

enum input_kind {
    INPUT_INTEGERS,     // small, so that the product is exact
    INPUT_FULL_ENTROPY, // random mantissas near 1, which draw the most power
    INPUT_WIDE_RANGE,   // the same, over all the format's normal exponents
    INPUT_KIND_COUNT,
};

// An element's exponent has three parts: one for its line, one for its depth, and a drop of its
// own. B negates the part for the depth, so that however far the inputs range, the terms of an
// output stay near each other and none is rounded away whole.
struct exponent_ranges {
    int lowest_line, highest_line;
    int depth; // from minus this to plus this
    int drop;  // from 0 to this
};

struct input_set {
    uint64_t number;
    enum input_kind kind;
    uint64_t keys[2];                 // by operand
    uint64_t integer_limit;           // the largest magnitude, for integers
    struct exponent_ranges exponents; // for the wide range
    struct gemm_shape shape;          // beyond it, the padding is zero
    enum precision precision;
    struct number_format format;
};

// Odd-numbered sets hold integers and even ones full-entropy data. Those past this number have the
// wide range, so that a number in a saved replay command keeps its inputs.
enum { WIDE_RANGE_SETS = 1000000000 };

// The number of the set that a run takes at that turn, counted from 0. The kinds take turns.
uint64_t input_set_number(uint64_t turn);

struct input_set input_set_for(uint64_t seed, uint64_t number, enum precision precision,
                               struct gemm_shape shape);

const char *input_set_kind(const struct input_set *set);

// The value of a stored input element.
double input_decode(struct number_format format, uint64_t word);

// `line` is a row of A or a column of B, and `depth` the place along it.
HOST_AND_DEVICE uint64_t input_entropy(const struct input_set *set, enum operand operand,
                                       uint32_t line, uint32_t depth) {
    return random_bits(set->keys[operand], (uint64_t)line << 32 | depth);
}

HOST_AND_DEVICE bool input_is_padding(const struct input_set *set, enum operand operand,
                                      uint32_t line, uint32_t depth) {
    return line >= (operand == OPERAND_A ? set->shape.m : set->shape.n) || depth >= set->shape.k;
}

// From `low` to `high`, by the low 32 bits of `bits`.
HOST_AND_DEVICE int input_between(uint64_t bits, int low, int high) {
    return low + (int)((bits & UINT32_MAX) * (uint64_t)(high - low + 1) >> 32);
}

HOST_AND_DEVICE int input_wide_exponent(const struct input_set *set, enum operand operand,
                                        uint32_t line, uint32_t depth) {
    const struct exponent_ranges ranges = set->exponents;
    const uint64_t of_line = input_entropy(set, operand, line, UINT32_MAX);
    const uint64_t of_depth = input_entropy(set, OPERAND_A, UINT32_MAX, depth);
    const int shift = input_between(of_depth, -ranges.depth, ranges.depth);
    return input_between(of_line, ranges.lowest_line, ranges.highest_line) +
           (operand == OPERAND_A ? shift : -shift) -
           input_between(random_bits(of_line, depth), 0, ranges.drop);
}

HOST_AND_DEVICE int32_t input_integer(const struct input_set *set, enum operand operand,
                                      uint32_t line, uint32_t depth) {
    if (input_is_padding(set, operand, line, depth)) {
        return 0;
    }
    const uint64_t fraction = input_entropy(set, operand, line, depth) >> 32;
    return (int32_t)(fraction * (2 * set->integer_limit + 1) >> 32) - (int32_t)set->integer_limit;
}

// The low bits of `mantissa` are taken.
HOST_AND_DEVICE uint64_t input_pack(struct number_format format, bool negative, int exponent,
                                    uint64_t mantissa) {
    const int bias = (1 << (format.exponent_bits - 1)) - 1;
    const uint64_t head = (uint64_t)negative << format.exponent_bits | (uint64_t)(bias + exponent);
    const uint64_t tail = mantissa & ((UINT64_C(1) << format.mantissa_bits) - 1);
    return (head << format.mantissa_bits | tail) << format.unused_bits;
}

HOST_AND_DEVICE uint64_t input_encode_integer(struct number_format format, int32_t integer) {
    if (format.exponent_bits == 0 || integer == 0) {
        return (uint8_t)integer;
    }
    const uint32_t magnitude = (uint32_t)(integer < 0 ? -integer : integer);
#ifdef __CUDA_ARCH__
    const int exponent = 31 - __clz(magnitude);
#else
    const int exponent = 31 - __builtin_clz(magnitude);
#endif
    return input_pack(format, integer < 0, exponent,
                      (uint64_t)magnitude << (format.mantissa_bits - exponent));
}

// The element as it is stored. Full-entropy data has a random sign and mantissa, and one of the
// four exponents from 1 down to 1/8.
HOST_AND_DEVICE uint64_t input_word(const struct input_set *set, enum operand operand,
                                    uint32_t line, uint32_t depth) {
    if (set->kind == INPUT_INTEGERS || input_is_padding(set, operand, line, depth)) {
        return input_encode_integer(set->format, input_integer(set, operand, line, depth));
    }
    const uint64_t bits = input_entropy(set, operand, line, depth);
    if (set->format.exponent_bits == 0) {
        return (uint8_t)bits;
    }
    const int exponent = set->kind == INPUT_WIDE_RANGE
                             ? input_wide_exponent(set, operand, line, depth)
                             : -(int)(bits >> 61 & 3);
    return input_pack(set->format, bits >> 63 != 0, exponent, bits);
}

C_API_END
