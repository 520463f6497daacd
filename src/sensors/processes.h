// The driver's list of a GPU's processes, whose pids need not be those of this pid namespace.
#pragma once

#include "gpubench/value.h"
#include "sensors/readings.h"

// Drops this process from the list, and names the rest where their pids can be trusted.
// `own_bytes` is as for sensors_other_processes. Those in `earlier`, a list from before this
// process had a context, cannot be it.
void processes_keep_others(struct gpu_processes *processes, uint64_t own_bytes,
                           const struct gpu_processes *earlier);

// It holds a context for its clients, and outlives them.
bool process_is_mps_server(const struct gpu_process *process);

// A list of records with pid, name and bytes; null when the list is unknown.
struct value *processes_value(const struct gpu_processes *processes);

// The first few: "python3 (pid 812, 24.0 GiB), a process (pid 90, 1.00 GiB) and 2 more".
struct process_text {
    char text[320];
};

struct process_text processes_text(const struct gpu_processes *processes);
