// What every table of results needs, whatever format it is drawn in.
#pragma once

#include "gpubench/report.h"
#include "gpubench/workload.h"

// Results that follow one another and have the same GPU and workload.
struct result_group {
    const struct result *first;
    const struct result *end; // the result after the last, or NULL
    size_t count;
};

// for (struct result_group g = group_from(results->first); g.first; g = group_from(g.end))
struct result_group group_from(const struct result *first);

#define GROUP_EACH(item, group)                                                                    \
    for (const struct result *(item) = (group).first; (item) != (group).end; (item) = (item)->next)

// From its definition, else from its name. `result` may be NULL.
enum unit unit_of(const struct result *result, const char *name);

bool param_varies(struct result_group group, const char *name);

// How many times as fast as the result the fastest of the group is at the same size and precision,
// by the headline metric: 1 for the fastest itself, NaN where there is nothing to compare.
double slowdown_in_group(struct result_group group, const struct result *result);

// Release what these return with free().
char *value_to_text(const struct value *value, enum unit unit); // one line; "-" for null
char *param_to_text(const struct result *result, const struct value *param);
char *result_label(struct result_group group, const struct result *result); // "tuned size=1024"
char *device_label(const struct device *device); // "GPU 0", or "node7 GPU 0" among several hosts
