// What a command asks of the GPUs: jobs that each chosen GPU runs in order.
#pragma once

#include "gpubench/roofs.h"

enum { MAX_GPUS = LIST_LIMIT, TRIAL_LIMIT = 4096 };

// The largest integer that every JSON reader keeps exactly.
#define SEED_LIMIT ((UINT64_C(1) << 53) - 1)

// The options of every command that uses a GPU.
struct run_settings {
    const char *devices;
    bool devices_typed;
    double timeout;
    uint64_t expected_gpus;
    const char *expected_model;
    struct text_list requirements;
};

// The options that shape a job, as typed.
struct job_settings {
    const char *sizes, *variants, *precisions, *shapes, *inject;
    bool shapes_typed; // as against the option's preset
    struct kernel_settings kernel;
    uint64_t seed;
    bool seed_typed;
    bool even_if_busy;
    double duration;
};

struct plan {
    struct job *jobs;
    size_t job_count;
    const char *devices; // a list that selection_check accepts
    double timeout;
    double deadline; // by clock_seconds
    bool shows_rows; // a terminal gets each result as it comes
    const struct policy *policy;
    const struct roof_probe *roof_probe;
    bool quiet;
};

// Judges the settings and expands them into trials. `job` comes with its workload, settings and
// argument; release it with job_free whether or not this succeeds.
MUST_CHECK bool job_make(struct job *job, const struct job_settings *settings, struct error *error);
void job_free(struct job *job);

// Starts the trial's result, with its params. `device` may be NULL.
void trial_begin(const struct job *job, const struct trial *trial, const char *device,
                 struct result *result);

// `device` may be NULL.
bool trial_applies(const struct job *job, const struct trial *trial, const struct device *device);

size_t plan_trial_count(const struct plan *plan);
double plan_default_timeout(const struct plan *plan);
