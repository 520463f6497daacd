// Shuffles, votes, reductions, and the moving of a matrix between lanes.
#include "workloads/coretest/reference/models.h"

static uint32_t shuffle_source(const struct instruction *instruction, uint32_t lane, uint32_t b) {
    uint32_t source = b;
    if (instruction_has(instruction, MOD_bfly)) {
        source = lane ^ b;
    } else if (instruction_has(instruction, MOD_up)) {
        source = lane - b;
    } else if (instruction_has(instruction, MOD_down)) {
        source = lane + b;
    }
    return source < LANES ? source : lane;
}

// The lanes in which the top bits of the operand, from `shift` up, are `wanted`.
static uint32_t lanes_with(const uint64_t *operands, int shift, uint64_t wanted) {
    uint32_t lanes = 0;
    for (uint32_t lane = 0; lane < LANES; lane++) {
        lanes |= (uint32_t)(operands[lane] >> shift == wanted) << lane;
    }
    return lanes;
}

static uint64_t vote(const struct instruction *instruction, uint32_t ballot) {
    if (instruction_has(instruction, MOD_ballot)) {
        return ballot;
    }
    if (instruction_has(instruction, MOD_any)) {
        return ballot != 0;
    }
    return ballot == UINT32_MAX || (ballot == 0 && !instruction_has(instruction, MOD_all));
}

// Lane 4 r + p holds elements 2 p and 2 p + 1 of row r of an 8 by 8 matrix.
static uint64_t transpose(const struct instruction *instruction, const uint64_t *operands,
                          uint32_t lane) {
    const uint32_t column = lane / 4;
    uint64_t pair = 0;
    for (uint32_t i = 0; i < 2; i++) {
        const uint32_t row = lane % 4 * 2 + i;
        pair |= type_element(instruction->source, operands[row * 4 + column / 2], (int)column % 2)
                << (16 * i);
    }
    return pair;
}

static uint64_t reduce(const struct instruction *instruction, const uint64_t *operands) {
    uint64_t total = operands[0];
    for (uint32_t lane = 1; lane < LANES; lane++) {
        total = model_integer(instruction, (struct lane_operands){total, operands[lane], 0}).bits;
    }
    return total;
}

uint64_t model_warp(const struct instruction *instruction, const struct warp_step *at,
                    uint32_t lane, int k) {
    if (instruction->operation == OP_shfl) {
        const uint32_t b = (uint32_t)reference_operands(instruction, at, lane, k).b % LANES;
        return reference_operands(instruction, at, shuffle_source(instruction, lane, b), k).a;
    }
    uint64_t operands[LANES];
    for (uint32_t other = 0; other < LANES; other++) {
        operands[other] = reference_operands(instruction, at, other, k).a;
    }
    if (instruction_has(instruction, MOD_redux)) {
        return reduce(instruction, operands);
    }
    switch (instruction->operation) {
    case OP_vote:
        return vote(instruction, lanes_with(operands, 31, 1));
    case OP_match:
        return lanes_with(operands, 29, operands[lane] >> 29);
    default:
        return transpose(instruction, operands, lane);
    }
}
