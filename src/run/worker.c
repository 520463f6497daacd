#include "run/worker.h"

#include "check/findings.h"
#include "core/allocate.h"
#include "core/clock.h"
#include "gpu/gpu.h"
#include "gpu/trace.h"
#include "run/occupancy.h"
#include "run/selection.h"
#include "run/signals.h"
#include "run/worker_context.h"
#include "sensors/locality.h"
#include "sensors/sensors.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

// Whether `other` could be run in place of `trial`, for all that the user named.
static bool serves_as_well(const struct job *job, const struct trial *trial,
                           const struct trial *other) {
    return (!job->variants_named || other->variant == trial->variant) &&
           (!job->precisions_named || other->precision == trial->precision);
}

static bool supported(const struct job *job, const struct trial *trial, struct error *error) {
    return !job->workload->supports ||
           job->workload->supports(&worker.gpu.device, job, trial, error);
}

// `--variant mma` skips a format that the card lacks, but is an error on a card with no mma.
static bool asked_by_name(const struct job *job, const struct trial *trial) {
    for (const struct trial *other = job->trials; other < job->trials + job->trial_count; other++) {
        struct error ignored;
        if (other != trial && serves_as_well(job, trial, other) &&
            supported(job, other, &ignored)) {
            return false;
        }
    }
    return job->variants_named || job->precisions_named;
}

static void judge_error(const struct job *job, struct trial *trial, const struct error *error) {
    const bool too_large = error->kind == ERROR_NO_ROOM || error->kind == ERROR_OVER_LIMIT;
    bool skips = (too_large && trial->size_from_range) ||
                 (error->kind == ERROR_UNSUPPORTED && !asked_by_name(job, trial));
    if (skips) {
        result_explain(&trial->result, STATUS_SKIP, error->message);
    } else {
        result_finding(&trial->result, finding_for_error(error->kind), "%s", error->message);
    }
}

// False when nothing more can be run; the supervisor then accounts for what is left.
static bool run_trials(struct run *run, struct trial *const *trials, size_t count) {
    struct gpu *gpu = run->gpu;
    const struct workload *workload = run->job->workload;
    TRY(gpu_continues(gpu));
    worker.finished_before = worker.finished_count;
    worker.running = trials;
    worker.running_count = count;
    worker.next_snapshot = clock_seconds() + LIVE_REPORT_SECONDS / 2;
    health_watch_next_work(&worker.health);
    run_progress(run, 0);
    worker_set_phase(workload->name,
                     count == 1 ? workload->variants[trials[0]->variant].name : "starting");

    size_t mark = gpu_mark(gpu);
    bool ran = workload->run(run, trials, count);
    if (!ran && worker.state->in_user_code && gpu->error.kind == ERROR_DEVICE) {
        gpu->error.kind = ERROR_USER_CODE;
    }
    struct error error = gpu->error;
    bool ends_run = !ran && (error.kind == ERROR_INPUT || gpu->lost);
    bool blamed = false;
    for (size_t i = 0; i < count; i++) {
        if (!worker_has_finished(run, trials[i])) {
            if (!ran && !ends_run) {
                judge_error(run->job, trials[i], &error);
                blamed = true;
            }
            (ends_run ? run_publish : run_finish)(run, trials[i]);
        }
    }
    // An error after every trial was final has no result to carry it.
    if (!ran && !blamed) {
        return false;
    }
    run_user_code(run, false);
    return gpu_release_to(gpu, mark);
}

static bool same_size(const struct trial *a, const struct trial *b) {
    return a->size.x == b->size.x && a->size.y == b->size.y && a->size.z == b->size.z &&
           a->size.share == b->size.share;
}

// A job also has the time of the next one where this card cannot run that, so a burn is no shorter.
static double seconds_of(const struct job *job) {
    const struct job *next = job + 1;
    if (job->duration == 0 || next == worker.plan->jobs + worker.plan->job_count) {
        return job->duration;
    }
    for (size_t i = 0; i < next->trial_count; i++) {
        struct error ignored;
        if (supported(next, &next->trials[i], &ignored)) {
            return job->duration;
        }
    }
    return job->duration + next->duration;
}

// Settles the trials that the card cannot run, and lists the others.
static size_t list_runnable(struct run *run, struct trial **runnable) {
    const struct job *job = run->job;
    size_t count = 0;
    for (struct trial *trial = job->trials; trial < job->trials + job->trial_count; trial++) {
        struct error error;
        run_begin_result(run, trial, &trial->result);
        if (!trial_applies(job, trial, &run->gpu->device)) {
            worker_mark_finished(run, trial);
        } else if (supported(job, trial, &error)) {
            runnable[count++] = trial;
        } else {
            judge_error(job, trial, &error);
            worker_settle(run, trial);
        }
    }
    for (size_t i = 0; i < count; i++) {
        runnable[i]->seconds = seconds_of(job) / (double)count;
    }
    return count;
}

static bool cuda_started(struct gpu *gpu) {
    const struct error *error = &worker.node->cuda_error;
    return error->kind == ERROR_NONE || FAIL(&gpu->error, error->kind, "%s", error->message);
}

// A busy card's records are still read: it may be sick as well.
static bool make_context(struct run *run) {
    struct gpu *gpu = run->gpu;
    TRY(cuda_started(gpu));
    const bool spared = spare_running_job(run);
    worker_set_phase("", "reading the sensors");
    health_watch_prepare(&worker.health);
    worker_send_verdict();
    TRY(spared && gpu_continues(gpu));
    worker_set_phase("", "making a context");
    TRY(gpu_open(gpu));
    health_watch_start_sampling(&worker.health);
    return !sensors_why_absent(&gpu->device) || spare_running_job(run);
}

static bool run_job(struct run *run) {
    const struct job *job = run->job;
    run->waited = 0;
    TRY(job->workload->without_context ||
        (run->gpu->stream ? spare_running_job(run) : make_context(run)));
    TRY(worker.plan->roof_probe->measure(run, &worker.roofs));
    struct trial **runnable = (struct trial **)must_allocate(job->trial_count, sizeof *runnable);
    size_t count = list_runnable(run, runnable);
    bool goes_on = true;
    for (size_t first = 0, end = 1; goes_on && first < count; first = end++) {
        while (job->workload->runs_together && end < count &&
               same_size(runnable[first], runnable[end])) {
            end++;
        }
        goes_on = run_trials(run, runnable + first, end - first);
    }
    free((void *)runnable);
    for (size_t i = 0; i < job->trial_count; i++) {
        result_free(&job->trials[i].result);
    }
    return goes_on;
}

// A sick card or fabric can keep CUDA from starting, and NVML may still say why.
static bool select_gpus(struct selection *selection) {
    const struct plan *plan = worker.plan;
    if (selection_resolve(&worker.gpu, plan->devices, selection)) {
        return true;
    }
    worker.visible_gpus = selection->visible;
    if (selection->visible > 0 || !plan->jobs->workload->without_context ||
        !selection_resolve_by_nvml(plan->devices, selection)) {
        return false;
    }
    worker.node->cuda_error = worker.gpu.error;
    return true;
}

static bool describe_gpu(struct gpu *gpu, int index) {
    worker_set_phase("", "reading the GPU's attributes");
    if (worker.node->cuda_error.kind == ERROR_NONE) {
        TRY(gpu_describe(gpu, index));
        gpu->device.node_index = node_index_by_address(&gpu->device);
    } else {
        TRY(sensors_describe(index, &gpu->device) || cuda_started(gpu));
    }
    worker_send_record(MESSAGE_DEVICE, 0, &device_type, &gpu->device);
    worker_set_phase("", "asking NVML about the GPU");
    sensors_identify(&gpu->device);
    worker.node->numbers[worker.state - worker.node->workers] = device_number(&gpu->device);
    worker_send_record(MESSAGE_DEVICE, 0, &device_type, &gpu->device);
    return true;
}

static bool find_the_gpus(int *first) {
    struct selection selection;
    worker_set_phase("", "starting the driver");
    TRY(select_gpus(&selection));
    if (worker.plan->jobs->loopback) {
        selection.indices[1] = selection.indices[0];
        selection.count = 2;
    }
    worker.node->worker_count = selection.count;
    worker.visible_gpus = selection.visible;
    struct value *indices = value_list();
    for (size_t i = 0; i < selection.count; i++) {
        const int listed = selection_listed_index(selection.indices[i]);
        worker.node->indices[i] = selection.indices[i];
        worker.node->numbers[i] = listed >= 0 ? listed : selection.indices[i];
        value_append(indices, value_integer(selection.indices[i]));
    }
    channel_send(worker.pipe, MESSAGE_CHOSEN, (size_t)selection.visible, indices);
    value_free(indices);
    *first = selection.indices[0];
    return true;
}

static bool run_plan(int index) {
    const struct plan *plan = worker.plan;
    struct run run = {.gpu = &worker.gpu, .first_gpu = index == FIND_THE_GPUS};
    run.deadline = plan->deadline;
    TRY(!run.first_gpu || find_the_gpus(&index));
    TRY(describe_gpu(run.gpu, index));

    for (run.job = plan->jobs; run.job < plan->jobs + plan->job_count; run.job++) {
        worker.state->job = (int)(run.job - plan->jobs);
        TRY(run_job(&run));
        if (worker.skips_the_rest) {
            break;
        }
        worker.job_start += run.job->trial_count;
    }
    return cuda_started(run.gpu);
}

// After a fault, the card's records may name its cause.
static void read_sensors_last(void) {
    if (worker.health.has_context) {
        worker_set_phase("", "reading the sensors");
        health_watch_read_all(&worker.health, NULL);
        worker_send_verdict();
    }
}

static void find_lost_gpus(void) {
    bool whole_node =
        strcasecmp(worker.plan->devices, "all") == 0 && !getenv("CUDA_VISIBLE_DEVICES");
    if (whole_node && !worker.plan->jobs->workload->only_describes) {
        worker.node->lost_gpus = sensors_lost_gpus(worker.visible_gpus);
    }
}

static void stop_on_signal(int number) {
    worker.state->watch.stop = number;
}

static void leave_without_memory(void) {
    worker.state->out_of_memory = true;
    _exit(EXIT_FAILURE);
}

void worker_main(const struct plan *plan, int index, int pipe, struct node *node, size_t rank) {
    struct worker_state *state = &node->workers[rank];
    state->pid = getpid();
    worker.node = node;
    worker.plan = plan;
    worker.state = state;
    worker.pipe = pipe;
    worker.gpu.watch = &state->watch;
    on_out_of_memory(leave_without_memory);
    signals_catch(stop_on_signal);
    worker.finished = must_allocate(plan_trial_count(plan), sizeof *worker.finished);
    health_watch_init(&worker.health, &worker.gpu.device, plan->jobs->loopback);
    sensors_start(&state->watch.stop);

    // A failure is sent before the release, which can hang on a GPU that has faulted.
    struct error *error = &worker.gpu.error;
    bool ran = run_plan(index);
    state->gone = true;
    if (!ran) {
        worker_send_text(MESSAGE_FAILURE, error->kind, error->message);
    }
    read_sensors_last();
    if (index == FIND_THE_GPUS) {
        find_lost_gpus();
    }
    worker_set_phase("", "releasing the GPU");
    if (!gpu_close(&worker.gpu) && ran) {
        worker_send_text(MESSAGE_FAILURE, error->kind, error->message);
    }
    trace_phase(NULL);
    free(worker.finished);
    health_watch_free(&worker.health);
    gpu_enter_call(&worker.gpu,
                   "release"); // the context goes with the process, and that too can hang
}
