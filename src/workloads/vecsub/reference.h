// vecsub's inputs and its right answer. Both follow from the seed, so the host need keep neither.
#pragma once

#include "gpubench/workload.h"

enum vecsub_input { INPUT_A, INPUT_B };

// Each is false only when the run must stop.
MUST_CHECK bool make_input(struct run *run, enum vecsub_input input, float *vector,
                           uint64_t length);

// Judges the result by whether `c` is a - b in every bit.
MUST_CHECK bool compare_with_cpu(struct run *run, const float *c, uint64_t length,
                                 struct result *result);
