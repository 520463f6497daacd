#include "run/group/node_report.h"

#include "core/allocate.h"
#include "run/plan.h"

#include <stdlib.h>

void node_finding(struct cluster_node *node, enum finding_code code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = must_format_list(format, arguments);
    va_end(arguments);
    findings_add(&node->report->findings, code, "%s", text);
    free(text);
}

static void add_gpu(struct cluster_node *node, const struct job *job, const struct device *device) {
    struct cluster_gpu *gpu = &node->gpus[node->gpu_count];
    *gpu = (struct cluster_gpu){
        .node = node,
        .rail = node->gpu_count++,
        .device = LIST_APPEND(node->report->devices, record_copy(&device_type, device)),
        .verdict = LIST_APPEND(node->report->verdicts, record_new(&verdict_type)),
        .results = (struct result **)must_allocate(job->trial_count, sizeof(void *)),
    };
    text_assign(&gpu->verdict->device, device->uuid);
    gpu->verdict->not_tested = value_list();
    for (size_t i = 0; i < job->trial_count; i++) {
        struct result *result = must_allocate(1, sizeof *result);
        trial_begin(job, &job->trials[i], device->uuid, result);
        gpu->results[i] = LIST_APPEND(node->report->results, result);
    }
}

static struct report *decode(struct value *sent) {
    if (sent->kind != VALUE_RECORD) {
        value_free(sent);
        return NULL;
    }
    return record_decode(&report_type, sent, &(struct error){0});
}

bool node_take_devices(struct cluster_node *node, const struct job *job, struct value *sent) {
    struct report *report = decode(sent);
    const bool fits = report && report->devices.count <= MAX_GPUS;
    if (fits) {
        node->gpus = must_allocate(report->devices.count + 1, sizeof *node->gpus);
        LIST_EACH(device, report->devices) {
            add_gpu(node, job, device);
        }
    }
    record_free(&report_type, report);
    return fits;
}

static void add_to_result(struct result *result, const struct result *own) {
    LIST_EACH(finding, own->findings) {
        findings_add_copy(&result->findings, finding);
        if (status_is_trouble(finding_status(finding, NULL))) {
            result_explain(result, finding_status(finding, NULL), finding->text);
        }
    }
    text_assign(&result->shared_with, own->shared_with);
    VALUE_EACH(warning, own->warnings) {
        result_warn(result, "%s", warning->text);
    }
    VALUE_EACH(detail, own->details) {
        value_set(result->details, detail->name, value_copy(detail));
    }
}

static void add_to_gpu(struct cluster_gpu *gpu, const struct job *job,
                       const struct report *report) {
    size_t trial = 0;
    LIST_EACH(result, report->results) {
        if (text_equal(result->device, gpu->device->uuid) && trial < job->trial_count) {
            add_to_result(gpu->results[trial++], result);
        }
    }
    LIST_EACH(verdict, report->verdicts) {
        if (text_equal(verdict->device, gpu->device->uuid)) {
            findings_add_all(&gpu->verdict->findings, &verdict->findings);
            VALUE_EACH(gap, verdict->not_tested) {
                value_append_once(gpu->verdict->not_tested, value_copy(gap));
            }
        }
    }
}

bool node_take_report(struct cluster_node *node, const struct job *job, struct value *sent) {
    struct report *report = decode(sent);
    if (!report) {
        return false;
    }
    findings_add_all(&node->report->findings, &report->findings);
    for (size_t rail = 0; rail < node->gpu_count; rail++) {
        add_to_gpu(&node->gpus[rail], job, report);
    }
    record_free(&report_type, report);
    return true;
}

// What befell the whole node is also each GPU's, so that none of them passes.
void node_close_results(struct cluster_node *node) {
    LIST_EACH(result, node->report->results) {
        if (!result->judged) {
            result_explain(result, STATUS_INCOMPLETE, "not run to its end");
            result->not_run = true;
        }
    }
    LIST_EACH(verdict, node->report->verdicts) {
        findings_add_all(&verdict->findings, &node->report->findings);
    }
    if (node->gpu_count > 0) {
        list_clear(&finding_type, &node->report->findings);
    }
}

void node_free(struct cluster_node *node) {
    for (size_t rail = 0; rail < node->gpu_count; rail++) {
        value_free(node->gpus[rail].reply);
        free((void *)node->gpus[rail].results);
    }
    free(node->gpus);
    free(node->host);
    record_free(&report_type, node->report);
}
