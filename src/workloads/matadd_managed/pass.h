// One pass of one variant, on fresh allocations: from empty memory to a checked C on the host.
#pragma once

#include "core/statistics.h"
#include "gpubench/workload.h"
#include "workloads/matadd_managed/kernel.h"

enum matadd_variant {
    MATADD_MEMSET,
    MATADD_NO_MEMSET,
    MATADD_PREFETCH,
    MATADD_ADVISE,
    MATADD_EXPLICIT,
    MATADD_CPU,
};

enum phase {
    PHASE_INITIALISE,
    PHASE_MEMSET,
    PHASE_PREFETCH,
    PHASE_FIRST_KERNEL,
    PHASE_RESIDENT_KERNEL,
    PHASE_READ_BACK,
    PHASE_COUNT,
};

extern const char *const phase_names[PHASE_COUNT];

// A resident kernel overwrites the first one's answer, so each is timed and checked in a pass of
// its own.
enum pass_purpose { PASS_TIMES_RESIDENT, PASS_TIMES_OTHER_PHASES, PASS_COUNTS_MIGRATIONS };

// The seeded numbers from which the passes of one size copy their A and B.
struct inputs {
    uint64_t width, height;
    float *numbers;
    uint64_t passes; // so far; each starts elsewhere, so that a stale C is a wrong C
};

struct pass_outcome {
    double seconds[PHASE_COUNT]; // 0 for a phase that the pass lacks
    struct summary resident;
    uint64_t mismatches;
};

static inline bool is_managed(int variant) {
    return variant != MATADD_EXPLICIT && variant != MATADD_CPU;
}

struct block_shape block_of(const struct trial *trial);

// Takes `width` and `height`, and fills in the rest.
MUST_CHECK bool inputs_make(struct run *run, struct inputs *inputs);

// Wrong elements become faults of the trial's result.
MUST_CHECK bool pass_run(struct run *run, struct trial *trial, enum pass_purpose purpose,
                         struct inputs *inputs, struct pass_outcome *outcome);
