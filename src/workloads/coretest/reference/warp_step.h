// The operands that a warp has at one step, as the host finds them.
#pragma once

#include "workloads/coretest/instruction.h"
#include "workloads/coretest/tile.h"

C_API_BEGIN

// Where a warp's operands come from at one step: a table in host memory, or with none, a sweep.
struct warp_step {
    const void *table;
    bool wide;
    uint32_t first_tile;
    uint32_t step;
};

struct lane_operands {
    uint64_t a, b, c;
};

// Word i of one side of the tile that a lane has.
uint64_t warp_step_word(const struct warp_step *at, uint32_t lane, enum side side, int i);

// What the instruction is given for result k of that lane. It has no meaning for a matrix product.
struct lane_operands reference_operands(const struct instruction *instruction,
                                        const struct warp_step *at, uint32_t lane, int k);

C_API_END
