// Reads the card's own records before, during and after any work, and has them judged. One to a
// worker.
#pragma once

#include "check/findings.h"
#include "check/nvlinks.h"
#include "gpubench/report.h"
#include "sensors/processes.h"

#include <pthread.h>

struct health_watch {
    const struct device *device;
    struct verdict *verdict; // takes what belongs to no result
    bool has_context;
    bool has_twin; // a second worker of ours uses this GPU, and is not reported as another process
    bool ran_user_code;
    bool raised[FINDING_COUNT];

    // The last reading of every sensor, and of those that work can change at once.
    struct reading last_full[SENSOR_COUNT], last_counters[SENSOR_COUNT];
    struct reading before_context[SENSOR_COUNT];
    struct gpu_processes idle;           // those that did no work then
    double full_read_at;                 // 0 before the first reading
    double full_due_at, counters_due_at; // in the future only where NVML is slow
    struct sensor_events events;
    struct fabric_clues clues;

    pthread_mutex_t lock; // guards what the sampling thread writes:
    struct process_text shared_with;
};

void health_watch_init(struct health_watch *watch, const struct device *device, bool has_twin);
void health_watch_free(struct health_watch *watch);

// Judges every sign into `result`. With NULL, all but the InfoROM go into the watch's verdict.
void health_watch_read_all(struct health_watch *watch, struct result *result);
void health_watch_read_all_if_due(struct health_watch *watch);

// Call it just before the context is made, and health_watch_start_sampling after.
void health_watch_prepare(struct health_watch *watch);
void health_watch_start_sampling(struct health_watch *watch);

// Judges what has changed since the last reading into `result`, and notes there who shared the
// GPU. With `keeps_counters`, the counters also go into its `details.health`.
void health_watch_read_counters(struct health_watch *watch, struct result *result,
                                bool keeps_counters);

// The same, unless NVML is slow and was asked a short while ago.
void health_watch_read_counters_if_due(struct health_watch *watch, struct result *result,
                                       bool keeps_counters);

// Who has shared the GPU since the work began; an empty text for nobody.
struct process_text health_watch_shared_with(struct health_watch *watch);

// Forgets who shared the GPU, as new work starts.
void health_watch_next_work(struct health_watch *watch);
