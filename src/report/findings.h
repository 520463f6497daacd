// Findings as the formats show them.
#pragma once

#include "check/verdicts.h"

// Adds to `findings` those that belong in the result's row. `verdict` is its GPU's, or NULL.
void findings_of_result(struct finding_list *findings, const struct result *result,
                        const struct verdict *verdict);

// "fail: TEXT [CODE, action: ACTION]". Release it with free().
char *finding_to_text(const struct finding *finding);

// "[CODE, action: ACTION]". Release it with free().
char *finding_tag(const struct finding *finding);
