// Runs a plan with one worker process for each GPU. It never calls CUDA or NVML, which can block
// for ever on a sick card, so it returns by the plan's timeout whatever the GPUs do.
#pragma once

#include "run/outcome.h"

#include <poll.h>

struct supervisor;

// What supervise does, in steps, for a caller with more to wait for. A step waits for `other` too,
// and is false once every worker has ended.
struct supervisor *supervisor_start(const struct plan *plan, struct outcome *outcome);
bool supervisor_step(struct supervisor *supervisor, struct pollfd other, int milliseconds);
void supervisor_finish(struct supervisor *supervisor);

// During a long run it calls `show_so_far`, which must not block, at intervals. Release `outcome`
// with outcome_free.
void supervise(const struct plan *plan, struct outcome *outcome,
               void (*show_so_far)(const struct outcome *, void *context), void *context);
