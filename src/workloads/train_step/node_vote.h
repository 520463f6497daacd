// The vote between a node's GPUs: those of one model must give one digest for the same step.
#pragma once

#include "gpubench/group.h"

// All zero for a GPU that has no vote, since its step was wrong.
struct gpu_ballot {
    uint64_t like_work; // the same for GPUs that must agree
    uint64_t digest;
};

struct gpu_ballot gpu_ballot_for(const struct device *device, uint32_t tokens, uint64_t digest);

// Every member calls it, and judges only its own GPU.
MUST_CHECK bool node_vote(struct communicator *group, struct result *result, struct gpu_ballot own);
