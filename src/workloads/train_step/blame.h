// Turns a step that went wrong into faults, which name the step, the operation and the SM.
#pragma once

#include "verify/load.h"
#include "workloads/train_step/sampler.h"
#include "workloads/train_step/step.h"

// A step runs twice, and a third time if those differ.
enum { COUNTED_RUNS = 2, MOST_RUNS = 3 };

struct step_runs {
    const struct training_step *step;
    struct tile_record *records[MOST_RUNS]; // on the host
    uint32_t count;
};

// The first operation with a tile on which the runs do not all agree, or NULL. Only that one is
// evidence, since those after it were given different inputs.
const struct layer_operation *first_disputed(const struct step_runs *runs);

void blame_tiles(struct load *load, const struct step_runs *runs);

// All runs agree on an output that the host does not.
void blame_sample(struct load *load, const struct training_step *step,
                  const struct layer_operation *operation, struct wrong_sample sample);
