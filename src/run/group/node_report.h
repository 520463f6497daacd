// The part of the job's report that concerns one node, as rank 0 builds it.
#pragma once

#include "check/findings.h"
#include "gpubench/cluster.h"

void node_finding(struct cluster_node *node, enum finding_code code, const char *format, ...)
    PRINTF_LIKE(3);

// Both take over a report that the node has sent, and are false if it is not one. The first gives
// the node its GPUs, each with a verdict and results that are yet to be filled in. The second adds
// what the node found by itself.
bool node_take_devices(struct cluster_node *node, const struct job *job, struct value *sent);
bool node_take_report(struct cluster_node *node, const struct job *job, struct value *sent);

// Marks the results that nothing was put in.
void node_close_results(struct cluster_node *node);

void node_free(struct cluster_node *node);
