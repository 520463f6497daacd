#include "gpubench/result.h"

#include "core/allocate.h"
#include "gpubench/evidence.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const status_names[] = {
    [STATUS_SKIP] = "skip",   [STATUS_PASS] = "pass", [STATUS_INCOMPLETE] = "incomplete",
    [STATUS_ERROR] = "error", [STATUS_FAIL] = "fail", NULL};

const char *const severity_names[] = {"warning", "incomplete", "error", "fail", NULL};

const char *const action_names[] = {"none",         "retry",         "stop-process", "reset-gpu",
                                    "reboot-node",  "check-cooling", "check-power",  "reseat",
                                    "check-fabric", "fix-software",  "replace",      NULL};

const char *const subject_names[] = {"records",   "memory",     "arithmetic", "speed",
                                     "host_link", "peer_links", NULL};

const char *const evidence_names[] = {"not-asked", "not-applicable", "not-shown",
                                      "shown",     "failed",         NULL};

const char *status_name(enum status status) {
    return status_names[status];
}

int status_exit_code(enum status status) {
    static const int EXIT_CODES[] = {[STATUS_SKIP] = 4,
                                     [STATUS_PASS] = 0,
                                     [STATUS_INCOMPLETE] = 4,
                                     [STATUS_ERROR] = 3,
                                     [STATUS_FAIL] = 1};
    return EXIT_CODES[status];
}

bool status_is_trouble(enum status status) {
    return status > STATUS_PASS;
}

void status_raise(enum status *status, char **reason, enum status raised, const char *format, ...) {
    if (raised > *status) {
        va_list arguments;
        va_start(arguments, format);
        char *text = must_format_list(format, arguments);
        va_end(arguments);
        free(*reason);
        *reason = text;
        *status = raised;
    }
}

const struct metric *metric_find(const struct metric *definitions, const char *name) {
    for (const struct metric *metric = definitions; metric && metric->name; metric++) {
        if (strcmp(metric->name, name) == 0) {
            return metric;
        }
    }
    return NULL;
}

const struct metric *metric_with_role(const struct metric *definitions, enum metric_role role) {
    for (const struct metric *metric = definitions; metric && metric->name; metric++) {
        if (metric->roles & role) {
            return metric;
        }
    }
    return NULL;
}

void result_init(struct result *result, const char *workload, const char *variant,
                 const char *device, const struct metric *definitions) {
    record_init(&result_type, result);
    result->definitions = definitions;
    text_assign(&result->workload, workload);
    text_assign(&result->variant, variant);
    text_assign(&result->device, device);
    STATUS_SET(result, STATUS_INCOMPLETE, "nothing was verified");
    result->params = value_record();
    result->metrics = value_record();
    result->faults = value_list();
    result->warnings = value_list();
    result->notes = value_list();
    result->details = value_record();
    result->series = value_list();
    for (const struct metric *metric = definitions; metric && metric->name; metric++) {
        value_set(result->metrics, metric->name, value_null());
    }
}

void result_free(struct result *result) {
    record_clear(&result_type, result);
}

void result_explain(struct result *result, enum status status, const char *reason) {
    if (!result->judged || status > result->status) {
        result->judged = true;
        STATUS_SET(result, status, reason);
    }
}

void result_pass(struct result *result) {
    result_explain(result, STATUS_PASS, NULL);
}

// As for heat or an Xid, as against the user's own kernel.
static bool failed_for_hardware_finding(const struct result *result) {
    LIST_EACH(finding, result->findings) {
        if (text_equal(finding->text, result->reason) && finding->action != ACTION_FIX_SOFTWARE) {
            return true;
        }
    }
    return false;
}

void result_judge(struct result *result, enum status status, const char *reason_format, ...) {
    va_list arguments;
    va_start(arguments, reason_format);
    char *reason = must_format_list(reason_format, arguments);
    va_end(arguments);
    // The finding stays in its list, but wrong data has only the reason to stand in.
    if (status == STATUS_FAIL && failed_for_hardware_finding(result)) {
        result->judged = false;
    }
    result_explain(result, status, reason);
    free(reason);
}

void result_not_applicable(struct result *result, const char *reason) {
    result_explain(result, STATUS_SKIP, reason);
    result->not_applicable = result->status == STATUS_SKIP;
}

void result_remark(struct result *result, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    free(result->remark);
    result->remark = must_format_list(format, arguments);
    va_end(arguments);
}

void result_metric(struct result *result, const char *name, double number) {
    const struct metric *metric = metric_find(result->definitions, name);
    assert(metric && "a workload defines each metric that it sets");
    bool whole =
        (metric->unit == UNIT_COUNT || metric->unit == UNIT_BYTES) && fabs(number) < 0x1p63;
    value_set(result->metrics, name, whole ? value_integer(llround(number)) : value_real(number));
}

void result_fault(struct result *result, struct value *fault) {
    if (result->faults->count < RESULT_FAULTS_KEPT) {
        value_append(result->faults, fault);
    } else {
        value_free(fault);
    }
}

void result_warn(struct result *result, const char *format, ...) {
    if (result->warnings->count < RESULT_WARNINGS_KEPT) {
        va_list arguments;
        va_start(arguments, format);
        value_append_once(result->warnings, value_take_text(must_format_list(format, arguments)));
        va_end(arguments);
    }
}

void result_note(struct result *result, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    value_append(result->notes, value_take_text(must_format_list(format, arguments)));
    va_end(arguments);
}

void result_set_variant(struct result *result, const char *variant) {
    text_assign(&result->variant, variant);
}
