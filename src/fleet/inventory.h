// Which GPUs each node has, and the nodes and GPUs that are gone.
#pragma once

#include "fleet/fleet.h"

struct seen_gpu {
    char description[256]; // tells where it was
    char place[128];       // in the node: a card that replaces it has the same
    char model[256];       // "" for a slice of a card, or one that never started
    time_t latest;
};

struct inventory_node {
    struct map gpus;  // of struct seen_gpu, by UUID
    struct map views; // what each command saw of them
    char *host;
    char *file; // its latest report
    time_t latest;
    const struct inventory_node *before; // in the baseline, from inventory_find_absent on; or NULL
};

// `nodes` is a map of struct inventory_node.
void inventory_add(struct map *nodes, const struct saved_run *run);
void inventory_free(struct map *nodes);

// The GPUs in the node's runs from `since` on. A card and the one that replaced it count once.
size_t node_gpu_count(const struct inventory_node *node, time_t since);

// Finds what the baseline or a node's earlier runs had, and is gone.
void inventory_find_absent(struct survey *survey);
