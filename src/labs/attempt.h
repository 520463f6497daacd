// Runs one trial's kernel on one problem, and judges what it leaves.
#pragma once

#include "core/statistics.h"
#include "labs/buffers.h"
#include "labs/program.h"

struct kernel_attempt {
    struct run *run;
    struct trial *trial;
    const struct loaded_kernel *kernel; // NULL for our own kernels
    const struct buffers *buffers;
    struct launch launch;
    bool right; // the outcome; if it is false, the trial's result says why
};

// Launches the kernel a few times, since a race need not show in the first.
MUST_CHECK bool attempt_check(struct kernel_attempt *attempt);

// After attempt_check. The last timed launch is checked too.
MUST_CHECK bool attempt_time(struct kernel_attempt *attempt, struct summary *seconds);
