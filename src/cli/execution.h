// What a run on one node and a run on a cluster share: the making and the writing of the report.
#pragma once

#include "cli/command.h"
#include "run/outcome.h"

struct execution {
    const struct invocation *invocation;
    const struct plan *plan;
    unsigned must_show;
    const char *const *left_out;
    struct output_settings output;
    struct report *heading; // the fields that are known before the run
    double start;
};

// Empties the outcome of one node into a new report.
struct report *execution_report(const struct execution *execution, struct outcome *outcome);

// Holds one node's report to --require and to what it must show, and settles its verdicts.
void execution_conclude(const struct execution *execution, struct report *report);

// Takes over the report, and returns the exit status.
int execution_write(const struct execution *execution, struct report *report, int signal,
                    struct error *error);
