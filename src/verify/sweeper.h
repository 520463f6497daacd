// Passes over all the claimed memory, timed and checked. scrub and memtest are made of these.
#pragma once

#include "gpu/timing.h"
#include "verify/claim.h"
#include "verify/fault_summary.h"

struct traffic {
    double bytes; // read plus written
    double seconds;
};

// What the sweeps of one trial have done and found. Starts as all zero but for `trial`.
struct sweep_tally {
    struct trial *trial;
    struct traffic writing, checking, both;
    struct fault_summary faults;
    bool injected;
};

struct sweeper_counters;

struct sweeper {
    struct run *run;
    struct sweep_tally *tally; // where the next sweeps are counted; the caller sets it
    bool stops_on_fault;       // no sweep starts once the tally has a fault
    struct claim claim;
    struct sweeper_counters *counters; // on the device
    struct stopwatch watch;
    bool was_descending;
};

// Loads the kernels, which takes memory too, and then claims the trial's size.
MUST_CHECK bool sweeper_open(struct sweeper *sweeper, struct run *run, const struct trial *trial);

// A tally's first check is preceded by --inject-fault. Wrong words go to the tally's result.
MUST_CHECK bool sweep_run(struct sweeper *sweeper, struct sweep sweep);
MUST_CHECK bool sweep_fill(struct sweeper *sweeper, struct pattern pattern);
MUST_CHECK bool sweep_check(struct sweeper *sweeper, struct pattern pattern);

// Exchanges the halves of every piece.
MUST_CHECK bool sweep_swap(struct sweeper *sweeper);

MUST_CHECK bool sweep_count_nonzero(struct sweeper *sweeper, uint64_t *bytes);

// Pushes what was last touched out of the L2 cache, by reading from the middle of the claim.
MUST_CHECK bool sweeper_evict(struct sweeper *sweeper);

bool sweeper_has_stopped(const struct sweeper *sweeper);

// NaN where nothing was moved.
double traffic_rate(struct traffic traffic);
