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
