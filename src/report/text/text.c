#include "core/allocate.h"
#include "gpubench/workload.h"
#include "report/pair_matrix.h"
#include "report/renderers.h"
#include "report/text/merged.h"
#include "report/text/pairs.h"
#include "report/text/rails.h"
#include "report/text/results.h"
#include "report/text/verdicts.h"
#include "report/text/wrap.h"

#include <stdlib.h>

static void draw_device(FILE *stream, const struct device *device) {
    char *label = device_label(device);
    if (device->index >= 0 && device->index != device_number(device)) {
        text_append(&label, ", CUDA's device %d", device->index);
    }
    text_paragraph(stream, "%s: %s (%s)", label, device->name[0] ? device->name : "unknown",
                   device->uuid);
    free(label);
}

// The steps of `check` get one row each, where a single workload gets its full table.
static bool is_mixed(const struct report *report) {
    return !text_equal(report->results.first->workload, report->results.last->workload);
}

static void draw_results(FILE *stream, const struct report *report, struct render_style style) {
    const struct device *shown = NULL;
    const struct result *result = report->results.first;
    while (result) {
        const struct device *device = report_device(report, result->device, result->host);
        if (!device) { // no GPU was found, and the verdict says why
            result = result->next;
            continue;
        }
        if (device != shown) {
            draw_device(stream, shown = device);
        }
        if (is_mixed(report)) {
            result = text_draw_summary(stream, report, result, style);
        } else if (is_in_pair_matrices(report, group_from(result))) {
            result = group_from(result).end;
            if (result) {
                continue;
            }
        } else {
            const struct workload *workload = workload_find(result->workload);
            if (workload && workload->only_describes) {
                struct value *attributes = record_encode(&device_type, device);
                text_draw_fields(stream, attributes, NULL);
                value_free(attributes);
            }
            struct result_group group = group_from(result);
            text_draw_group(stream, group, style);
            result = group.end;
        }
        putc('\n', stream);
    }
}

// The lines of `check` and `health` serve as drain reasons, so they always name their GPU.
static bool gives_drain_reasons(const struct report *report) {
    const struct result *first = report->results.first;
    const struct workload *workload = first ? workload_find(first->workload) : NULL;
    return !first || is_mixed(report) ||
           (workload && workload->without_context && !workload->only_describes);
}

void render_text(FILE *stream, const struct report *report, struct render_style style) {
    struct report_index index = index_open(report);
    if (report->runs >= 0) {
        style.quiet = style.quiet || text_draw_rails(stream, report); // in place of every result
        text_draw_merged(stream, &index, style);
    } else {
        if (!style.quiet && report->simulated) {
            fputs("This is a simulated GPU: the answers are checked, but no time or rate means\n"
                  "anything.\n\n",
                  stream);
        }
        if (!style.quiet) {
            draw_results(stream, report, style);
            text_draw_pairs(stream, report, style);
        }
        text_draw_verdicts(stream, &index, gives_drain_reasons(report), style);
    }
    index_close(&index);
}
