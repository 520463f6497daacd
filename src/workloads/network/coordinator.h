// The test as rank 0 directs it.
#pragma once

#include "workloads/network/teams.h"

// coordinate.c: who can take part, then pairs, then everyone.
void network_coordinate(struct cluster *cluster);

// pairs.c: the rounds that check/pairing.h asks for. Whoever fails is excluded from further work.
void pairs_run_cycle(struct coordinator *coordinator);

// collectives.c: over every GPU of the nodes that have passed so far.
void collectives_run(struct coordinator *coordinator);

// results.c. NULL where the variant was not asked for.
struct result *result_of(const struct coordinator *coordinator,
                         const struct participant *participant, enum network_variant variant);

// Adds to the counts, and keeps the team's rates if they are the result's best.
void result_add_figures(struct result *result, const struct team *team, struct word_counts counts);

struct participant_name {
    char text[256]; // "node3 GPU 2"
};

struct participant_name participant_name(const struct participant *participant);
