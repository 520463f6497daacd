// Each operation again, on the host in fp64, for a sample of its outputs. It starts from the
// operation's own inputs as the GPU holds them, so errors do not add up along the step, and each
// tolerance is a bound on one operation's rounding.
#pragma once

#include "workloads/train_step/sampler.h"
#include "workloads/train_step/step.h"

// The outcome is left in the sampler.
void reference_check(struct sampler *sampler, const struct layer_operation *operation);

void reference_check_attention(struct sampler *sampler, const struct attention *attention,
                               enum attention_pass pass);
