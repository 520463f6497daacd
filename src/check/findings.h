// Raising a finding, and what a site says about findings.
#pragma once

#include "gpubench/evidence.h"
#include "gpubench/result.h"

C_API_BEGIN

enum finding_code {
#define FINDING(name, ...) FINDING_##name,
#define FIRM_FINDING FINDING
#define INPUT_FINDING FINDING
#include "check/findings.def"
#undef INPUT_FINDING
#undef FIRM_FINDING
#undef FINDING
    FINDING_COUNT,
};

// For a finding such as wrong data, whose subject is that of the result which has it.
#define SUBJECT_OF_THE_WORK SUBJECT_COUNT

struct finding_row {
    const char *code;
    enum severity severity;
    enum action action;
    enum test_subject subject;
    const char *meaning;
    bool firm;        // --allow refuses it
    bool about_input; // and not about the GPU
};

extern const struct finding_row finding_rows[FINDING_COUNT];

// --strict and --allow.
struct policy {
    bool strict;
    bool allowed[FINDING_COUNT];
};

// `codes` is a comma-separated list.
MUST_CHECK bool policy_allow(struct policy *policy, const char *codes, struct error *error);

// `policy` may be NULL.
bool policy_allows(const struct policy *policy, const char *code);

// Adds a finding to the result. Unless it is allowed, it also gives the result its status and
// reason, or for a warning joins the result's warnings. A repeat of the same text is kept once.
void result_finding(struct result *result, enum finding_code code, const char *format, ...)
    PRINTF_LIKE(3);

// The same for a finding that belongs to no result. NULL for a repeat, or a warning too many.
struct finding *findings_add(struct finding_list *findings, enum finding_code code,
                             const char *format, ...) PRINTF_LIKE(3);

// Adds a copy, on the same terms.
struct finding *findings_add_copy(struct finding_list *findings, const struct finding *finding);

void findings_add_all(struct finding_list *findings, const struct finding_list *more);

bool findings_have(const struct finding_list *findings, enum finding_code code);

// The first finding with this code, or that gives this status. NULL where there is none.
struct finding *findings_find(const struct finding_list *findings, const char *code);
const struct finding *findings_cause_of(const struct finding_list *findings, enum status status);

// Greater is worse. NULL and a finding that is allowed rank lowest.
int finding_rank(const struct finding *finding);

// Worst first. Findings of equal rank stay in the order in which they were made.
void findings_sort(struct finding_list *findings);

// That of the worst finding which is not allowed.
enum action findings_action(const struct finding_list *sorted);

// NULL for a code that this release does not know.
const char *finding_meaning(const struct finding *finding);

bool finding_is(const struct finding *finding, enum finding_code code);
bool finding_is_about_input(const struct finding *finding);
enum test_subject finding_subject(const struct finding *finding);

// The status that a finding gives a GPU. `policy` may be NULL.
enum status finding_status(const struct finding *finding, const struct policy *policy);

// The finding that stands for an error.
enum finding_code finding_for_error(enum error_kind kind);

C_API_END
