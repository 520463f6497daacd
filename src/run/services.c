// What a workload asks of its worker: the run_ functions of gpubench/workload.h.
#include "core/allocate.h"
#include "core/clock.h"
#include "core/lock.h"
#include "gpu/trace.h"
#include "run/worker_context.h"

#include <stdio.h>
#include <stdlib.h>

struct worker_context worker;

void worker_send_text(enum message_kind kind, size_t number, char *text) {
    channel_send(worker.pipe, kind, number, &(struct value){.kind = VALUE_TEXT, .text = text});
}

void worker_send_record(enum message_kind kind, size_t number, const struct record_type *type,
                        const void *record) {
    struct value *encoded = record_encode(type, record);
    channel_send(worker.pipe, kind, number, encoded);
    value_free(encoded);
}

void worker_send_verdict(void) {
    worker_send_record(MESSAGE_VERDICT, 0, &verdict_type, worker.health.verdict);
}

void worker_set_phase(const char *workload, const char *phase) {
    snprintf(worker.state->phase, sizeof worker.state->phase, "%s%s%s", workload,
             *workload ? ": " : "", phase);
    trace_phase(worker.state->phase);
}

void run_phase(struct run *run, const char *format, ...) {
    char phase[96];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phase, sizeof phase, format, arguments);
    va_end(arguments);
    worker_set_phase(run->job->workload->name, phase);
}

void run_progress(struct run *run, double fraction) {
    (void)run;
    worker.state->progress =
        ((double)worker.finished_before + fraction * (double)worker.running_count) /
        (double)plan_trial_count(worker.plan);
}

void run_log(struct run *run, const char *format, ...) {
    (void)run;
    va_list arguments;
    va_start(arguments, format);
    char *line = must_format_list(format, arguments);
    va_end(arguments);
    worker_send_text(MESSAGE_LOG, 0, line);
    free(line);
}

void run_not_tested(struct run *run, const char *format, ...) {
    (void)run;
    va_list arguments;
    va_start(arguments, format);
    value_append_once(worker.health.verdict->not_tested,
                      value_take_text(must_format_list(format, arguments)));
    va_end(arguments);
    worker_send_verdict();
}

static size_t place_of(const struct run *run, const struct trial *trial) {
    return worker.job_start + (size_t)(trial - run->job->trials);
}

bool worker_has_finished(const struct run *run, const struct trial *trial) {
    return worker.finished[place_of(run, trial)];
}

void run_judge_health(struct run *run, struct trial *trial) {
    health_watch_read_counters(&worker.health, &trial->result, run->job->workload->reads_sensors);
}

static void judge_health_if_due(const struct run *run, struct trial *trial) {
    health_watch_read_counters_if_due(&worker.health, &trial->result,
                                      run->job->workload->reads_sensors);
}

bool run_arithmetic_peak(struct run *run, enum precision precision, double *rate) {
    double *known = &worker.roofs.peaks[precision];
    if (*known == 0) {
        TRY(worker.plan->roof_probe->measure_peak(run->gpu, precision, known));
    }
    *rate = *known;
    return true;
}

const char *run_shared_with(struct run *run) {
    (void)run;
    static struct process_text who;
    who = health_watch_shared_with(&worker.health);
    return who.text[0] ? who.text : NULL;
}

void run_judge_card(struct run *run, struct trial *trial) {
    (void)run;
    health_watch_read_all(&worker.health, &trial->result);
    worker_send_verdict();
}

// What the work found goes first, since NVML may be slow to answer.
void run_publish(struct run *run, struct trial *trial) {
    if (trial->result.status == STATUS_FAIL) {
        worker_send_record(MESSAGE_SNAPSHOT, place_of(run, trial), &result_type, &trial->result);
    }
    judge_health_if_due(run, trial);
    worker_send_record(MESSAGE_SNAPSHOT, place_of(run, trial), &result_type, &trial->result);
}

void worker_mark_finished(const struct run *run, const struct trial *trial) {
    worker.finished[place_of(run, trial)] = true;
    worker.finished_count++;
}

void worker_settle(struct run *run, struct trial *trial) {
    worker_mark_finished(run, trial);
    worker_send_record(MESSAGE_RESULT, place_of(run, trial), &result_type, &trial->result);
}

void run_finish(struct run *run, struct trial *trial) {
    if (worker_has_finished(run, trial)) {
        return;
    }
    if (trial->result.status == STATUS_FAIL) {
        worker_send_record(MESSAGE_SNAPSHOT, place_of(run, trial), &result_type, &trial->result);
    }
    worker.plan->roof_probe->record(&worker.roofs, run->job, trial);
    judge_health_if_due(run, trial);
    worker_settle(run, trial);
}

// Long work sends what it has from time to time, for the files that show a run in progress.
static void send_snapshots(struct run *run) {
    worker.next_snapshot = clock_seconds() + LIVE_REPORT_SECONDS / 2;
    for (size_t i = 0; i < worker.running_count; i++) {
        if (!worker_has_finished(run, worker.running[i])) {
            run_publish(run, worker.running[i]);
        }
    }
    health_watch_read_all_if_due(&worker.health);
    worker_send_verdict();
    worker.next_snapshot = clock_seconds() + LIVE_REPORT_SECONDS / 2;
}

bool run_continues(struct run *run) {
    if (worker.health.has_context && clock_seconds() >= worker.next_snapshot) {
        send_snapshots(run);
    }
    return gpu_continues(run->gpu);
}

void run_begin_result(struct run *run, const struct trial *trial, struct result *result) {
    trial_begin(run->job, trial, run->gpu->device.uuid, result);
}

void run_add_result(struct run *run, const struct trial *trial, struct result *result) {
    worker_send_record(MESSAGE_EXTRA, place_of(run, trial), &result_type, result);
    result_free(result);
}

void run_user_code(struct run *run, bool on) {
    (void)run;
    worker.state->in_user_code = on;
    worker.health.ran_user_code |= on;
}

bool run_take_turn(struct run *run, double seconds, bool *had_to_wait) {
    const double until = clock_seconds() + seconds;
    *had_to_wait = false;
    while (!machine_lock_try(run->gpu->device.uuid) && clock_seconds() < until) {
        worker.state->waits_for_turn = *had_to_wait = true;
        run_phase(run, "waiting for another check of this GPU to end");
        TRY(gpu_continues(run->gpu));
        clock_sleep(0.02);
    }
    worker.state->waits_for_turn = false;
    return true;
}

void run_skip_the_rest(struct run *run) {
    (void)run;
    worker.skips_the_rest = true;
}
