// What came back from the workers, and the report that is made of it.
#pragma once

#include "gpubench/report.h"
#include "run/plan.h"
#include "sensors/readings.h"

#define STILL_RUNNING "the run had not ended when this was written"

struct slot {
    struct result *result; // NULL until the worker sends one
    bool final;
    LIST_OF(result) extras;
};

struct gpu_outcome {
    int index;               // negative where no GPU was found
    struct device *device;   // NULL until the worker sends it
    struct verdict *verdict; // what belongs to no result; NULL until the worker sends one
    struct slot *slots;      // one for each trial of the plan
    struct error trouble;    // why the worker ended early; the first cause is kept
};

struct outcome {
    struct gpu_outcome gpus[MAX_GPUS];
    size_t gpu_count;
    int visible_gpus;
    struct lost_gpus lost_gpus;
    bool output_lost; // standard output did not take all that a worker wrote to it
    int signal;       // that stopped the run, or 0
};

void outcome_free(struct outcome *outcome, const struct plan *plan);

// A copy of a run that is under way, in which every unfinished GPU has that as its trouble.
void outcome_so_far(const struct outcome *outcome, const struct plan *plan, struct outcome *copy);

// The report's fields that are known before the run.
struct report *report_begin(int argc, char *const *argv, bool injected);

// Moves the outcome into the report: a result for every trial, run or not, and the start of a
// verdict for every GPU.
void report_add_outcome(struct report *report, const struct plan *plan, struct outcome *outcome);
