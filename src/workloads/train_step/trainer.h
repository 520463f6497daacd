// Runs training steps, and checks each one.
#pragma once

#include "workloads/train_step/blame.h"

struct trainer {
    struct load load; // a repeat is a step
    struct layer layer;
    struct sampler sampler;
    struct training_step step;
    struct tile_record *device_records;
    struct step_runs runs;
    cudaEvent_t first_run_end;

    uint64_t steps, steps_verified;
    uint32_t updates; // since the weights were drawn
    uint64_t tiles, tiles_on_one_sm;
};

// The caller has set load.run and load.trial.
MUST_CHECK bool trainer_open(struct trainer *trainer, struct layer_shape shape);

// A wrong answer fails the trial's result, and is no error.
MUST_CHECK bool trainer_step(struct trainer *trainer);

// Of the step that has just run.
uint64_t trainer_digest(const struct trainer *trainer);
MUST_CHECK bool trainer_loss(const struct trainer *trainer, double *loss);
