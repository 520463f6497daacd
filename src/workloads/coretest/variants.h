// One round of each kind of variant. `key` chooses the round's operands.
#pragma once

#include "gpubench/workload.h"
#include "workloads/coretest/summary.h"

// The first variants are the families of instructions, under the same numbers.
enum { VARIANT_MIXED = FAMILY_COUNT, VARIANT_MEMORY, VARIANT_SWEEP, VARIANT_SPEED };

struct coretest_settings {
    uint64_t rounds;
    struct text_list instructions; // patterns; with none, every instruction is tested
};

struct round {
    struct run *run;
    struct runner *runner;
    struct unit_summary *summary;
    uint64_t number, key;
    int injected_sm; // or UNKNOWN
};

MUST_CHECK bool test_instructions(const struct round *round, int variant);
MUST_CHECK bool test_memories(const struct round *round);
MUST_CHECK bool test_speed(const struct round *round);
