// Norms and ratios that never hide a NaN.
#pragma once

#include "gpubench/precision.h"

#include <float.h>
#include <math.h>

// Unlike fmax, it keeps NaN.
HOST_AND_DEVICE double larger(double so_far, double value) {
    return value > so_far || isnan(value) ? value : so_far;
}

// No difference is small even beside a size of zero.
HOST_AND_DEVICE double relative(double difference, double size) {
    return difference == 0 ? 0 : difference / size;
}

static inline double largest_magnitude(const double *values, uint64_t count) {
    double largest = 0;
    for (uint64_t i = 0; i < count; i++) {
        largest = larger(largest, fabs(values[i]));
    }
    return largest;
}

static inline double unit_roundoff(enum precision precision) {
    return (precision == PRECISION_FP64 ? DBL_EPSILON : FLT_EPSILON) / 2;
}

// An equation's residual over the summed magnitude of its terms. In a sparse system all the terms
// can be zero but for rounding, and the residual is then as large as they are. So they count as no
// less than that rounding (after Arioli, Demmel and Duff).
HOST_AND_DEVICE double componentwise_error(double residual, double terms, double rounding) {
    return relative(fabs(residual), fmax(terms, rounding));
}
