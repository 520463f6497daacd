// The wrong words of one result, summed over its sweeps.
#pragma once

#include "gpubench/result.h"
#include "workloads/memory/fault_log.h"

// Starts as all zero. `total.first` holds `kept` faults, each at another offset.
struct findings {
    struct fault_log total;
    size_t kept;
};

// The entries of `log->first` that are filled.
size_t faults_logged(const struct fault_log *log);

// Adds a log whose second reads are made. The result fails at once, and gets the new faults.
void findings_add(struct findings *findings, struct fault_log *log, struct result *result);

// Sets `mismatches` and, where there are any, `details.fault_summary` and the verdict.
void findings_report(const struct findings *findings, struct result *result);

// Says the same in a note, once the last log is in.
void findings_describe(const struct findings *findings, struct result *result);
