// The rules for the RDMA ports that serve a GPU.
#pragma once

#include "gpubench/result.h"
#include "sensors/nics.h"

// Judges their state and rate, and what has got worse between the two readings. It lists the ports
// in the result's `details.nics`.
void judge_nics(const struct gpu_nics *before, const struct gpu_nics *after, struct result *result);
