// Holds memory to the rate of its own pins, and products to that of the card's own units and of the
// node's other GPUs of the same model.
#pragma once

#include "gpubench/report.h"

// Sets, in `details`, the least share of its peak that a healthy card reaches, and returns the
// share that leaves no doubt. `kernel_share` is the least that the kernel reaches at the rated
// clock, and `hertz` the clock during the work, or NaN.
double record_normal_peak_share(struct value *details, const struct device *device,
                                double kernel_share, double hertz);

// Whether so little of the GPU's time was ours that another process must be at work on it.
bool is_time_shared(double own_share);

// Adds findings to the results that are too slow.
void judge_speeds(struct report *report);

// Whether the GPU's speed was held to limits. Work that is too small to judge shows nothing, and is
// missed only where the speed is `required`. For EVIDENCE_NOT_SHOWN it sets `why`; free that.
enum evidence speed_evidence(const struct report *report, const struct device *device,
                             bool required, char **why);

// Adds to `not_tested` each speed that was measured on the GPU and could not be judged, and
// what its modes put out of reach.
void list_unjudged_speeds(const struct report *report, const struct device *device,
                          struct value *not_tested);
