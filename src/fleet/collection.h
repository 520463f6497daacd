// One report made from many runs: each GPU once, with the worst verdict that any run gave it, and
// the findings of them all.
#pragma once

#include "check/findings.h"
#include "fleet/dates.h"
#include "report/index.h"

struct collection {
    struct report *report;
    struct map gpus; // by gpu_key, with no UUID for trouble that is no one GPU's
    time_t latest;   // when the latest run started
    bool spans_days;
};

// A saved report, while it is taken in.
struct saved_run {
    struct report_index index;
    const char *path;
    time_t started;
    struct collection *collection; // NULL for a run of the baseline
};

// `command` is the command line that collects them.
struct collection collection_start(int argc, char *const *command);

// Takes in the run's devices and verdicts, but not its results. Of a GPU that is in several runs,
// the latest one's description is kept.
void collection_add(const struct saved_run *run);

// The verdict so far on a GPU, or with a NULL `uuid` on a node. It is made if there is none.
struct verdict *collection_verdict(struct collection *collection, const char *host,
                                   const char *uuid);

// The collection's verdict on one of the run's GPUs; NULL in the baseline.
struct verdict *run_verdict(const struct saved_run *run, const struct device *device);

time_t result_time(const struct saved_run *run, const struct result *result);

// Whether the node's own verdict has such a finding so far.
bool collection_node_has(const struct collection *collection, const char *host,
                         enum finding_code code);

// Where the runs are from several days, ends the text of each finding so far with its days.
void collection_date_findings(struct collection *collection);

// Gives the verdict a finding that only the collection as a whole shows.
struct finding *verdict_add_finding(struct verdict *verdict, enum finding_code code,
                                    const char *format, ...) PRINTF_LIKE(3);

// Judges the findings, sets the report's status, and hands it over. `policy` may be NULL.
struct report *collection_finish(struct collection *collection, const struct policy *policy);
