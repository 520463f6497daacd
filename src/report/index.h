// A report seen GPU by GPU. Making one takes time in proportion to the report, and each look-up
// takes constant time, so it serves for a fleet too.
#pragma once

#include "core/gpu_key.h"
#include "core/map.h"
#include "gpubench/report.h"

struct report_index {
    const struct report *report;
    struct map gpus;
    const struct group **groups; // a comparison's, by number
    // Copies of the report's verdicts, then one with no `device` if the run has findings of its
    // own.
    LIST_OF(verdict) verdicts;
    // Trouble and findings that no result shows, as results of no workload.
    LIST_OF(result) unexplained;
};

struct report_index index_open(const struct report *report);
void index_close(struct report_index *index);

// Where a result or a verdict comes from.
struct origin {
    const char *device, *host, *file;
};

#define ORIGIN_OF(record) ((struct origin){(record)->device, (record)->host, (record)->file})

const struct device *index_device(const struct report_index *index,
                                  struct origin origin);                               // or NULL
const char *index_device_name(const struct report_index *index, struct origin origin); // or NULL
const char *index_host(const struct report_index *index, struct origin origin);        // or NULL

const struct verdict *index_verdict(const struct report_index *index,
                                    struct origin origin); // or NULL

// In a comparison, the group that the result is in; otherwise NULL.
const struct group *index_group(const struct report_index *index, const struct result *result);

// "GPU 0", or "node7 GPU 0" where the report spans several runs. Release it with free().
char *index_gpu_label(const struct report_index *index, struct origin origin);

// When the result's run started, or with NULL the report's; "" where unknown.
const char *index_started(const struct report_index *index, const struct result *result);
