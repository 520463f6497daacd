// Holds GPUs against each other's digests, where a workload repeats bit for bit.
#pragma once

#include "fleet/collection.h"

// `votes` is a map with an entry for each version, seed, work and model of card. The GPUs of the
// baseline vote, and get no finding. One that gave wrong data in the run has no vote.
void digests_add(struct map *votes, const struct saved_run *run);

// Gives a finding to each GPU whose digest is not that of most.
void digests_judge(const struct map *votes);

void digests_free(struct map *votes);
