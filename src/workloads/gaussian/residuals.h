// The host's check of answers to a file's equilibrated system, in which the GPU has no say.
#pragma once

#include "workloads/gaussian/system.h"

// Each is the worst among the right-hand sides, and NaN where a y is not finite.
struct file_residuals {
    double normwise;      // |A y - b| / (|A| |y| + |b|)
    double componentwise; // the same, row by row
    double unscaled;      // normwise, in the system as the user gave it
};

// `y` holds the answers to the first `count` of system->scaled_b.
MUST_CHECK bool file_residuals_measure(struct run *run, const struct system *system, uint64_t count,
                                       const double *y, struct file_residuals *residuals);
