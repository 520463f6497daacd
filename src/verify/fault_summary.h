// The wrong words of one result, summed over its sweeps.
#pragma once

#include "gpubench/result.h"
#include "verify/fault_log.h"

// Starts as all zero. `total.first` holds `kept` faults, each at another offset.
struct fault_summary {
    struct fault_log total;
    size_t kept;
};

// The entries of `log->first` that are filled.
size_t faults_logged(const struct fault_log *log);
void faults_sort(struct fault_log *log); // by offset

// Adds a log whose second reads are made. The result fails at once, and gets the new faults.
void fault_summary_add(struct fault_summary *faults, struct fault_log *log, struct result *result);

// Sets `mismatches` and, where there are any, `details.fault_summary` and the verdict.
void fault_summary_report(const struct fault_summary *faults, struct result *result);

// Says the same in a note, once the last log is in.
void fault_summary_describe(const struct fault_summary *faults, struct result *result);
