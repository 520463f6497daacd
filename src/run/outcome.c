#include "run/outcome.h"

#include "check/findings.h"
#include "core/allocate.h"
#include "core/origin.h"
#include "gpubench/scale.h"
#include "run/selection.h"

#include <stdlib.h>

void outcome_free(struct outcome *outcome, const struct plan *plan) {
    for (struct gpu_outcome *gpu = outcome->gpus; gpu < outcome->gpus + outcome->gpu_count; gpu++) {
        for (size_t i = 0; i < plan_trial_count(plan); i++) {
            record_free(&result_type, gpu->slots[i].result);
            list_clear(&result_type, &gpu->slots[i].extras);
        }
        free(gpu->slots);
        record_free(&verdict_type, gpu->verdict);
        record_free(&device_type, gpu->device);
    }
}

static void *copy_or_null(const struct record_type *type, const void *record) {
    return record ? record_copy(type, record) : NULL;
}

void outcome_so_far(const struct outcome *outcome, const struct plan *plan, struct outcome *copy) {
    *copy = *outcome;
    for (struct gpu_outcome *gpu = copy->gpus; gpu < copy->gpus + copy->gpu_count; gpu++) {
        const struct slot *slots = gpu->slots;
        gpu->device = copy_or_null(&device_type, gpu->device);
        gpu->verdict = copy_or_null(&verdict_type, gpu->verdict);
        gpu->slots = must_allocate(plan_trial_count(plan), sizeof *slots);
        for (size_t i = 0; i < plan_trial_count(plan); i++) {
            gpu->slots[i].result = copy_or_null(&result_type, slots[i].result);
            gpu->slots[i].final = slots[i].final;
            LIST_EACH(extra, slots[i].extras) {
                LIST_APPEND(gpu->slots[i].extras, record_copy(&result_type, extra));
            }
        }
        if (gpu->trouble.kind == ERROR_NONE) {
            error_record(&gpu->trouble, ERROR_STOPPED, "%s", STILL_RUNNING);
        }
    }
}

struct report *report_begin(int argc, char *const *argv, bool injected) {
    struct report *report = report_new(argc, argv);
    report->simulated = REPORTS_ARE_SIMULATED;
    report->injected = injected;
    report->host = origin_host();
    report->started = origin_time();
    return report;
}

static struct result *add_result(struct report *report, const struct job *job,
                                 struct result *result) {
    result->policy = job->policy;
    result->judged = true;
    return LIST_APPEND(report->results, result);
}

static struct result *add_slot(struct report *report, const struct job *job,
                               const struct trial *trial, struct slot *slot, const char *uuid) {
    struct result *result = slot->result;
    if (!result) {
        result = must_allocate(1, sizeof *result);
        trial_begin(job, trial, uuid, result);
    }
    add_result(report, job, result);
    for (struct result *extra = slot->extras.first, *next = NULL; extra; extra = next) {
        next = extra->next;
        add_result(report, job, extra);
    }
    *slot = (struct slot){.final = slot->final};
    return result;
}

// A failure that was already found keeps its reason.
static void add_trouble(struct result *result, const struct error *trouble) {
    result->judged = result->status == STATUS_FAIL;
    result_finding(result, finding_for_error(trouble->kind), "%s", trouble->message);
    if (!text_equal(result->reason, trouble->message)) {
        result_warn(result, "%s", trouble->message);
    }
}

// The first unfinished result carries the trouble; those after it were not run. With no GPU,
// each carries it. False where no result was left to carry it.
static bool add_results(struct report *report, const struct plan *plan, struct gpu_outcome *gpu,
                        const struct device *device, bool alone) {
    const char *uuid = device ? device->uuid : NULL;
    bool told = gpu->trouble.kind == ERROR_NONE;
    struct slot *slot = gpu->slots;
    for (const struct job *job = plan->jobs; job < plan->jobs + plan->job_count; job++) {
        for (size_t i = 0; i < job->trial_count; i++, slot++) {
            if ((!slot->result && !trial_applies(job, &job->trials[i], device)) ||
                (alone && job->in_check && job->workload->needs_other_gpus)) {
                continue;
            }
            struct result *result = add_slot(report, job, &job->trials[i], slot, uuid);
            if (!slot->final && (!told || !uuid)) {
                add_trouble(result, &gpu->trouble);
                told = true;
            } else if (!slot->final && result->status != STATUS_FAIL) {
                STATUS_SET(result, STATUS_INCOMPLETE, "not run to its end");
                result->not_run = true;
            }
        }
    }
    return told;
}

static struct device *stand_in_device(int index) {
    struct device *device = device_unknown(index);
    device->node_index = selection_listed_index(index);
    return device;
}

static void add_gpu(struct report *report, const struct plan *plan, struct gpu_outcome *gpu,
                    bool alone) {
    struct device *device = gpu->device ? gpu->device : stand_in_device(gpu->index);
    struct verdict *verdict = gpu->verdict ? gpu->verdict : record_new(&verdict_type);
    gpu->device = NULL;
    gpu->verdict = NULL;
    LIST_APPEND(report->devices, device);
    LIST_APPEND(report->verdicts, verdict);
    text_assign(&verdict->device, device->uuid);
    verdict->not_tested = verdict->not_tested ? verdict->not_tested : value_list();
    const struct error *trouble = &gpu->trouble;
    if (!add_results(report, plan, gpu, device, alone) && trouble->kind != ERROR_STOPPED) {
        result_finding(report->results.last, finding_for_error(trouble->kind), "%s",
                       trouble->message);
    }
}

// The second worker on one card only plays its peer, so only its trouble counts.
static void add_twin(struct report *report, const struct gpu_outcome *twin) {
    if (twin->trouble.kind != ERROR_NONE) {
        findings_add(&report->verdicts.last->findings, finding_for_error(twin->trouble.kind), "%s",
                     twin->trouble.message);
    }
}

void report_add_outcome(struct report *report, const struct plan *plan, struct outcome *outcome) {
    report->verdicts.listed = true;
    for (struct gpu_outcome *gpu = outcome->gpus; gpu < outcome->gpus + outcome->gpu_count; gpu++) {
        if (gpu->index < 0) {
            findings_add(&report->findings, finding_for_error(gpu->trouble.kind), "%s",
                         gpu->trouble.message);
            add_results(report, plan, gpu, NULL, true);
        } else if (gpu > outcome->gpus && gpu->index == gpu[-1].index) {
            add_twin(report, gpu);
        } else {
            add_gpu(report, plan, gpu, outcome->gpu_count == 1);
        }
    }
}
