// How much a healthy GPU's speed moves from one run to the next.
#pragma once

#include "gpubench/result.h"

// A group whose spread is this or more shows only a gross loss of speed.
#define UNSTEADY_SPREAD 0.25

// As a share of the result's figure for `headline`, which must be above zero.
double run_to_run_spread(const struct result *result, const struct metric *headline);

// The spread of a figure that waits for the host, where its own repeats lie so far apart that the
// host must have held some of them up. Otherwise 0.
double held_up_by_host(const struct result *result, const struct metric *headline);
