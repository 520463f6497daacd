// From the results in which a GPU fell short to one finding of each kind, with its likely cause.
#pragma once

#include "fleet/changes.h"
#include "fleet/inventory.h"

// One result that is slower than something that it was held to.
struct miss {
    struct result *result;
    double ratio;
    char *text;
    bool is_sure;             // it counts even if no other agrees
    bool is_by_other_variant; // than the one that it was held to
};

// One GPU's misses against one kind of reference.
struct shortfall {
    struct verdict *verdict;
    enum finding_code code;
    struct miss *misses;
    size_t count;
    size_t sustained, sustained_missed; // of the sustained rates that were judged
    const struct miss *worst;           // of those that count, once all are in
};

// `shortfalls` is a map of them. One is made if there is none.
struct shortfall *shortfall_of(struct map *shortfalls, struct verdict *verdict,
                               enum finding_code code);

// Takes over the miss's text.
void shortfall_add(struct shortfall *shortfall, struct miss miss);

// Where the cause of a shortfall is looked for.
struct circumstances {
    struct collection *collection;
    struct change_log *changes;
    const struct inventory *inventory;
    time_t recent;
};

// Marks the slow results, gives the findings, and releases the map.
void shortfalls_judge(struct map *shortfalls, const struct circumstances *circumstances);
