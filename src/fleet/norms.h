// What like GPUs achieve at like work.
#pragma once

#include "gpubench/base.h"

// All zero is empty. Release `values` with free().
struct samples {
    double *values;
    size_t count;
};

void samples_add(struct samples *samples, double value);

// Speeds are greater when faster, and NaN where no GPU has a figure.
struct norm {
    size_t count;
    double median, slowest, fastest;
    double deviation; // the median distance from `median`, as a share of it
    double fast;      // what the fast members reach: a tenth of the group, and two if it has four
    double spread;    // by how much one GPU's figure moves from run to run
};

// Frees both.
struct norm norm_of(struct samples speeds, struct samples spreads);
