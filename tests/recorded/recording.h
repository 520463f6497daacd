// Which of an instruction's results are recorded, for the recorder and its test alike. The operands
// are not stored: both make them from the same key.
#pragma once

#include "core/random.h"
#include "workloads/coretest/reference/warp_step.h"

// Two groups of tiles, since the first of a matrix product holds only small whole numbers.
enum { RECORDED_STEPS = 2 * LANES, RECORDED_RESULTS = 128 };

static inline uint64_t recording_key(const struct instruction *instruction) {
    uint64_t key = 0;
    for (const char *letter = instruction->name; *letter; letter++) {
        key = random_key(key, (uint64_t)*letter);
    }
    return key;
}

// The threads that store their results, and at which steps.
static inline uint32_t recorded_lanes(const struct instruction *instruction) {
    return instruction_is_collective(instruction) ? LANES : 1;
}

struct recorded_place {
    uint32_t index; // among the stored results: by lane, then step, then k
    uint32_t lane, step;
    int k;
};

// A prime stride meets every lane, stored step and k.
static inline struct recorded_place recorded_place(const struct instruction *instruction, int n) {
    const uint32_t stride = recorded_lanes(instruction);
    const uint32_t steps = RECORDED_STEPS / stride;
    const uint32_t index = (uint32_t)n * 71 % (RECORDED_STEPS * TILE_RESULTS);
    return (struct recorded_place){index, index / TILE_RESULTS / steps,
                                   index / TILE_RESULTS % steps * stride,
                                   (int)(index % TILE_RESULTS)};
}

static inline uint32_t operands_digest(const struct warp_step *at) {
    uint64_t digest = 0;
    for (uint32_t i = 0; i < RECORDED_STEPS * TILE_WORDS; i++) {
        digest = random_key(digest, at->wide ? ((const uint64_t *)at->table)[i]
                                             : ((const uint32_t *)at->table)[i]);
    }
    return (uint32_t)digest;
}
