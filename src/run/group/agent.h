// The part that every node plays, rank 0 included: it passes orders to its workers and their
// replies back, and says what became of them. It never calls CUDA, so it answers whatever the GPUs
// do.
#pragma once

#include "run/group/connection.h"
#include "run/supervisor.h"

#include <time.h>

// How long each side waits for the other.
struct patience {
    double roll_call_seconds;
    double start_seconds;   // for a worker to take its first order
    double silence_seconds; // for any message, of which there is one several times as often
    double ends_at;         // by clock_seconds: no more work is ordered
};

// Makes a report of the outcome, which it empties, and judges nothing that needs other nodes.
typedef struct report *node_reporter(struct outcome *outcome, void *context);

struct agent_worker {
    struct value *order; // that it has yet to be given
    size_t order_number;
    double started_at;
    bool told_gone;
};

struct agent {
    const struct plan *plan;
    struct patience patience;
    node_reporter *report;
    void *context;
    struct connection link; // to rank 0

    timer_t watchdog;
    bool has_watchdog;
    struct outcome outcome;
    struct supervisor *supervisor; // NULL once all the workers have ended
    struct agent_worker workers[MAX_GPUS];
    bool admitted, sent_devices, finishing, sent_report;

    // From rank 0.
    char rank_0_host[256];
    size_t deputy;
    bool rank_0_is_writing;
    int status; // -1 until it comes
    struct error refusal;
};

// `agent` comes with its first five members.
void agent_start(struct agent *agent);

// Does what there is to do, or else waits for at most `milliseconds`.
void agent_step(struct agent *agent, int milliseconds);

// Ends the workers, and releases everything.
void agent_end(struct agent *agent);

bool heartbeat_is_due(const struct connection *connection, struct patience patience);
