// What a status must be read with: further warnings, the card's model, what was allowed, and the
// results' remarks. They are gathered as the keys of a map, so that each is said once.
#pragma once

#include "report/index.h"

void remarks_of_gpu(struct map *remarks, const struct report_index *index,
                    const struct verdict *verdict, bool names_model);
void remarks_add_allowed(struct map *remarks, const struct finding_list *findings);

// Appends `lead` and the first few remarks, if there are any, and frees them.
void remarks_append(char **line, const char *lead, struct map *remarks);
