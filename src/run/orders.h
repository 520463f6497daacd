// The supervisor's side of run_next_order. A worker is named by its place among the chosen GPUs.
#pragma once

#include "gpubench/value.h"

struct supervisor;

enum worker_status { WORKER_STARTING, WORKER_IDLE, WORKER_BUSY, WORKER_GONE };

enum worker_status supervisor_worker_status(const struct supervisor *supervisor, size_t place);

// To a worker that is idle.
void supervisor_order(struct supervisor *supervisor, size_t place, const struct value *order);

// NULL until there is one. The caller frees it.
struct value *supervisor_take_reply(struct supervisor *supervisor, size_t place);

// Kills a worker, with no blame on its GPU, and starts another.
void supervisor_restart(struct supervisor *supervisor, size_t place);

// Kills it as the deadline would.
void supervisor_give_up(struct supervisor *supervisor, size_t place);

// Kills it if a signal has stopped it for some time.
void supervisor_watch_for_stop(struct supervisor *supervisor, size_t place);

// Busy workers may be waiting for another GPU, so they are killed with no blame. The others have
// `seconds` to end.
void supervisor_end_orders(struct supervisor *supervisor, double seconds);
