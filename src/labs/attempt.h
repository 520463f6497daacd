// Runs one trial's kernel on one problem. Every launch has new inputs, and every launch is checked.
#pragma once

#include "core/statistics.h"
#include "labs/buffers.h"
#include "labs/program.h"

struct kernel_attempt {
    struct run *run;
    struct trial *trial;
    struct loaded_kernel *kernel; // NULL for our own kernels
    struct buffers buffers;
    struct launch launch;
    uint64_t launches;
    bool unchecked;       // the last launch has not been inspected yet
    struct damage damage; // of the last that has
    bool right;           // the outcome; if it is false, the trial's result says why
};

// Plans the user's launch and makes it a few times, since a race need not show in the first.
MUST_CHECK bool attempt_check(struct kernel_attempt *attempt);

// For the user's kernel, this comes after attempt_check.
MUST_CHECK bool attempt_time(struct kernel_attempt *attempt, struct summary *seconds);
