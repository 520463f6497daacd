#include "report/remarks.h"

#include "check/modes.h"
#include "check/verdicts.h"
#include "core/allocate.h"

#include <stdlib.h>

// A line stays short, whatever the size of the fleet.
enum { REMARKS_SHOWN = 10 };

static void add_taken(struct map *remarks, char *text) {
    map_add(remarks, text);
    free(text);
}

static const char *speed_remark(const struct device *device, const struct verdict *verdict) {
    if (verdict->evidence[SUBJECT_SPEED] == EVIDENCE_NOT_APPLICABLE) {
        return ", whose speed is not judged";
    }
    const bool in_part = verdict->evidence[SUBJECT_SPEED] == EVIDENCE_SHOWN &&
                         why_speed_is_unjudged(device, SPEED_OF_MEMORY);
    return in_part ? ", whose speed is judged only in part" : "";
}

// Whoever has a part of a card is always told so.
static void add_card(struct map *remarks, const struct device *device,
                     const struct verdict *verdict, bool names_model) {
    const char *part = part_of_card(device);
    if (device->name[0] && (names_model || part)) {
        add_taken(remarks, must_format("%s%s%s%s", device->name, part ? ", " : "", part ? part : "",
                                       speed_remark(device, verdict)));
    }
}

void remarks_add_allowed(struct map *remarks, const struct finding_list *findings) {
    LIST_EACH(finding, *findings) {
        if (finding->allowed) {
            add_taken(remarks, must_format("%s was allowed", finding->code));
        }
    }
}

// One warning must not hide another, such as that the speed was not judged.
static void add_other_warnings(struct map *remarks, const struct verdict *verdict) {
    const struct finding *leading = verdict_leading_finding(verdict);
    if (!leading || leading->severity != SEVERITY_WARNING) {
        return;
    }
    LIST_EACH(finding, verdict->findings) {
        if (!finding->allowed && !text_equal(finding->code, leading->code)) {
            add_taken(remarks, must_format("also %s", finding->code));
        }
    }
}

void remarks_of_gpu(struct map *remarks, const struct report_index *index,
                    const struct verdict *verdict, bool names_model) {
    const struct device *device = index_device(index, ORIGIN_OF(verdict));
    add_other_warnings(remarks, verdict);
    if (device) {
        add_card(remarks, device, verdict, names_model);
    }
    remarks_add_allowed(remarks, &verdict->findings);
    if (index->report->runs >= 0) {
        return; // one run's remark would be read as true of them all
    }
    LIST_EACH(result, index->report->results) {
        if (result->remark && result->status == STATUS_PASS &&
            text_equal(result->device, verdict->device)) {
            map_add(remarks, result->remark);
        }
    }
}

void remarks_append(char **line, const char *lead, struct map *remarks) {
    for (size_t i = 0; i < min_u64(remarks->count, REMARKS_SHOWN); i++) {
        text_append(line, "%s%s", i == 0 ? lead : "; ", remarks->entries[i].key);
    }
    if (remarks->count > REMARKS_SHOWN) {
        text_append(line, "; and %zu more", remarks->count - REMARKS_SHOWN);
    }
    map_free(remarks, NULL);
}
