// Summaries of repeated measurements that one outlier does not move.
#pragma once

#include "gpubench/base.h"

C_API_BEGIN

struct summary {
    double median;
    double spread; // the interquartile range over the median; NaN for one sample
    double least;
    double most;
    size_t count;
};

// Sorts `samples`. With none, every figure is NaN.
struct summary summarise(double *samples, size_t count);

C_API_END
