#include "report/text/verdicts.h"

#include "check/findings.h"
#include "core/allocate.h"
#include "core/text.h"
#include "report/findings.h"
#include "report/remarks.h"
#include "report/text/table.h"
#include "report/text/wrap.h"
#include "report/wording.h"

#include <stdlib.h>
#include <string.h>

// The finding behind a reason, or for a pass the worst.
static const struct finding *leading_finding(const struct verdict *verdict) {
    const struct finding *finding = verdict_leading_finding(verdict);
    return finding && (!verdict->reason || text_equal(verdict->reason, finding->text) ||
                       verdict->device)
               ? finding
               : NULL;
}

// Frees `remarks`.
static void draw_line(FILE *stream, const struct report *report, const char *lead,
                      const struct verdict *verdict, struct map *remarks,
                      struct render_style style) {
    const struct finding *finding = leading_finding(verdict);
    char *rest = must_copy_text(drill_marks(report));
    if (verdict->reason || finding) {
        text_append(&rest, "%s%s", verdict->reason ? ": " : ", with a warning: ",
                    verdict->reason ? verdict->reason : finding->text);
    }
    if (finding) {
        char *tag = finding_tag(finding);
        text_append(&rest, " %s", tag);
        free(tag);
    }
    remarks_append(&rest, verdict->reason || finding ? "; " : ": ", remarks);
    text_put_line(stream, lead);
    status_draw(stream, verdict->status, style.colour);
    if (style.quiet) {
        text_put_line(stream, rest);
        putc('\n', stream);
    } else {
        text_wrap(stream, text_width(lead) + strlen(status_name(verdict->status)), 2, rest);
    }
    free(rest);
}

void text_draw_status(FILE *stream, const struct report *report, struct render_style style) {
    const struct verdict own = {
        .status = report->status, .reason = report->reason, .findings = report->findings};
    struct map remarks = {0};
    remarks_add_allowed(&remarks, &report->findings);
    if (report->runs >= 0) { // of many runs, a GPU that passed may have no line of its own
        LIST_EACH(verdict, report->verdicts) {
            remarks_add_allowed(&remarks, &verdict->findings);
        }
    }
    draw_line(stream, report, "", &own, &remarks, style);
}

static void draw_gpu(FILE *stream, const struct report_index *index, const struct verdict *verdict,
                     bool names_gpu, bool names_model, struct render_style style) {
    char *lead = names_gpu ? index_gpu_label(index, ORIGIN_OF(verdict)) : must_copy_text("");
    if (names_gpu) {
        text_append(&lead, " (%s): ", verdict->device ? verdict->device : "no GPU");
    }
    struct map remarks = {0};
    const struct finding *leading = verdict_leading_finding(verdict);
    if (!names_gpu && style.quiet && leading && !finding_is_about_input(leading)) {
        char *label = index_gpu_label(index, ORIGIN_OF(verdict));
        text_append(&label, " (%s)", verdict->device ? verdict->device : "no GPU");
        map_add(&remarks, label);
        free(label);
    }
    remarks_of_gpu(&remarks, index, verdict, names_model);
    draw_line(stream, index->report, lead, verdict, &remarks, style);
    free(lead);
}

void text_draw_verdict(FILE *stream, const struct report_index *index,
                       const struct verdict *verdict, struct render_style style) {
    draw_gpu(stream, index, verdict, true, false, style);
}

static void draw_untested(FILE *stream, const char *label, const struct verdict *verdict) {
    if (value_first(verdict->not_tested)) {
        text_paragraph(stream, "Not tested on %s:", label);
        VALUE_EACH(item, verdict->not_tested) {
            text_paragraph(stream, "  %s", item->text);
        }
        putc('\n', stream);
    }
}

// GPUs of one node mostly leave out the same things, which are then said once.
static void draw_all_untested(FILE *stream, const struct report_index *index) {
    const struct verdict *first = index->report->verdicts.first;
    bool alike = index->report->verdicts.count > 1;
    LIST_EACH(verdict, index->report->verdicts) {
        alike &= value_equal(verdict->not_tested, first->not_tested);
    }
    if (alike) {
        draw_untested(stream, "any GPU", first);
        return;
    }
    LIST_EACH(verdict, index->report->verdicts) {
        char *label = index_gpu_label(index, ORIGIN_OF(verdict));
        draw_untested(stream, label, verdict);
        free(label);
    }
}

static void draw_findings(FILE *stream, const struct report_index *index,
                          const struct verdict *verdict) {
    char *label = index_gpu_label(index, ORIGIN_OF(verdict));
    text_paragraph(stream, "Findings on %s:", verdict->device ? label : "the node");
    free(label);
    LIST_EACH(finding, verdict->findings) {
        char *text = finding_to_text(finding);
        text_paragraph(stream, "  %s", text);
        free(text);
    }
    char *identity = identity_text(index_device(index, ORIGIN_OF(verdict)));
    if (verdict->status == STATUS_FAIL && *identity) {
        text_paragraph(stream, "  The card: %s", identity);
    }
    free(identity);
    char *reset = reset_command(verdict, index_device(index, ORIGIN_OF(verdict)));
    if (reset) {
        fputs("  To reset it, as root, once nothing uses it:\n", stream);
        text_command(stream, 4, reset);
    }
    free(reset);
    if (verdict->reproduce) {
        fputs("  To reproduce:\n", stream);
        text_command(stream, 4, verdict->reproduce);
    }
    putc('\n', stream);
}

// A lone finding about a user's own kernel is on the verdict line, and is not about the card.
static bool needs_list(const struct verdict *verdict) {
    const struct finding *first = verdict->findings.first;
    return first && (first->next || !finding_is_about_input(first));
}

// The report's own status gets a line unless the GPUs' lines already account for it.
void text_draw_verdicts(FILE *stream, const struct report_index *index, bool names_lone_gpu,
                        struct render_style style) {
    const struct report *report = index->report;
    if (!style.quiet) {
        draw_all_untested(stream, index);
        LIST_EACH(verdict, index->verdicts) {
            if (needs_list(verdict) && (verdict->device || report->findings.first)) {
                draw_findings(stream, index, verdict);
            }
        }
    }
    bool accounted_for = false;
    LIST_EACH(saved, report->verdicts) {
        const struct verdict *verdict = index_verdict(index, ORIGIN_OF(saved));
        verdict = verdict ? verdict : saved;
        bool accounts =
            verdict->status == report->status &&
            (!report->reason || (verdict->reason && strstr(report->reason, verdict->reason)));
        draw_gpu(stream, index, verdict, names_lone_gpu || report->verdicts.count > 1 || !accounts,
                 names_lone_gpu, style);
        accounted_for |= accounts;
    }
    if (!accounted_for || report->findings.first) {
        text_draw_status(stream, report, style);
    }
}
