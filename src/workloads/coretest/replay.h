// After a lost vote: runs the pass again, to see the wrong result itself and whether it repeats.
#pragma once

#include "workloads/coretest/slice_vote.h"
#include "workloads/coretest/summary.h"

// The task must be the one that the runner has prepared.
MUST_CHECK bool replay(struct runner *runner, const struct task *task,
                       const struct dispute *dispute, struct fault *fault);

// Fills in a fault's operands and results.
void fault_set_values(struct fault *fault, const struct instruction *instruction,
                      const struct warp_step *at, uint32_t lane, int k, uint64_t expected,
                      uint64_t actual);
