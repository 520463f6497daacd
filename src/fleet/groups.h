// What `compare` keeps of the runs that it reads: for each group of like work on like cards, each
// GPU's worst status, its latest speed, and a few numbers a run for its trend.
#pragma once

#include "fleet/collection.h"
#include "fleet/norms.h"

struct dated_figure {
    double figure;  // of the group's headline metric, or an error count; 0 where there is none
    double spread;  // from run to run
    double held_up; // as from held_up_by_host
    time_t started;
};

struct history {
    struct dated_figure *points; // in the order in which they were read
    size_t count;
};

struct member {
    // In the collection, and with its worst status. Both are NULL in the baseline.
    struct verdict *verdict;
    struct result *result;
    struct dated_figure measured;
    time_t last_run;
    // A file in which it passed with no speed, and whether this work is sure to have one.
    char *speedless_file;
    bool speed_is_due;
};

struct peer_group {
    struct group *work; // workload, variant, params and card
    const struct metric *definitions;
    const struct metric *headline; // NULL where speed is not compared
    bool counts_errors;            // its workload reads the card's own records
    struct map members, baseline;  // by gpu_key
    struct map baseline_by_uuid;   // the latest of those, since a container's host name changes
    struct map histories;          // by UUID and metric, since a card may move to another node
    // Its variant is one way to do the work, and not a test of its own.
    bool is_interchangeable;

    // From groups_finish on.
    struct norm norm, baseline_norm;
    const struct peer_group *next_variant; // a ring of the groups that differ in nothing else
};

// `groups` is a map of struct peer_group.
void groups_add(struct map *groups, const struct saved_run *run);
void groups_finish(struct map *groups); // once all runs are in
void groups_free(struct map *groups);

// The group in which the baseline has this GPU's work: its own, or that of a variant which the GPU
// no longer ran.
const struct peer_group *group_in_baseline(const struct peer_group *group,
                                           const struct verdict *verdict);

// The fastest variant that other GPUs ran in the place of this GPU's, or else its own group.
const struct peer_group *group_run_instead(const struct peer_group *group,
                                           const struct verdict *verdict);

// The same GPU in the baseline, or NULL.
const struct member *group_baseline_of(const struct peer_group *group,
                                       const struct verdict *verdict);

// NULL where the GPU has no figure of that metric.
struct history *group_history(const struct peer_group *group, const char *uuid,
                              const struct metric *metric);

// A figure of the group's headline as a number that is greater when faster. It is its own inverse.
double group_speed(const struct peer_group *group, double figure);
