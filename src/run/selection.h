// --device: which GPUs run.
#pragma once

#include "gpubench/error.h"
#include "run/plan.h"

struct selection {
    int indices[MAX_GPUS];
    size_t count;
    int visible;
};

// Judges the list's form, with no GPU.
MUST_CHECK bool selection_check(const char *list, struct error *error);

// In a worker. A GPU that is not chosen is asked for its UUID only if the list holds one.
MUST_CHECK bool selection_resolve(struct gpu *gpu, const char *list, struct selection *selection);

// The same where CUDA does not start: the indices are NVML's, and whole cards stand for slices.
// It is false, with no error, where NVML cannot give them either.
MUST_CHECK bool selection_resolve_by_nvml(const char *list, struct selection *selection);

// The number that CUDA_VISIBLE_DEVICES gives for CUDA's device `index`, or -1.
int selection_listed_index(int index);
