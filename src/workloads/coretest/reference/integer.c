// Integer and bit instructions.
#include "workloads/coretest/reference/models.h"

bool comparison_holds(const struct instruction *instruction, int order) {
    const enum modifier below[] = {MOD_lt, MOD_le, MOD_lt, MOD_lt};
    const enum modifier equal[] = {MOD_eq, MOD_le, MOD_ge, MOD_geu};
    const enum modifier above[] = {MOD_gt, MOD_gt, MOD_ge, MOD_geu};
    const enum modifier *holding = order < 0 ? below : order == 0 ? equal : above;
    bool holds = false;
    for (size_t i = 0; i < COUNT_OF(below); i++) {
        holds |= instruction_has(instruction, holding[i]);
    }
    return holds;
}

static uint64_t part(uint64_t word, int bits, int index, bool is_signed) {
    const struct number_type type = {.bits = bits, .is_signed = is_signed};
    return type_extend(type, type_element(type, word, index));
}

// dp4a multiplies four bytes by four; dp2a two halves by the low or the high two bytes.
static uint64_t dot_product(const struct instruction *instruction, struct lane_operands in) {
    const int terms = instruction->operation == OP_dp4a ? 4 : 2;
    const int first = instruction_has(instruction, MOD_hi) ? 2 : 0;
    const bool is_signed = instruction->source.is_signed;
    for (int i = 0; i < terms; i++) {
        in.c += part(in.a, 32 / terms, i, is_signed) * part(in.b, 8, first + i, is_signed);
    }
    return in.c;
}

static uint64_t byte_differences(struct lane_operands in) {
    for (int i = 0; i < 4; i++) {
        const uint64_t a = part(in.a, 8, i, false);
        const uint64_t b = part(in.b, 8, i, false);
        in.c += max_u64(a, b) - min_u64(a, b);
    }
    return in.c;
}

// Each nibble of c picks a byte of b:a, or with its top bit, that byte's sign.
static uint64_t permute(struct lane_operands in) {
    uint64_t result = 0;
    for (int i = 0; i < 4; i++) {
        const uint64_t choice = part(in.c, 4, i, false);
        const uint64_t byte = part(in.b << 32 | in.a, 8, (int)(choice & 7), true);
        result |= ((choice & 8 ? byte >> 8 : byte) & 0xff) << (8 * i);
    }
    return result;
}

static uint64_t reverse(uint64_t word, int bits) {
    uint64_t reversed = 0;
    for (int i = 0; i < bits; i++) {
        reversed = reversed << 1 | (word >> i & 1);
    }
    return reversed;
}

static uint64_t highest_bit(uint64_t word) {
    return word ? 63 - (uint64_t)__builtin_clzll(word) : UINT64_MAX;
}

static uint64_t shift_left(uint64_t word, uint64_t count) {
    return count < 64 ? word << count : 0;
}

static uint64_t shift_right(uint64_t word, uint64_t count) {
    return count < 64 ? word >> count : 0;
}

static uint64_t model_bits(const struct instruction *instruction, struct lane_operands in) {
    const struct number_type type = instruction->source;
    const uint64_t a = type_extend(type, in.a);
    const uint64_t fill = type.is_signed && (int64_t)a < 0 ? UINT64_MAX : 0;
    const uint64_t funnel = instruction_has(instruction, MOD_wrap) ? in.c % 32 : min_u64(in.c, 32);
    switch (instruction->operation) {
    case OP_and:
        return in.a & in.b;
    case OP_or:
        return in.a | in.b;
    case OP_xor:
        return in.a ^ in.b;
    case OP_lop3:
        return (in.a & in.b) | (~in.a & in.c);
    case OP_selp:
        return in.c & type_sign_bit(type) ? in.a : in.b;
    case OP_shl:
        return shift_left(a, in.b);
    case OP_shr:
        return fill ^ shift_right(fill ^ a, in.b);
    case OP_shf:
        return (in.b << 32 | in.a) >> (instruction_has(instruction, MOD_l) ? 32 - funnel : funnel);
    case OP_prmt:
        return permute(in);
    case OP_popc:
        return (uint64_t)__builtin_popcountll(in.a);
    case OP_clz:
        return (uint64_t)type.bits - 1 - highest_bit(in.a);
    case OP_bfind:
        return highest_bit(fill ^ a);
    case OP_brev:
        return reverse(in.a, type.bits);
    case OP_bfe:
        return shift_right(in.a, in.b & 0xff) & low_bits((int)min_u64(in.c & 0xff, 32));
    case OP_bmsk:
        return shift_left(low_bits((int)min_u64(in.b, 32)), in.a);
    case OP_szext:
        return in.b == 0 ? 0 : part(in.a, (int)min_u64(in.b, 32), 0, type.is_signed);
    case OP_dp2a:
    case OP_dp4a:
        return dot_product(instruction, in);
    default:
        return byte_differences(in);
    }
}

static uint64_t product(const struct instruction *instruction, uint64_t a, uint64_t b) {
    const int dropped = instruction_has(instruction, MOD_hi) ? instruction->source.bits : 0;
    return (uint64_t)((uint128)a * b >> dropped);
}

static struct expectation model_division(const struct instruction *instruction, uint64_t a,
                                         uint64_t b) {
    if (b == 0 || (instruction->source.is_signed && b == UINT64_MAX)) {
        return open_if(true, expect_bits(0));
    }
    // Operands of 32 bits, extended to 64, divide rightly as signed numbers.
    return expect_bits((uint64_t)(instruction->operation == OP_div ? (int64_t)a / (int64_t)b
                                                                   : (int64_t)a % (int64_t)b));
}

struct expectation model_integer(const struct instruction *instruction, struct lane_operands in) {
    const struct number_type type = instruction->source;
    const uint64_t a = type_extend(type, in.a);
    const uint64_t b = type_extend(type, in.b);
    const bool less = type.is_signed ? (int64_t)a < (int64_t)b : a < b;
    switch (instruction->operation) {
    case OP_add:
        return expect_bits(a + b);
    case OP_sub:
        return expect_bits(a - b);
    case OP_mul:
        return expect_bits(product(instruction, a, b));
    case OP_mad:
        return expect_bits(product(instruction, a, b) + in.c);
    case OP_div:
    case OP_rem:
        return model_division(instruction, a, b);
    case OP_abs:
        return expect_bits((int64_t)a < 0 ? -a : a);
    case OP_neg:
        return expect_bits(-a);
    case OP_sad:
        return expect_bits(in.c + (less ? b - a : a - b));
    case OP_min:
        return expect_bits(less ? a : b);
    case OP_max:
        return expect_bits(instruction_has(instruction, MOD_relu) && (int64_t)(a & b) < 0 ? 0
                           : less                                                         ? b
                                                                                          : a);
    case OP_setp:
        return expect_bits(comparison_holds(instruction, less ? -1 : a != b));
    case OP_inc:
        return expect_bits(a >= b ? 0 : a + 1);
    case OP_dec:
        return expect_bits(a == 0 || a > b ? b : a - 1);
    case OP_exch:
        return expect_bits(b);
    case OP_cas:
        return expect_bits(a == b ? in.c : a);
    default:
        return expect_bits(model_bits(instruction, in));
    }
}
