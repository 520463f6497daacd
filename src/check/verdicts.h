// The one place that derives verdicts: of a run, of a saved report, and of several runs together.
// Afterwards every GPU has a verdict that is no better than its worst result, and all trouble has a
// finding. Where a function takes a `policy`, it may be NULL.
#pragma once

#include "check/findings.h"
#include "gpubench/report.h"

// Whether the result gives its GPU the finding `wrong-data`.
bool result_has_wrong_data(const struct result *result);

// Completes the verdicts of a run, which hold what belongs to no result, from its results. Then it
// sets the report's own status and reason. `left_out` ends with NULL, or is NULL.
void report_conclude(struct report *report, const struct policy *policy,
                     const char *const *left_out);

// Raises each status of a saved report to what its results and findings say, since an editor or
// another program may have written it. `name` is the file's, for the reasons.
void report_reconcile(struct report *report, const char *name);

// Judges the verdicts that were gathered from several runs, and sets the report's status.
void report_conclude_merged(struct report *report, const struct policy *policy);

// Sets the status of a saved report from its verdicts alone, after some have been taken out.
void report_conclude_again(struct report *report);

// Takes back what a saved run held against a GPU for the user's own input, or for a finding that
// is now allowed. Whatever else the run found still counts.
void verdict_excuse(struct verdict *verdict, const struct report *run, const struct policy *policy);

// A new verdict with no `device`: the report's own findings, and any status of its own that no
// GPU accounts for. NULL where it has neither.
struct verdict *verdict_of_run(const struct report *report);

// Applies --allow, sorts the findings worst first, and gives the verdict the worst one's action.
// It raises the verdict's status, with that finding's text as the reason, and never lowers it.
void verdict_apply_findings(struct verdict *verdict, const struct policy *policy);

// The finding behind the verdict's reason, or else the worst that is not allowed, or NULL.
const struct finding *verdict_leading_finding(const struct verdict *verdict);

// Adds the result's findings, and one for any trouble or warning of its that has none.
void findings_add_result(struct finding_list *findings, const struct result *result);

// Adds the finding that stands for trouble of which only a status and a reason are known.
void findings_add_trouble(struct finding_list *findings, enum status status, const char *reason);
