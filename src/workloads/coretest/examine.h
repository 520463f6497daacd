// One task from start to end: run it, hold the vote, check the winner, and replay what was wrong.
#pragma once

#include "workloads/coretest/summary.h"

// Results of a vote's winner that the host has fetched, but not yet checked.
struct watched_sample {
    const struct instruction *instruction; // NULL when there is none
    struct watch watch;
    uint32_t steps; // that were stored
    struct warp_step at;
};

struct examiner {
    struct runner *runner;
    struct unit_summary *summary;
    int injected_sm; // in which the next task gets one wrong result, or UNKNOWN
    struct watched_sample sample;
};

// The host checks one task's sample while the GPU runs the next, so examine_sample must follow the
// last task.
MUST_CHECK bool examine(struct examiner *examiner, const struct task *task);
void examine_sample(struct examiner *examiner);
