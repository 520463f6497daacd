// Puts what teams measured into their members' results.
#pragma once

#include "workloads/network/teams.h"

// NULL where the variant was not asked for.
struct result *result_of(const struct coordinator *coordinator,
                         const struct participant *participant, enum network_variant variant);

// That of the pairs, or without those the first.
struct result *result_for_blame(const struct coordinator *coordinator,
                                const struct participant *participant);

// Adds to the counts, and keeps the team's rates if they are the result's best.
void result_add_figures(struct result *result, const struct team *team, double words,
                        double mismatches);

// "node3 GPU 2". Release it with free().
char *participant_name(const struct participant *participant);
