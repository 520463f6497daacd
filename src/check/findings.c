#include "check/findings.h"

#include "core/allocate.h"
#include "core/lists.h"

#include <stdlib.h>
#include <strings.h>

// Output stays bounded, and warnings can never crowd out a failure.
enum { FINDINGS_KEPT_PER_SEVERITY = 32 };

const struct finding_row finding_rows[FINDING_COUNT] = {
#define ROW(code, severity, action, ...)                                                           \
    {code, SEVERITY_##severity, ACTION_##action, ABOUT, __VA_ARGS__},
#define FINDING(name, ...) ROW(__VA_ARGS__, false, false)
#define FIRM_FINDING(name, ...) ROW(__VA_ARGS__, true, false)
#define INPUT_FINDING(name, ...) ROW(__VA_ARGS__, true, true)
#include "check/findings.def"
};

// FINDING_COUNT for a code that this release does not know.
static enum finding_code code_named(const char *code) {
    int found = 0;
    while (found < FINDING_COUNT && strcasecmp(finding_rows[found].code, code) != 0) {
        found++;
    }
    return (enum finding_code)found;
}

bool policy_allow(struct policy *policy, const char *codes, struct error *error) {
    struct split_list list;
    TRY(list_split(codes, &list, error));
    for (size_t i = 0; i < list.count; i++) {
        enum finding_code code = code_named(list.items[i]);
        if (code == FINDING_COUNT) {
            return FAIL(error, ERROR_INPUT,
                        "'%s' is not the code of a finding; `gpubench health --help` lists them",
                        list.items[i]);
        }
        if (finding_rows[code].firm) {
            return FAIL(error, ERROR_INPUT,
                        "'%s' cannot be allowed, since it leaves no answer that can be trusted",
                        list.items[i]);
        }
        policy->allowed[code] = true;
    }
    return true;
}

bool policy_allows(const struct policy *policy, const char *code) {
    enum finding_code known = code_named(code);
    return policy && known < FINDING_COUNT && policy->allowed[known];
}

struct finding *findings_add_copy(struct finding_list *findings, const struct finding *finding) {
    size_t alike = 0;
    LIST_EACH(other, *findings) {
        if (text_equal(other->code, finding->code) && text_equal(other->text, finding->text)) {
            return NULL;
        }
        alike += other->severity == finding->severity && other->allowed == finding->allowed;
    }
    return alike < FINDINGS_KEPT_PER_SEVERITY
               ? LIST_APPEND(*findings, record_copy(&finding_type, finding))
               : NULL;
}

static struct finding finding_of(enum finding_code code, const char *text) {
    const struct finding_row *row = &finding_rows[code];
    return (struct finding){.code = (char *)row->code,
                            .severity = row->severity,
                            .action = row->action,
                            .text = (char *)text};
}

struct finding *findings_add(struct finding_list *findings, enum finding_code code,
                             const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const struct finding finding = finding_of(code, must_format_list(format, arguments));
    va_end(arguments);
    struct finding *added = findings_add_copy(findings, &finding);
    free(finding.text);
    return added;
}

void findings_add_all(struct finding_list *findings, const struct finding_list *more) {
    LIST_EACH(finding, *more) {
        findings_add_copy(findings, finding);
    }
}

struct finding *findings_find(const struct finding_list *findings, const char *code) {
    LIST_EACH(finding, *findings) {
        if (text_equal(finding->code, code)) {
            return finding;
        }
    }
    return NULL;
}

bool findings_have(const struct finding_list *findings, enum finding_code code) {
    return findings_find(findings, finding_rows[code].code);
}

const struct finding *findings_cause_of(const struct finding_list *findings, enum status status) {
    LIST_EACH(finding, *findings) {
        if (finding_status(finding, NULL) == status) {
            return finding;
        }
    }
    return NULL;
}

// Within one severity the hardware comes before the user's own input, and wrong data first of all.
static int gravity_of(const struct finding *finding) {
    enum { OF_THE_INPUT, OF_THE_HARDWARE, LOST_DATA, WRONG_DATA };
    switch (code_named(finding->code)) {
    case FINDING_WRONG_DATA:
    case FINDING_PEER_WRONG_DATA:
        return WRONG_DATA;
    case FINDING_PEER_DATA_LOST:
        return LOST_DATA;
    default:
        return finding_is_about_input(finding) ? OF_THE_INPUT : OF_THE_HARDWARE;
    }
}

int finding_rank(const struct finding *finding) {
    enum { STEP = 64 }; // more than there are actions
    if (!finding || finding->allowed) {
        return 0;
    }
    return 1 + ((int)finding->severity * STEP + gravity_of(finding)) * STEP + (int)finding->action;
}

void findings_sort(struct finding_list *findings) {
    struct finding *unsorted = findings->first;
    findings->first = findings->last = NULL;
    while (unsorted) {
        struct finding *finding = unsorted;
        unsorted = finding->next;
        struct finding **place = &findings->first;
        while (*place && finding_rank(*place) >= finding_rank(finding)) {
            place = &(*place)->next;
        }
        finding->next = *place;
        *place = finding;
        findings->last = finding->next ? findings->last : finding;
    }
}

enum action findings_action(const struct finding_list *sorted) {
    return sorted->first && !sorted->first->allowed ? sorted->first->action : ACTION_NONE;
}

static const struct finding_row *row_of(const struct finding *finding) {
    static const struct finding_row UNKNOWN = {.subject = SUBJECT_OF_THE_WORK};
    const enum finding_code code = code_named(finding->code);
    return code < FINDING_COUNT ? &finding_rows[code] : &UNKNOWN;
}

const char *finding_meaning(const struct finding *finding) {
    return row_of(finding)->meaning;
}

bool finding_is(const struct finding *finding, enum finding_code code) {
    return text_equal(finding->code, finding_rows[code].code);
}

bool finding_is_about_input(const struct finding *finding) {
    return row_of(finding)->about_input;
}

enum test_subject finding_subject(const struct finding *finding) {
    return row_of(finding)->subject;
}

enum status finding_status(const struct finding *finding, const struct policy *policy) {
    static const enum status STATUSES[] = {[SEVERITY_WARNING] = STATUS_PASS,
                                           [SEVERITY_INCOMPLETE] = STATUS_INCOMPLETE,
                                           [SEVERITY_ERROR] = STATUS_ERROR,
                                           [SEVERITY_FAIL] = STATUS_FAIL};
    if (finding->allowed) {
        return STATUS_PASS;
    }
    bool strict = policy && policy->strict && finding->severity == SEVERITY_WARNING &&
                  !finding_is_about_input(finding);
    return strict ? STATUS_FAIL : STATUSES[finding->severity];
}

void result_finding(struct result *result, enum finding_code code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = must_format_list(format, arguments);
    va_end(arguments);
    struct finding finding = finding_of(code, text);
    finding.allowed = policy_allows(result->policy, finding.code);
    findings_add_copy(&result->findings, &finding);
    if (finding.severity == SEVERITY_WARNING) {
        result_warn(result, "%s", text);
    } else if (!finding.allowed) {
        result_explain(result, finding_status(&finding, NULL), text);
    }
    free(text);
}

enum finding_code finding_for_error(enum error_kind kind) {
    switch (kind) {
    case ERROR_DEVICE:
        return FINDING_GPU_FAULT;
    case ERROR_HANG:
        return FINDING_GPU_HANG;
    case ERROR_USER_CODE:
        return FINDING_KERNEL_FAULT;
    case ERROR_BUSY:
        return FINDING_GPU_BUSY;
    case ERROR_NO_ROOM:
        return FINDING_TOO_LITTLE_MEMORY;
    case ERROR_STOPPED:
        return FINDING_NOT_FINISHED;
    default:
        return FINDING_COULD_NOT_RUN;
    }
}
