// What the supervisor knows of its workers. supervisor.c watches them, and orders.c directs them.
#pragma once

#include "run/channel.h"
#include "run/outcome.h"
#include "run/progress.h"
#include "run/relay.h"
#include "run/stall.h"

#include <signal.h>

// It kills as SIGKILL does, and the exit status shows that the worker had not died already.
enum { RESTART_SIGNAL = SIGVTALRM };

struct child {
    pid_t pid; // 0 once it is reaped or given up
    int pipe;  // a socket; -1 once it has ended
    struct bytes inbox;
    struct worker_state *state;
    struct gpu_outcome *gpu;
    double kill_at; // its own, since a signal can go to one worker alone
    double killed_at;
    struct stall stall;

    // Of a worker that takes orders.
    bool takes_orders, busy, restarts;
    struct value *reply;
    double running_at; // when it was last seen not to be stopped
};

struct supervisor {
    const struct plan *plan;
    struct outcome *outcome;
    struct node *node;
    struct child children[MAX_GPUS];
    struct progress progress;
    struct relay relays[RELAY_COUNT];
    double stop_at, kill_at;
    bool orders_ended;
};

// The first cause stands, but a stop gives way to anything worse.
#define BLAME(child, ...)                                                                          \
    do {                                                                                           \
        struct error *trouble = &(child)->gpu->trouble;                                            \
        if (trouble->kind == ERROR_NONE || trouble->kind == ERROR_STOPPED) {                       \
            error_record(trouble, __VA_ARGS__);                                                    \
        }                                                                                          \
    } while (0)
