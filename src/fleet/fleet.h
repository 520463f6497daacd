// What a comparison knows of the cards and the nodes, once all runs are in.
#pragma once

#include "fleet/collection.h"

struct fleet {
    struct map cards; // of struct fleet_card, by UUID
    struct map nodes; // of struct inventory_node, by host
};

struct survey {
    struct collection collection;
    struct fleet now, baseline;
    time_t recent; // a run that started earlier is stale
};
