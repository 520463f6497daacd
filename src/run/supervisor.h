// Runs a plan with one worker process for each GPU. It never calls CUDA or NVML, which can block
// for ever on a sick card, so it returns by the plan's timeout whatever the GPUs do.
#pragma once

#include "run/outcome.h"

// Release `outcome` with outcome_free.
void supervise(const struct plan *plan, struct outcome *outcome);
