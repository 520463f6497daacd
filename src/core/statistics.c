#include "core/statistics.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static double quantile(const double *sorted, size_t count, double share) {
    double place = share * (double)(count - 1);
    size_t below = (size_t)place;
    size_t above = min_u64(below + 1, count - 1);
    return sorted[below] + (place - (double)below) * (sorted[above] - sorted[below]);
}

struct summary summarise(double *samples, size_t count) {
    if (count == 0) {
        return (struct summary){NAN, NAN, NAN, NAN, 0};
    }
    qsort(samples, count, sizeof *samples, ascending);
    double median = quantile(samples, count, 0.5);
    double range = quantile(samples, count, 0.75) - quantile(samples, count, 0.25);
    return (struct summary){median, count > 1 ? range / median : NAN, samples[0],
                            samples[count - 1], count};
}
