#include "run/occupancy.h"

#include "check/busy.h"
#include "core/clock.h"
#include "gpu/gpu.h"
#include "gpubench/scale.h"
#include "sensors/sensors.h"

#include <math.h>
#include <stdio.h>

// How long the driver may keep listing a process that has ended, while it clears its memory.
#define PROCESS_EXIT_SECONDS BY_BUILD(1.5, 0.1)

// Once we have a context, the card's load is partly ours, and only the list of processes can show a
// job that has started since. Without NVML, only a context can tell how much memory is in use.
static bool find_running_job(struct gpu *gpu, struct process_text *who) {
    struct reading readings[SENSOR_COUNT] = {0};
    struct gpu_processes others;
    if (!gpu->stream) {
        sensors_read(&gpu->device, SENSOR_BIT(SENSOR_UTILIZATION) | SENSOR_BIT(SENSOR_MEMORY_USED),
                     readings);
    } else if (sensors_why_absent(&gpu->device)) {
        uint64_t free_bytes = 0;
        uint64_t total_bytes = 0;
        TRY(gpu_memory(gpu, &free_bytes, &total_bytes));
        readings[SENSOR_MEMORY_USED].value = (double)(total_bytes - free_bytes);
    }
    sensors_other_processes(&gpu->device, gpu->stream ? 1 : 0, &others);
    *who = who_keeps_it_busy(&gpu->device, readings, &others);
    return true;
}

bool run_wait_until_free(struct run *run, double until) {
    until = fmax(until, clock_seconds() + PROCESS_EXIT_SECONDS);
    struct process_text who;
    TRY(find_running_job(run->gpu, &who));
    while (who.text[0] && clock_seconds() < until) {
        run_phase(run, "waiting for the GPU to be free");
        TRY(run_continues(run));
        clock_sleep(0.1);
        TRY(find_running_job(run->gpu, &who));
    }
    return !who.text[0] || FAIL(&run->gpu->error, ERROR_BUSY,
                                "the GPU is busy, so it was not tested: in use by %s", who.text);
}

static bool takes_free_memory(const struct job *job) {
    bool takes = false;
    for (size_t i = 0; job->workload->takes_free_memory && i < job->trial_count; i++) {
        takes |= job->workload->takes_free_memory(job, &job->trials[i]);
    }
    return takes;
}

bool spare_running_job(struct run *run) {
    const struct job *job = run->job;
    struct gpu *gpu = run->gpu;
    if (job->even_if_busy || (job->in_check && !gpu->stream)) { // `check` has just looked
        return true;
    }
    if (!takes_free_memory(job)) {
        struct process_text who = {""};
        TRY(job->in_check || find_running_job(gpu, &who));
        snprintf(gpu->busy_with, sizeof gpu->busy_with, "%s", who.text);
        return true;
    }
    const double start = clock_seconds();
    const bool is_free = run_wait_until_free(run, start + job->wait);
    run->waited += clock_seconds() - start;
    if (!is_free && gpu->error.kind == ERROR_BUSY && !job->in_check) {
        error_append(&gpu->error, "; --even-if-busy takes its free memory all the same");
    }
    return is_free;
}
