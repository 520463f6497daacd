#include "check/verdicts.h"

#include "check/speed.h"
#include "core/allocate.h"
#include "core/gpu_key.h"
#include "core/map.h"
#include "gpubench/workload.h"

#include <stdlib.h>

// "matmul-stress wgmma: TEXT". A step that only reads the card's records needs no name.
static char *name_result(const struct result *result, const char *text) {
    const struct workload *workload = workload_find(result->workload);
    if (text && workload && workload->without_context) {
        return must_copy_text(text);
    }
    bool names_variant = result->variant && !text_equal(result->workload, result->variant);
    return must_format("%s%s%s: %s", result->workload, names_variant ? " " : "",
                       names_variant ? result->variant : "",
                       text ? text : status_name(result->status));
}

static bool has_finding_for(const struct result *result, const char *text) {
    LIST_EACH(finding, result->findings) {
        if (text_equal(finding->text, text)) {
            return true;
        }
    }
    return false;
}

static void add_named(struct finding_list *findings, enum finding_code code,
                      const struct result *result, const char *text) {
    char *named = name_result(result, text);
    findings_add(findings, code, "%s", named);
    free(named);
}

static enum finding_code finding_for_status(enum status status) {
    if (status == STATUS_FAIL) {
        return FINDING_WRONG_DATA;
    }
    return status == STATUS_ERROR ? FINDING_COULD_NOT_RUN : FINDING_NOT_FINISHED;
}

static bool has_trouble_without_finding(const struct result *result) {
    return status_is_trouble(result->status) && !result->not_run &&
           !has_finding_for(result, result->reason);
}

bool result_has_wrong_data(const struct result *result) {
    return result->status == STATUS_FAIL && has_trouble_without_finding(result);
}

void findings_add_result(struct finding_list *findings, const struct result *result) {
    if (has_trouble_without_finding(result)) {
        add_named(findings, finding_for_status(result->status), result, result->reason);
    }
    LIST_EACH(finding, result->findings) {
        // What a card says of itself reads the same during any work, and is listed once.
        struct finding named = *finding;
        named.text = finding->severity == SEVERITY_WARNING || finding->allowed
                         ? must_copy_text(finding->text)
                         : name_result(result, finding->text);
        findings_add_copy(findings, &named);
        free(named.text);
    }
    VALUE_EACH(warning, result->warnings) {
        if (!has_finding_for(result, warning->text)) {
            add_named(findings, FINDING_TEST_REMARK, result, warning->text);
        }
    }
}

void findings_add_trouble(struct finding_list *findings, enum status status, const char *reason) {
    if (status_is_trouble(status)) {
        findings_add(findings,
                     status == STATUS_FAIL ? FINDING_RUN_FAILED : finding_for_status(status), "%s",
                     reason ? reason : status_name(status));
    }
}

static void apply_policy(struct finding_list *findings, const struct policy *policy) {
    LIST_EACH(finding, *findings) {
        finding->allowed |= policy_allows(policy, finding->code);
    }
    findings_sort(findings);
}

// With --strict a warning is a failure, and so outranks an error that is listed before it.
static void raise_by_findings(enum status *status, char **reason,
                              const struct finding_list *findings, const struct policy *policy) {
    LIST_EACH(finding, *findings) {
        enum status raised = finding_status(finding, policy);
        if (status_is_trouble(raised)) {
            status_raise(status, reason, raised, "%s", finding->text);
        }
    }
}

void verdict_apply_findings(struct verdict *verdict, const struct policy *policy) {
    apply_policy(&verdict->findings, policy);
    verdict->action = findings_action(&verdict->findings);
    verdict->findings.listed = true;
    record_state_field(&verdict_type, verdict, offsetof(struct verdict, action));
    raise_by_findings(&verdict->status, &verdict->reason, &verdict->findings, policy);
}

const struct finding *verdict_leading_finding(const struct verdict *verdict) {
    LIST_EACH(finding, verdict->findings) {
        if (!finding->allowed && text_equal(finding->text, verdict->reason)) {
            return finding;
        }
    }
    const struct finding *worst = verdict->findings.first;
    return worst && !worst->allowed ? worst : NULL;
}

static enum status worst_verdict(const struct report *report) {
    enum status worst = STATUS_SKIP;
    LIST_EACH(verdict, report->verdicts) {
        worst = verdict->status > worst ? verdict->status : worst;
    }
    return worst;
}

static void list_untested(struct value *not_tested, const struct result *result) {
    const char *precision = value_get_text(result->params, PARAM_PRECISION);
    bool names_variant = !text_equal(result->workload, result->variant);
    value_append_once(not_tested,
                      value_format("%s%s%s%s%s: %s", result->workload, names_variant ? " " : "",
                                   names_variant ? result->variant : "", precision ? " " : "",
                                   precision ? precision : "", result->reason));
}

static void conclude_verdict(const struct report *report, struct verdict *verdict,
                             const struct policy *policy, const char *const *left_out) {
    const struct result *worst = NULL;
    LIST_EACH(result, report->results) {
        if (text_equal(result->device, verdict->device) && result->status == STATUS_FAIL &&
            workload_find(result->workload)->locates_faults) {
            findings_add_result(&verdict->findings, result);
        }
    }
    LIST_EACH(result, report->results) {
        if (text_equal(result->device, verdict->device)) {
            worst = worst && worst->status >= result->status ? worst : result;
            findings_add_result(&verdict->findings, result);
            if (result->status != STATUS_PASS && result->status != STATUS_FAIL) {
                list_untested(verdict->not_tested, result);
            }
        }
    }
    verdict_apply_findings(verdict, policy);
    // No verdict is ever better than its worst result, whatever the findings say.
    if (worst && worst->status == STATUS_PASS && verdict->status == STATUS_SKIP) {
        verdict->status = STATUS_PASS;
    } else if (worst && worst->status != STATUS_PASS) {
        char *reason = worst->status == STATUS_SKIP
                           ? must_format("nothing was verified: %s", worst->reason)
                           : name_result(worst, worst->reason);
        enum status status = worst->status == STATUS_SKIP ? STATUS_INCOMPLETE : worst->status;
        if (status > verdict->status) {
            findings_add(&verdict->findings, FINDING_NOT_FINISHED, "%s", reason);
            verdict_apply_findings(verdict, policy);
        }
        STATUS_RAISE(verdict, status, "%s", reason);
        free(reason);
    }
    list_unjudged_speeds(report, report_device(report, verdict->device, NULL), verdict->not_tested);
    for (; left_out && *left_out; left_out++) {
        value_append_once(verdict->not_tested, value_text(*left_out));
    }
}

// The reason names every GPU that is as bad as the worst.
static void summarise_verdicts(struct report *report) {
    enum { NAMED_IN_FULL = 3 };
    const enum status worst = worst_verdict(report);
    if (worst <= report->status) {
        return;
    }
    STATUS_SET(report, worst, status_is_trouble(worst) ? "" : NULL);
    size_t named = 0;
    LIST_EACH(verdict, report->verdicts) {
        if (verdict->status != worst || !report->reason) {
            continue;
        }
        text_append(&report->reason, "%s", named > 0 ? "; " : "");
        if (report->verdicts.count > 1) {
            text_append(&report->reason,
                        "GPU %d: ", device_number(report_device(report, verdict->device, NULL)));
        }
        text_append(&report->reason, "%s",
                    named++ < NAMED_IN_FULL ? verdict->reason : status_name(worst));
    }
}

void report_conclude(struct report *report, const struct policy *policy,
                     const char *const *left_out) {
    LIST_EACH(verdict, report->verdicts) {
        conclude_verdict(report, verdict, policy, left_out);
    }
    apply_policy(&report->findings, policy);
    raise_by_findings(&report->status, &report->reason, &report->findings, policy);
    summarise_verdicts(report);
}

// All trouble has a finding, even where only a status and a reason are known.
static void explain_status(struct verdict *verdict) {
    const struct finding *leading = verdict_leading_finding(verdict);
    if (!(leading && text_equal(leading->text, verdict->reason)) &&
        !findings_cause_of(&verdict->findings, verdict->status)) {
        findings_add_trouble(&verdict->findings, verdict->status, verdict->reason);
    }
    verdict_apply_findings(verdict, NULL);
}

struct verdict *verdict_of_run(const struct report *report) {
    const bool has_own_status =
        status_is_trouble(report->status) && report->status > worst_verdict(report);
    if (!has_own_status && !report->findings.first) {
        return NULL;
    }
    struct verdict *verdict = record_new(&verdict_type);
    STATUS_SET(verdict, has_own_status ? report->status : STATUS_PASS,
               has_own_status ? report->reason : NULL);
    findings_add_all(&verdict->findings, &report->findings);
    explain_status(verdict);
    return verdict;
}

static void reconcile_verdict(struct verdict *verdict, const struct result *worst, bool is_of_a_run,
                              const char *name) {
    if (worst && status_is_trouble(worst->status) && worst->status > verdict->status) {
        findings_add_result(&verdict->findings, worst);
        char *reason = name_result(worst, worst->reason);
        STATUS_SET(verdict, worst->status, reason);
        free(reason);
    }
    // A comparison keeps verdicts without the results behind them.
    if (is_of_a_run && verdict->device && verdict->status == STATUS_PASS && !worst) {
        STATUS_RAISE(verdict, STATUS_INCOMPLETE, "%s passes this GPU, but verified nothing on it",
                     name);
    }
    if (status_is_trouble(verdict->status) && !verdict->reason) {
        verdict->reason = must_format("%s gives no reason", name);
    }
    explain_status(verdict);
}

void report_reconcile(struct report *report, const char *name) {
    struct map worst_results = {0};
    enum status worst = STATUS_SKIP;
    LIST_EACH(result, report->results) {
        void **place = map_place(&worst_results, gpu_key(result->host, result->device).text);
        if (result->status > (*place ? ((struct result *)*place)->status : STATUS_SKIP)) {
            *place = result;
        }
        worst = result->status > worst ? result->status : worst;
    }
    const bool verified = worst != STATUS_SKIP || (report->runs >= 0 && report->verdicts.first);
    LIST_EACH(verdict, report->verdicts) {
        const struct result *its_worst =
            map_find(&worst_results, gpu_key(verdict->host, verdict->device).text);
        reconcile_verdict(verdict, its_worst, report->runs < 0, name);
        worst = verdict->status > worst ? verdict->status : worst;
    }
    map_free(&worst_results, NULL);
    LIST_EACH(finding, report->findings) {
        worst = finding_status(finding, NULL) > worst ? finding_status(finding, NULL) : worst;
    }
    const char *claim = status_name(report->status);
    if (status_is_trouble(worst)) {
        STATUS_RAISE(report, worst, "%s has the status '%s', but holds one that is '%s'", name,
                     claim, status_name(worst));
    } else if (!verified) {
        STATUS_RAISE(report, STATUS_INCOMPLETE, "%s has the status '%s', but verified nothing",
                     name, claim);
    }
    if (status_is_trouble(report->status) && !report->reason) {
        report->reason = must_format("%s gives no reason", name);
    }
}

static bool has_passing_result(const struct report *run, const struct verdict *verdict) {
    LIST_EACH(result, run->results) {
        if (result->status == STATUS_PASS && text_equal(result->device, verdict->device)) {
            return true;
        }
    }
    return false;
}

void verdict_excuse(struct verdict *verdict, const struct report *run,
                    const struct policy *policy) {
    const struct finding *cause = verdict_leading_finding(verdict);
    bool is_cause = cause && status_is_trouble(verdict->status) &&
                    (text_equal(cause->text, verdict->reason) ||
                     finding_status(cause, NULL) == verdict->status);
    if (is_cause && (finding_is_about_input(cause) || policy_allows(policy, cause->code))) {
        bool verified = !finding_is_about_input(cause) || has_passing_result(run, verdict);
        STATUS_SET(verdict, verified ? STATUS_PASS : STATUS_SKIP, NULL);
        text_assign(&verdict->reproduce, NULL);
    }
    struct finding_list kept = {0};
    LIST_EACH(finding, verdict->findings) {
        if (!finding_is_about_input(finding) || finding_is(finding, FINDING_PARTLY_COVERED)) {
            findings_add_copy(&kept, finding);
        }
    }
    list_clear(&finding_type, &verdict->findings);
    verdict->findings = kept;
    verdict_apply_findings(verdict, policy);
}

// `nodes` have trouble that is no one GPU's, such as a missing driver or GPU.
static char *count_trouble(size_t gpus, size_t all_gpus, size_t nodes) {
    char *text = must_copy_text("");
    if (gpus > 0) {
        text_append(&text, "%zu of %zu GPU%s", gpus, all_gpus, all_gpus == 1 ? "" : "s");
    }
    if (nodes > 0) {
        text_append(&text, "%s%zu node%s", gpus > 0 ? " and " : "", nodes, nodes == 1 ? "" : "s");
    }
    text_append(&text, " did not pass");
    return text;
}

void report_conclude_merged(struct report *report, const struct policy *policy) {
    size_t gpus = 0;
    size_t nodes = 0;
    LIST_EACH(verdict, report->verdicts) {
        verdict_apply_findings(verdict, policy);
        *(verdict->device ? &gpus : &nodes) += status_is_trouble(verdict->status);
    }
    report->status = worst_verdict(report);
    if (report->status == STATUS_SKIP) {
        STATUS_SET(report, STATUS_INCOMPLETE, "these runs verified nothing");
    } else if (gpus + nodes > 0) {
        report->reason = count_trouble(gpus, report->devices.count, nodes);
    }
    apply_policy(&report->findings, policy);
    raise_by_findings(&report->status, &report->reason, &report->findings, policy);
}

void report_conclude_again(struct report *report) {
    STATUS_SET(report, STATUS_SKIP, NULL);
    if (report->runs >= 0) {
        report_conclude_merged(report, NULL);
        return;
    }
    summarise_verdicts(report);
    if (report->status == STATUS_SKIP) {
        STATUS_SET(report, STATUS_INCOMPLETE, "nothing was verified on these GPUs");
    }
}
