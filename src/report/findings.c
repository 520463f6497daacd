#include "report/findings.h"

#include "core/allocate.h"

#include <stdlib.h>

// A result that was never run has no finding of its own: the trouble before it has.
static bool follows_trouble(const struct result *result, const struct verdict *verdict) {
    return result->status == STATUS_INCOMPLETE && verdict && verdict->status > result->status &&
           verdict->findings.first && !findings_have(&verdict->findings, FINDING_NOT_FINISHED);
}

void findings_of_result(struct finding_list *findings, const struct result *result,
                        const struct verdict *verdict) {
    if (!result->workload) { // a row of an index, for what no result shows
        findings_add_all(findings, &result->findings);
        return;
    }
    struct result rest = *result;
    rest.not_run = follows_trouble(result, verdict);
    findings_add_result(findings, &rest);
}

char *finding_tag(const struct finding *finding) {
    if (finding->allowed || finding->action == ACTION_NONE) {
        return must_format("[%s%s]", finding->code, finding->allowed ? ", allowed" : "");
    }
    return must_format("[%s, action: %s]", finding->code, action_names[finding->action]);
}

char *finding_to_text(const struct finding *finding) {
    char *tag = finding_tag(finding);
    char *text = must_format("%s: %s %s", severity_names[finding->severity], finding->text, tag);
    free(tag);
    return text;
}
