// Whether a lone GPU is as fast as it should be, from cycles counted inside a kernel. An SM is
// held to its neighbours and the clock to the card's own rating, so no table of models is needed.
#pragma once

#include "gpubench/device.h"
#include "gpubench/result.h"

struct sm_speed {
    uint32_t sm;
    double fmas_per_cycle; // 0 where the SM was not timed
    double hertz;
};

struct sm_speed_summary {
    double fmas_per_cycle, hertz; // medians
    double slowest_ratio;         // of FMAs a second, to the median
    uint32_t slowest_sm;
};

struct sm_speed_summary sm_speeds_summarise(const struct sm_speed *speeds, size_t count);

// Whether there may be a finding, so that it is worth measuring again first.
bool sm_speeds_in_doubt(const struct device *device, const struct sm_speed_summary *summary);

// `shared_with` is who else is at work on the GPU, or NULL.
void sm_speeds_judge(struct result *result, const struct device *device,
                     const struct sm_speed_summary *summary, const char *shared_with);
