// The run of a job that spans nodes.
#pragma once

#include "cli/execution.h"

// Returns the exit status.
int execute_on_cluster(struct execution *execution, struct error *error);
