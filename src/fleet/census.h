// Holds each node to a count of GPUs, and to a recent report on each of them.
#pragma once

#include "fleet/inventory.h"

struct census {
    const struct inventory *now, *baseline;
    const struct map *cards;
    struct collection *collection;
    time_t recent;        // a run that started earlier is stale
    size_t expected_gpus; // on each node; with 0, as many as like nodes have
};

// Call it after inventory_find_absent, so that a GPU that is gone is named once.
void census_take(const struct census *census);

// The GPUs in the node's runs from `since` on. A card and the one that replaced it count once.
size_t node_gpu_count(const struct inventory_node *node, time_t since);
