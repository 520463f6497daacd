// Rank 0's part: the roll call, a connection to every node, and every deadline of the work. There
// is one to a process.
#pragma once

#include "run/group/agent.h"
#include "run/group/roll_call.h"

#include <sys/types.h>

// Calls the roll, runs the workload's coordinator, and gathers each node's own findings. `agent` is
// rank 0's own. `pids` has, by rank, the nodes that are this process's children. NULL with
// ERROR_INPUT where the job was launched wrongly.
struct cluster *hub_run(struct agent *agent, const struct placement *placement, int listener,
                        const pid_t *pids, struct error *error);

// Gives every node the job's exit status, and releases the cluster.
void hub_close(int status);
