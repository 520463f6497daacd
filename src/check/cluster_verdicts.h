// The report of a job that spans nodes.
#pragma once

#include "check/findings.h"
#include "gpubench/cluster.h"

// Moves each node's report, which has been concluded, into `report`, and sets its status. A node
// with no GPU to its name gets a verdict with no `device`.
void report_gather_nodes(struct report *report, struct cluster *cluster,
                         const struct policy *policy);
