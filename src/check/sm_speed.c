#include "check/sm_speed.h"

#include "check/findings.h"
#include "check/modes.h"
#include "core/allocate.h"
#include "core/statistics.h"
#include "core/units.h"
#include "sensors/sensors.h"

#include <math.h>
#include <stdlib.h>

// Healthy SMs take the same cycles, and their clocks differ by a few percent between GPCs.
static const double LEAST_SHARE_OF_MEDIAN_SM = 0.85;
static const double NORMAL_SHARE_OF_RATED_CLOCK = 0.7;
static const double LEAST_SHARE_OF_RATED_CLOCK = 0.5;
// A card with little power, such as a T4, falls to a third of its top clock under its power cap.
static const double LEAST_SHARE_UNDER_POWER_CAP = 0.25;

struct sm_speed_summary sm_speeds_summarise(const struct sm_speed *speeds, size_t count) {
    double *per_cycle = must_allocate(3 * count, sizeof *per_cycle);
    double *hertz = per_cycle + count;
    double *per_second = hertz + count;
    double least = INFINITY;
    uint32_t slowest = 0;
    size_t timed = 0;
    for (const struct sm_speed *speed = speeds; speed < speeds + count; speed++) {
        const double rate = speed->fmas_per_cycle * speed->hertz;
        if (rate > 0) {
            per_cycle[timed] = speed->fmas_per_cycle;
            hertz[timed] = speed->hertz;
            per_second[timed++] = rate;
            slowest = rate < least ? speed->sm : slowest;
            least = fmin(least, rate);
        }
    }
    const struct sm_speed_summary summary = {summarise(per_cycle, timed).median,
                                             summarise(hertz, timed).median,
                                             least / summarise(per_second, timed).median, slowest};
    free(per_cycle);
    return summary;
}

bool sm_speeds_in_doubt(const struct device *device, const struct sm_speed_summary *summary) {
    return summary->slowest_ratio < LEAST_SHARE_OF_MEDIAN_SM ||
           summary->hertz < NORMAL_SHARE_OF_RATED_CLOCK * device->sm_clock_hertz;
}

// Where NVML cannot say, the cap is given the benefit of the doubt.
static bool may_be_power_capped(const struct device *device) {
    const double slowdowns = sensor_read(device, SENSOR_SLOWDOWNS).value;
    return isnan(slowdowns) || ((unsigned)slowdowns & SLOWDOWN_POWER_CAP) != 0;
}

void sm_speeds_judge(struct result *result, const struct device *device,
                     const struct sm_speed_summary *summary, const char *shared_with) {
    text_assign(&result->shared_with, shared_with);
    if (!sm_speeds_in_doubt(device, summary)) {
        return;
    }
    const char *unfair = shared_with ? "another process is using the GPU"
                                     : why_speed_is_unjudged(device, SPEED_OF_SMS);
    if (unfair) {
        result_note(result, "The speed of the SMs is low or uneven, but it was not judged: %s.",
                    unfair);
        return;
    }
    if (summary->slowest_ratio < LEAST_SHARE_OF_MEDIAN_SM) {
        result_finding(result, FINDING_SM_SLOW, "SM %u runs at %.0f%% of the speed of the others",
                       summary->slowest_sm, 100 * summary->slowest_ratio);
    }
    const bool capped = may_be_power_capped(device);
    const double share = summary->hertz / device->sm_clock_hertz;
    const bool low = share < (capped ? LEAST_SHARE_UNDER_POWER_CAP : LEAST_SHARE_OF_RATED_CLOCK);
    if (low || (!capped && share < NORMAL_SHARE_OF_RATED_CLOCK)) {
        result_finding(result, low ? FINDING_CLOCK_LOW : FINDING_CLOCK_BELOW_NORMAL,
                       "the SMs run at %s under load, of a rated %s",
                       quantity(summary->hertz, UNIT_HERTZ).text,
                       quantity(device->sm_clock_hertz, UNIT_HERTZ).text);
    }
}
