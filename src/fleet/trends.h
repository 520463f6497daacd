// What a GPU's runs on many days show. Each day counts once, by its latest run.
#pragma once

#include "fleet/groups.h"

// The medians of a GPU's first days and of its last.
struct speed_trend {
    size_t days; // in each of the two; 0 where there are too few
    struct dated_figure first, last;
    bool never_recovers; // each of the last days is slower than each of the first
};

// Also records the GPU's speed by day in the result's details.
struct speed_trend trend_of_speed(const struct peer_group *group, const struct member *member);

// Records the GPU's error counts by day in the result's details, and warns of those that grow.
void trend_of_errors(const struct peer_group *group, const struct member *member);
