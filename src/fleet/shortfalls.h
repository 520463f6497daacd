// From the results in which a GPU fell short to one finding of each kind, with its likely cause.
#pragma once

#include "fleet/fleet.h"

// One result that is slower than something that it was held to.
struct miss {
    struct result *result;
    double ratio;
    char *text;
    bool is_sure;             // it counts even if no other agrees
    bool is_by_other_variant; // than the one that it was held to
};

// `shortfalls` is a map with each GPU's misses against each kind of reference, which `code` names.
// Takes over the miss's text.
void shortfall_add(struct map *shortfalls, struct verdict *verdict, enum finding_code code,
                   struct miss miss);

// Call it for each sustained rate that is judged.
void shortfall_count_sustained(struct map *shortfalls, struct verdict *verdict,
                               enum finding_code code, bool missed);

// Marks the slow results, gives the findings, and releases the map.
void shortfalls_judge(struct map *shortfalls, struct survey *survey);
