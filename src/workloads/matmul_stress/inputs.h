// Every input element is a function of the seed, the set's number and its place, so the device
// that makes it, the device that checks it and the host all agree without reading memory.
#pragma once

#include "core/random.h"
#include "gpubench/precision.h"

C_API_BEGIN

// A sign, then the exponent, the mantissa and unused zeros. With no exponent, two's complement.
struct number_format {
    unsigned exponent_bits, mantissa_bits, unused_bits;
};

enum operand { OPERAND_A, OPERAND_B };

// Odd-numbered sets hold small integers, whose product is exact; even ones, full-entropy data.
struct input_set {
    uint64_t number;
    uint64_t keys[2];       // by operand
    uint64_t integer_limit; // the largest magnitude; 0 for full-entropy data
    uint32_t size;          // beyond it, the padding is zero
    enum precision precision;
    struct number_format format;
};

struct input_set input_set_for(uint64_t seed, uint64_t number, enum precision precision,
                               uint32_t size);

const char *input_set_kind(const struct input_set *set);

// The value of a stored input element.
double input_decode(struct number_format format, uint64_t word);

// `line` is a row of A or a column of B, and `depth` the place along it.
HOST_AND_DEVICE uint64_t input_entropy(const struct input_set *set, enum operand operand,
                                       uint32_t line, uint32_t depth) {
    return random_bits(set->keys[operand], (uint64_t)line << 32 | depth);
}

HOST_AND_DEVICE int32_t input_integer(const struct input_set *set, enum operand operand,
                                      uint32_t line, uint32_t depth) {
    if (line >= set->size || depth >= set->size) {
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
    if (set->integer_limit != 0 || line >= set->size || depth >= set->size) {
        return input_encode_integer(set->format, input_integer(set, operand, line, depth));
    }
    const uint64_t bits = input_entropy(set, operand, line, depth);
    if (set->format.exponent_bits == 0) {
        return (uint8_t)bits;
    }
    return input_pack(set->format, bits >> 63 != 0, -(int)(bits >> 61 & 3), bits);
}

C_API_END
