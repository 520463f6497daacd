#include "workloads/matmul_stress/inputs.h"

#include <math.h>

// `exact_sum_bits`: integer sums below this power of two are exact in any order, with a bit to
// spare. The tensor cores that sum fp8 keep only 14 significant bits.
static const struct {
    struct number_format format;
    uint64_t largest_integer;
    int exact_sum_bits;
} formats[PRECISION_COUNT] = {
    [PRECISION_FP64] = {{11, 52, 0}, 1 << 30, 52}, [PRECISION_FP32] = {{8, 23, 0}, 1 << 23, 23},
    [PRECISION_TF32] = {{8, 10, 13}, 2047, 23},    [PRECISION_BF16] = {{8, 7, 0}, 255, 23},
    [PRECISION_FP16] = {{5, 10, 0}, 2047, 23},     [PRECISION_FP8] = {{4, 3, 0}, 15, 13},
    [PRECISION_INT8] = {{0, 7, 0}, 127, 30},
};

// The widest integers, since they exercise the most bits, whose sums stay exact out to twelve
// standard deviations: a chance below 1e-30 for each output.
static uint64_t integer_limit(enum precision precision, uint32_t size) {
    const double variance = ldexp(1, formats[precision].exact_sum_bits) / (12 * sqrt(size));
    const double limit = sqrt(3 * variance + 0.25) - 0.5; // of a variance of L (L + 1) / 3
    return min_u64((uint64_t)limit, formats[precision].largest_integer);
}

struct input_set input_set_for(uint64_t seed, uint64_t number, enum precision precision,
                               uint32_t size) {
    const uint64_t key = random_key(seed, number);
    return (struct input_set){
        .number = number,
        .keys = {random_key(key, OPERAND_A), random_key(key, OPERAND_B)},
        .integer_limit = number % 2 == 1 ? integer_limit(precision, size) : 0,
        .size = size,
        .precision = precision,
        .format = formats[precision].format,
    };
}

const char *input_set_kind(const struct input_set *set) {
    return set->integer_limit != 0 ? "integers" : "full-entropy";
}

double input_decode(struct number_format format, uint64_t word) {
    if (format.exponent_bits == 0 || word == 0) {
        return (int8_t)word;
    }
    const uint64_t one = UINT64_C(1) << format.mantissa_bits;
    const uint64_t significand = one | (word >> format.unused_bits & (one - 1));
    const uint64_t head = word >> format.unused_bits >> format.mantissa_bits;
    const int exponents = 1 << format.exponent_bits;
    const int exponent = (int)(head % exponents) - (exponents / 2 - 1);
    const double magnitude = ldexp((double)significand, exponent - (int)format.mantissa_bits);
    return head >= (uint64_t)exponents ? -magnitude : magnitude;
}
