// One report made from many runs: each GPU once, with the worst verdict that any run gave it, and
// the findings of them all.
#pragma once

#include "check/findings.h"
#include "fleet/reader.h"
#include "report/index.h"

struct collection {
    struct report *report;
    struct map gpus; // by gpu_key, with no UUID for trouble that is no one GPU's
    char latest[24]; // when the latest run started
};

// `command` is the command line that collects them.
struct collection collection_start(int argc, char *const *command);

// Takes in the run's devices and verdicts, but not its results. Of a GPU that is in several runs,
// the latest one's description is kept.
void collection_add(struct collection *collection, const struct report_index *run,
                    const char *path);

// The verdict so far on a GPU, or with a NULL `uuid` on a node. It is made if there is none.
struct verdict *collection_verdict(struct collection *collection, const char *host,
                                   const char *uuid);

// The verdict so far on a node, or NULL.
const struct verdict *collection_node(const struct collection *collection, const char *host);

// Whether its runs are from more than one day.
bool collection_spans_days(const struct collection *collection);

// Ends the text of each finding that a run gave with the day of that run.
void collection_date_findings(struct collection *collection);

// The GPU that one of its verdicts is on, or NULL.
const struct device *collection_device(const struct collection *collection,
                                       const struct verdict *verdict);

// Gives the verdict a finding that only the collection as a whole shows. Takes over `text`.
struct finding *verdict_add_finding(struct verdict *verdict, enum finding_code code, char *text);

// Judges the findings, sets the report's status and flags, and hands it over. `policy` may be NULL.
struct report *collection_finish(struct collection *collection, const struct saved_reader *reader,
                                 const struct policy *policy);
