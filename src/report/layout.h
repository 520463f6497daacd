// What every table of results needs, whatever format it is drawn in.
#pragma once

#include "gpubench/metric.h"
#include "gpubench/value.h"

// Results that follow one another and have the same GPU and workload.
struct result_group {
    const struct value *first;
    const struct value *end; // the result after the last, or NULL
    size_t count;
};

// for (struct result_group g = group_from(results->first); g.first; g = group_from(g.end))
struct result_group group_from(const struct value *first);

#define GROUP_EACH(result, group)                                                                  \
    for (const struct value *result = (group).first; (result) != (group).end;                      \
         (result) = (result)->next)

// The definitions of the result's workload; an empty table for one that this release lacks.
const struct metric *metrics_of(const struct value *result);

// From its definition, else from its name.
enum unit unit_of(const struct value *result, const char *name);

bool param_varies(struct result_group group, const char *name);

// How many times as fast as the result the fastest of the group is at the same size and precision,
// by the headline metric: 1 for the fastest itself, NaN where there is nothing to compare.
double slowdown_in_group(struct result_group group, const struct value *result);

// Release what these return with free().
char *value_to_text(const struct value *value, enum unit unit); // one line; "-" for null
char *param_to_text(const struct value *result, const struct value *param);
char *result_label(struct result_group group, const struct value *result); // "tuned size=1024"
char *device_label(const struct value *device); // "GPU 0", or "node7 GPU 0" among several hosts
