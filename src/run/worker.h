// The process that runs a plan on one GPU.
#pragma once

#include "gpu/watch.h"
#include "run/plan.h"

// In memory shared with the supervisor, which only reads it, but for `watch.stop`.
struct worker_state {
    struct gpu_watch watch;
    _Atomic double progress; // through the whole plan, from 0 to 1
    atomic_bool out_of_memory;
    char phase[128];
};

// The first worker finds the GPUs, tells the supervisor, and takes the first for itself, so that
// the driver is started only once where there is one GPU.
enum { FIND_THE_GPUS = -1 };

void worker_main(const struct plan *plan, int index, int pipe, struct worker_state *state);

// The status that an error gives a result, where it is no skip.
enum status status_for_error(enum error_kind kind);
