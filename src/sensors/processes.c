#include "sensors/processes.h"

#include "core/units.h"
#include "sensors/system_files.h"
#include "sensors/system_text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool is_listed(const struct gpu_processes *processes, unsigned pid) {
    for (size_t i = 0; i < processes->count; i++) {
        if (processes->items[i].pid == pid) {
            return true;
        }
    }
    return false;
}

bool process_is_mps_server(const struct gpu_process *process) {
    return strcmp(process->name, "nvidia-cuda-mps") == 0; // as /proc cuts it
}

// By pid, or else the smallest entry that is large enough to be ours. `count` where there is none.
static size_t find_own(const struct gpu_processes *processes, uint64_t own_bytes,
                       const struct gpu_processes *earlier) {
    size_t best = processes->count;
    for (size_t i = 0; i < processes->count; i++) {
        const struct gpu_process *process = &processes->items[i];
        if (process->bytes < (double)own_bytes || is_listed(earlier, process->pid)) {
            continue;
        }
        if (process->pid == (unsigned)getpid()) {
            return i;
        }
        if (best == processes->count || process->bytes < processes->items[best].bytes) {
            best = i;
        }
    }
    return best;
}

void processes_keep_others(struct gpu_processes *processes, uint64_t own_bytes,
                           const struct gpu_processes *earlier) {
    bool pids_are_ours = system_shares_driver_pids();
    size_t own = own_bytes ? find_own(processes, own_bytes, earlier) : processes->count;
    processes->own_bytes = NAN;
    if (own < processes->count) {
        processes->own_bytes = processes->items[own].bytes;
        pids_are_ours = processes->items[own].pid == (unsigned)getpid();
        processes->count--;
        memmove(&processes->items[own], &processes->items[own + 1],
                (processes->count - own) * sizeof processes->items[0]);
    }
    for (size_t i = 0; pids_are_ours && i < processes->count; i++) {
        struct gpu_process *process = &processes->items[i];
        snprintf(process->name, sizeof process->name, "%.31s",
                 system_line("/proc/%u/comm", process->pid).text);
    }
}

struct value *processes_value(const struct gpu_processes *processes) {
    if (processes->why_unknown) {
        return value_null();
    }
    struct value *list = value_list();
    for (size_t i = 0; i < processes->count; i++) {
        const struct gpu_process *process = &processes->items[i];
        struct value *record = value_append(list, value_record());
        value_set(record, "pid", value_integer(process->pid));
        value_set(record, "name", value_text(process->name[0] ? process->name : NULL));
        value_set(record, "bytes",
                  isnan(process->bytes) ? value_null() : value_integer((int64_t)process->bytes));
    }
    return list;
}

struct process_text processes_text(const struct gpu_processes *processes) {
    enum { SHOWN = 3 }; // with names of 31 bytes, these always fit
    struct process_text out = {""};
    size_t length = 0;
    for (size_t i = 0; i < min_u64(processes->count, SHOWN); i++) {
        const struct gpu_process *process = &processes->items[i];
        length += snprintf(out.text + length, sizeof out.text - length, "%s%s (pid %u, %s)",
                           i ? ", " : "", process->name[0] ? process->name : "a process",
                           process->pid, quantity(process->bytes, UNIT_BYTES).text);
    }
    if (processes->count > SHOWN) {
        (void)snprintf(out.text + length, sizeof out.text - length, " and %zu more",
                       processes->count - SHOWN);
    }
    return out;
}
