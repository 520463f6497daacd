// What the workers and their supervisor share in memory. It stays readable when a worker is stuck.
#pragma once

#include "gpu/watch.h"
#include "run/group/mailbox.h"
#include "run/plan.h"
#include "sensors/readings.h"

#include <stdio.h>

// The supervisor only reads it, but for `watch.stop` and `gone`.
struct worker_state {
    struct gpu_watch watch;
    _Atomic double progress; // through the whole plan, from 0 to 1
    atomic_int job;          // the place in the plan of the job under way
    atomic_int pid;
    atomic_bool gone; // it runs no more jobs
    atomic_bool waits_for_turn;
    atomic_bool in_user_code;
    atomic_bool out_of_memory;
    char phase[128];
    _Alignas(64) struct mailbox mailbox;
};

struct node {
    atomic_size_t worker_count;   // set before any worker but the first starts
    int indices[MAX_GPUS];        // of their GPUs, set at the same time
    atomic_int numbers[MAX_GPUS]; // by which people are told of them; each worker corrects its own
    struct error cuda_error;      // where CUDA did not start. `indices` are then NVML's.
    struct lost_gpus lost_gpus;   // the first worker writes it as it ends
    struct worker_state workers[MAX_GPUS];
};

struct phase_text {
    char text[sizeof((struct worker_state *)0)->phase];
};

// The worker may be writing it, so its end is not trusted.
static inline struct phase_text worker_phase(const struct worker_state *state) {
    struct phase_text phase;
    snprintf(phase.text, sizeof phase.text, "%.*s", (int)sizeof phase.text - 1, state->phase);
    return phase;
}
