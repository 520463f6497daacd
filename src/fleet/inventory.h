// Which GPUs each node has, and the nodes and GPUs that are gone.
#pragma once

#include "fleet/collection.h"

#include <time.h>

// What one command saw of a node. Commands differ: some take only the first GPU.
struct node_view {
    struct map gpus; // of struct seen_gpu, by UUID
    bool has_unnamed_gpu;
    time_t latest;
    size_t latest_count, most; // GPUs in the latest run, and in the run that had most
};

struct seen_gpu {
    char *description; // tells where it was
    char *place;       // in the node: a card that replaces it has the same
    char *model;       // NULL for a slice of a card, or one that never started
    time_t latest;
};

struct inventory_node {
    struct map views; // by command
    char *host;
    char *file; // its latest report
    time_t latest;
};

// All zero is empty.
struct inventory {
    struct map nodes; // by host
    struct map uuids; // the node that each GPU is in
};

void inventory_add(struct inventory *inventory, const struct report_index *run, const char *path);
void inventory_free(struct inventory *inventory);

// Finds what the baseline or a node's earlier runs had, and is gone.
void inventory_find_absent(const struct inventory *now, const struct inventory *baseline,
                           struct collection *collection);
