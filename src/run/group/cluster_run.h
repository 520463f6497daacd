// Runs a plan of one job as one node of several. It returns by the plan's deadline, whatever this
// node's GPUs or any other node do.
#pragma once

#include "run/group/agent.h"

struct cluster_hooks {
    node_reporter *report_node;
    // Judges and writes the job's report, and returns its exit status. It is called at rank 0, or
    // else at one other node. Without `to_files`, rank 0 may be alive and writing those.
    int (*conclude)(struct cluster *cluster, bool to_files, void *context, struct error *error);
    void *context;
};

// Returns the job's exit status. Under --loopback it also returns in each process that it forked.
int cluster_run(const struct plan *plan, struct placement *placement, struct cluster_hooks hooks,
                struct error *error);
