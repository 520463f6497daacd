#include "fleet/norms.h"

#include "core/statistics.h"

#include <math.h>

// With an even count the faster of the middle two is the median, and the smaller the deviation and
// the spread, so that a slow GPU cannot hide by dragging the norm down, even in a pair.
struct norm norm_of(double *speeds, double *spreads, size_t count) {
    const struct summary summary = summarise(speeds, count);
    struct norm norm = {count, NAN, summary.least, summary.most, NAN, NAN, NAN};
    if (count == 0) {
        return norm;
    }
    norm.median = speeds[count / 2];
    norm.fast = speeds[count - (count < 4 ? 1 : max_u64(2, count / 10))];
    for (size_t i = 0; i < count; i++) {
        speeds[i] = fabs(speeds[i] / norm.median - 1);
    }
    (void)summarise(speeds, count);
    (void)summarise(spreads, count);
    norm.deviation = speeds[(count - 1) / 2];
    norm.spread = spreads[(count - 1) / 2];
    return norm;
}
