#include "fleet/norms.h"

#include "core/allocate.h"
#include "core/statistics.h"

#include <math.h>
#include <stdlib.h>

void samples_add(struct samples *samples, double value) {
    samples->values = must_resize(samples->values, samples->count + 1, sizeof value);
    samples->values[samples->count++] = value;
}

// With an even count the faster of the middle two is the median, and the smaller the deviation and
// the spread, so that a slow GPU cannot hide by dragging the norm down, even in a pair.
struct norm norm_of(struct samples speeds, struct samples spreads) {
    const size_t count = speeds.count;
    const struct summary summary = summarise(speeds.values, count);
    struct norm norm = {count, NAN, summary.least, summary.most, NAN, NAN, NAN};
    if (count > 0) {
        norm.median = speeds.values[count / 2];
        norm.fast = speeds.values[count - (count < 4 ? 1 : max_u64(2, count / 10))];
        for (size_t i = 0; i < count; i++) {
            speeds.values[i] = fabs(speeds.values[i] / norm.median - 1);
        }
        (void)summarise(speeds.values, count);
        (void)summarise(spreads.values, count);
        norm.deviation = speeds.values[(count - 1) / 2];
        norm.spread = spreads.values[(count - 1) / 2];
    }
    free(speeds.values);
    free(spreads.values);
    return norm;
}
