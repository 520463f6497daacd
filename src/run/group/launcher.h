// This process's place in a job, from the options and from what its launcher has set.
#pragma once

#include "gpubench/cluster.h"

struct meeting_place {
    char host[256], port[8];
};

struct placement {
    size_t rank, size;
    struct meeting_place rendezvous;
    char token[256];
    struct value *hosts; // a list of names by rank, where the launcher gives one; or NULL
};

// Fails with ERROR_INPUT. Release `hosts` either way.
MUST_CHECK bool placement_find(const struct job *job, struct placement *placement,
                               struct error *error);

// The names in one of Slurm's lists, such as "gpu[01-03,7],login". NULL if it is malformed or has
// more than CLUSTER_NODE_LIMIT.
struct value *hostlist_expand(const char *list);
