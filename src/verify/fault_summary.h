// The wrong words of one result, summed over its sweeps.
#pragma once

#include "gpubench/workload.h"
#include "verify/fault_log.h"

// Starts as all zero. `total.first` holds `kept` faults, each at another offset.
struct fault_summary {
    struct fault_log total;
    size_t kept;
};

// The entries of `log->first` that are filled.
size_t faults_logged(const struct fault_log *log);
void faults_sort(struct fault_log *log); // by offset

// Its offset, and the words expected and actual.
struct value *word_fault_record(const struct word_fault *fault);

// Adds a log whose second reads are made. At the first fault the trial fails, and is published.
void fault_summary_add(struct fault_summary *faults, struct fault_log *log, struct run *run,
                       struct trial *trial);

// Sets `mismatches` and notes where they lie, once the last log is in.
void fault_summary_finish(const struct fault_summary *faults, struct result *result);
