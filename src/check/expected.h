// Whether the GPUs are those that were paid for: all there, and of the right model.
#pragma once

#include "gpubench/report.h"
#include "sensors/readings.h"

// `expected` is the text of --expect-model, or NULL where it was not given.
MUST_CHECK bool expected_model_check(const char *expected, struct error *error);
void judge_model(struct report *report, const char *expected);

void judge_gpu_count(struct report *report, const struct lost_gpus *lost, int visible,
                     int expected);
