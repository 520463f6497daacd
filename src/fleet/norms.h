// What like GPUs achieve at like work.
#pragma once

#include "gpubench/base.h"

// Speeds are greater when faster, and NaN where no GPU has a figure.
struct norm {
    size_t count;
    double median, slowest, fastest;
    double deviation; // the median distance from `median`, as a share of it
    double fast;      // what the fast members reach: a tenth of the group, and two if it has four
    double spread;    // by how much one GPU's figure moves from run to run
};

// Reorders both arrays.
struct norm norm_of(double *speeds, double *spreads, size_t count);
