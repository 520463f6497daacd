#include "workloads/coretest/reference/warp_step.h"

uint64_t warp_step_word(const struct warp_step *at, uint32_t lane, enum side side, int i) {
    if (!at->table) {
        const uint32_t a = sweep_a(at->first_tile + at->step * LANES + lane, (uint32_t)i);
        return side == SIDE_A ? a : side == SIDE_B ? (uint64_t)i : 0;
    }
    const uint32_t place =
        tile_word_place(tile_at_step(at->step, lane), side * TILE_SIDE + (uint32_t)i, at->wide);
    return at->wide ? ((const uint64_t *)at->table)[place] : ((const uint32_t *)at->table)[place];
}

struct lane_operands reference_operands(const struct instruction *instruction,
                                        const struct warp_step *at, uint32_t lane, int k) {
    const struct lane_operands in = {warp_step_word(at, lane, SIDE_A, A_OF(k)),
                                     warp_step_word(at, lane, SIDE_B, B_OF(k)),
                                     warp_step_word(at, lane, SIDE_C, C_OF(k))};
    if (instruction->form.operands == 1) {
        return (struct lane_operands){.a = in.a ^ in.b};
    }
    if (instruction->operation == OP_cas) {
        return (struct lane_operands){in.a, in.c & 1 ? in.a : in.c, in.b};
    }
    return in;
}
