// What vecsub's descriptor (vecsub.c) and its measurement (measure.c) share.
#pragma once

#include "labs/exercise.h"
#include "workloads/vecsub/kernels.h"

struct vecsub_settings {
    uint64_t run;
    uint64_t sections;
    bool map;
};

extern const struct exercise vecsub_exercise;

struct partition vecsub_partition(const struct job *job, const struct trial *trial);

// The trials have one size, and share their vectors.
bool vecsub_run(struct run *run, struct trial *const *trials, size_t count);
