// The first judge: the vote between all the threads that had the same work in a pass.
#pragma once

#include "workloads/coretest/runner.h"

// A thread that lost a vote, and one that won it.
struct dispute {
    struct thread_set suspect, witness;
    uint64_t wrong_digest, right_digest;
    bool certain; // the vote had one winner
    bool moved;   // the suspect did not stay in one place
};

enum { DISPUTES_KEPT = 2 }; // each of another SM

struct slice_vote {
    uint64_t winners[LANES];
    uint64_t losers;
    struct dispute disputes[DISPUTES_KEPT];
    int dispute_count;
};

// Counts one slice of the last pass. With `lanes_alike` all lanes are in one vote; otherwise each
// lane has its own. It marks the SMs that lost in `wrong`.
struct slice_vote count_votes(const struct runner *runner, uint32_t slice, bool lanes_alike,
                              bool wrong[SM_ID_LIMIT]);
