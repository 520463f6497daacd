// Sets each GPU's speed against that of like GPUs, the baseline, and its own first days.
#pragma once

#include "fleet/groups.h"

struct speed_judge {
    struct collection *collection;
    const struct policy *policy;
    double tolerance;
    bool tolerance_was_asked; // by the user, who is then told where more had to be allowed
    bool has_baseline;
    struct map shortfalls; // of each kind on each GPU
    // Results whose speed was judged against anything, and results that the baseline has a speed
    // for.
    size_t judged, in_baseline;
    size_t unsteady;     // results that had something to be set against, but move too much
    double most_allowed; // for chance, in any steady result
};

// Adds the group's summary, and moves each of its GPUs' results, to the collection's report.
void speeds_judge_group(struct speed_judge *judge, struct peer_group *group);

// Completes the groups' summaries, once the shortfalls have been judged.
void speeds_count_not_passed(struct report *report);
