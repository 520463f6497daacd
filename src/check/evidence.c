#include "check/evidence.h"

#include "check/findings.h"
#include "check/modes.h"
#include "check/speed.h"
#include "core/allocate.h"
#include "gpubench/workload.h"

#include <stdlib.h>

static const struct {
    enum finding_code code;
    const char *lead;
} NOT_SHOWN[SUBJECT_COUNT] = {
    [SUBJECT_RECORDS] = {FINDING_RECORDS_NOT_SHOWN, "the card's own records are unknown"},
    [SUBJECT_MEMORY] = {FINDING_NOT_SHOWN, "the memory was not tested"},
    [SUBJECT_ARITHMETIC] = {FINDING_NOT_SHOWN, "the arithmetic was not tested"},
    [SUBJECT_SPEED] = {FINDING_SPEED_NOT_SHOWN, "the speed was not judged"},
    [SUBJECT_HOST_LINK] = {FINDING_NOT_SHOWN, "the link to the host was not tested"},
    [SUBJECT_PEER_LINKS] = {FINDING_PEER_LINKS_NOT_SHOWN,
                            "the links to other GPUs were not tested"},
};

// What one GPU's results say of one subject.
struct subject_outcome {
    enum evidence evidence;
    char *why_not_shown;
    bool explained; // what was not shown, by another finding
};

// A result also fails for what was noticed while it ran, such as an Xid. Its answers are then not
// known to be wrong, and where it was only too slow they are known to be right.
static enum evidence evidence_of_failure(const struct result *result) {
    enum test_subject cause = SUBJECT_OF_THE_WORK;
    LIST_EACH(finding, result->findings) {
        cause = text_equal(finding->text, result->reason) ? finding_subject(finding) : cause;
    }
    if (cause == SUBJECT_OF_THE_WORK || value_first(result->faults)) {
        return EVIDENCE_FAILED;
    }
    return cause == SUBJECT_SPEED ? EVIDENCE_SHOWN : EVIDENCE_NOT_SHOWN;
}

static void add_result(struct subject_outcome *outcome, const struct result *result,
                       enum test_subject subject) {
    if (!(result_shows(result) & SUBJECT_BIT(subject))) {
        return;
    }
    enum evidence evidence = EVIDENCE_NOT_SHOWN;
    if (result->status == STATUS_PASS) {
        evidence = EVIDENCE_SHOWN;
    } else if (result->status == STATUS_FAIL) {
        evidence = evidence_of_failure(result);
    } else if (result->status == STATUS_SKIP && result->not_applicable) {
        evidence = EVIDENCE_NOT_APPLICABLE;
    } else if (!outcome->why_not_shown) {
        text_assign(&outcome->why_not_shown, result->reason);
    }
    if (subject == SUBJECT_SPEED) {
        outcome->explained |= status_is_trouble(result->status) ||
                              findings_have(&result->findings, FINDING_TIME_SHARED);
    } else {
        outcome->explained |= status_is_trouble(result->status) && evidence != EVIDENCE_SHOWN;
    }
    outcome->evidence = evidence > outcome->evidence ? evidence : outcome->evidence;
}

static bool has_failure(const struct finding_list *findings, enum test_subject subject) {
    LIST_EACH(finding, *findings) {
        if (finding_subject(finding) == subject && finding->severity == SEVERITY_FAIL) {
            return true;
        }
    }
    return false;
}

static enum status worst_result(const struct report *report, const char *uuid) {
    enum status worst = STATUS_SKIP;
    LIST_EACH(result, report->results) {
        worst = text_equal(result->device, uuid) && result->status > worst ? result->status : worst;
    }
    return worst;
}

// Where every other GPU is busy or sick, this one is as good as tested alone.
static bool has_partner(const struct report *report, const struct device *device) {
    LIST_EACH(other, report->devices) {
        if (other != device && !mode_excuses(other, SUBJECT_PEER_LINKS) &&
            !status_is_trouble(worst_result(report, other->uuid))) {
            return true;
        }
    }
    return false;
}

static struct subject_outcome weigh(const struct report *report, const struct verdict *verdict,
                                    enum test_subject subject, bool required) {
    const struct device *device = report_device(report, verdict->device, NULL);
    struct subject_outcome outcome = {0};
    bool failed = has_failure(&verdict->findings, subject);
    LIST_EACH(result, report->results) {
        if (text_equal(result->device, verdict->device)) {
            failed |= has_failure(&result->findings, subject);
            add_result(&outcome, result, subject);
        }
    }
    const bool in_part = outcome.evidence == EVIDENCE_SHOWN && outcome.explained;
    if (subject == SUBJECT_SPEED) { // right answers say nothing of it
        text_assign(&outcome.why_not_shown, NULL);
        outcome.evidence = speed_evidence(report, device, required, &outcome.why_not_shown);
    } else if (in_part || (required && outcome.evidence == EVIDENCE_NOT_ASKED)) {
        outcome.evidence = EVIDENCE_NOT_SHOWN;
    }
    const bool lacks_it = mode_excuses(device, subject) ||
                          (subject == SUBJECT_PEER_LINKS && !has_partner(report, device));
    if (outcome.evidence == EVIDENCE_NOT_SHOWN && lacks_it && !outcome.explained) {
        outcome.evidence = EVIDENCE_NOT_APPLICABLE;
    }
    outcome.evidence = failed ? EVIDENCE_FAILED : outcome.evidence;
    return outcome;
}

// The warning for one subject could be allowed. That nothing at all was shown cannot.
static void report_not_shown(struct verdict *verdict, enum test_subject subject, const char *why,
                             bool nothing_shown) {
    why = why ? why : "no test of it ran";
    findings_add(&verdict->findings,
                 nothing_shown ? FINDING_NOTHING_SHOWN : NOT_SHOWN[subject].code, "%s: %s",
                 nothing_shown ? "nothing was verified" : NOT_SHOWN[subject].lead, why);
}

void judge_evidence(struct report *report, unsigned must_show) {
    LIST_EACH(verdict, report->verdicts) {
        const bool nothing_shown = worst_result(report, verdict->device) == STATUS_SKIP;
        for (enum test_subject subject = 0; subject < SUBJECT_COUNT; subject++) {
            const struct subject_outcome outcome =
                weigh(report, verdict, subject, must_show & SUBJECT_BIT(subject));
            verdict->evidence[subject] = outcome.evidence;
            if (outcome.evidence == EVIDENCE_NOT_SHOWN && !outcome.explained) {
                report_not_shown(verdict, subject, outcome.why_not_shown, nothing_shown);
            }
            free(outcome.why_not_shown);
        }
    }
}
