// What one variant has found so far, and how that goes into its result.
#pragma once

#include "gpubench/workload.h"
#include "workloads/coretest/runner.h"

enum { UNKNOWN = -1, ALL_SCHEDULERS = (1 << SCHEDULERS) - 1 };

// Where in an SM --inject-fault strikes.
enum { INJECTED_SCHEDULER = 2, INJECTED_LANE = 5 };

enum repetition {
    REPEATS_UNTRIED,
    REPEATS_EXACTLY,
    REPEATS_DIFFERENTLY, // a replay was wrong too, but not in the same way
    REPEATS_NEVER,
};

struct fault {
    const char *instruction; // or the name of a memory
    int sm, scheduler, lane; // each may be UNKNOWN
    enum repetition repetition;
    bool against_reference; // the SMs agree, and the host does not
    bool has_values;        // the wrong result itself was seen, not only a wrong digest
    int operand_count, operand_bits[TILE_OPERANDS], result_bits;
    uint64_t operands[TILE_OPERANDS], expected, actual;
};

// Starts as all zero but for `run` and `trial`.
struct unit_summary {
    struct run *run;
    struct trial *trial;
    uint64_t results_verified, results_recomputed, mismatches, rounds;
    double seconds;
    uint8_t missed[SM_ID_LIMIT]; // by SM: a bit for each scheduler that some test did not reach
    bool wrong[SM_ID_LIMIT];
    uint8_t faults_of_row[INSTRUCTION_LIMIT];
    bool has_reason;
    char *vague_reason; // a fault without values, kept back in case a better one is found
};

// The first fault that fails the trial is published.
void unit_summary_add_fault(struct unit_summary *summary, const struct fault *found);

// Writes the metrics, and any trouble so far, into the result. It is called after every round.
void unit_summary_write(struct unit_summary *summary, const struct runner *runner);

// Passes the result, unless there was trouble or nothing was verified.
void unit_summary_finish(struct unit_summary *summary);
