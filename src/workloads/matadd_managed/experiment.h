// The order of matadd-managed's passes.
#pragma once

#include "gpubench/scale.h"
#include "labs/exercise.h"

#define MATADD_DEFAULT_SIZE BY_BUILD("4096", "128")

enum { MOST_COUNTED_PASSES = 4 };

struct matadd_settings {
    uint64_t repeats;
};

extern const struct exercise matadd_exercise;

// Turns the bare argument, where there is one, into the job's size.
bool matadd_read_exponent(struct job *job, struct error *error);

// Of one trial: a warm-up, the timed repeats, and those that count migrations.
static inline uint64_t most_passes(uint64_t repeats) {
    return 1 + repeats + MOST_COUNTED_PASSES;
}

static inline uint64_t height_of(struct extent size) {
    return size.y != 0 ? size.y : size.x;
}

// The trials have one size. Their repeats are shuffled, so that a drift in the machine's speed
// falls on all of them alike.
bool experiment_run(struct run *run, struct trial *const *trials, size_t count);
