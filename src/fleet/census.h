// Holds each node to a count of GPUs, and to a recent report on each of them.
#pragma once

#include "fleet/fleet.h"

// Call it after inventory_find_absent, so that a GPU that is gone is named once. With 0 for
// `expected_gpus`, a node must have as many as like nodes have.
void census_take(struct survey *survey, size_t expected_gpus);
