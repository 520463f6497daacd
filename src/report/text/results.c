#include "report/text/results.h"

#include "core/allocate.h"
#include "core/text.h"
#include "core/units.h"
#include "report/pair_matrix.h"
#include "report/text/table.h"
#include "report/text/wrap.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void text_draw_fields(FILE *stream, const struct value *record, const struct result *result) {
    VALUE_EACH(field, record) {
        char *text = value_to_text(field, unit_of(result, field->name));
        text_paragraph(stream, "  %-34s %s", field->name, text);
        free(text);
    }
}

static void draw_title(FILE *stream, struct result_group group) {
    char *title = must_copy_text(group.first->workload);
    const char *separator = ": ";
    VALUE_EACH(param, group.first->params) {
        if (param->kind != VALUE_NULL && !param_varies(group, param->name)) {
            char *text = param_to_text(group.first, param);
            text_append(&title, "%s%s %s", separator, param->name, text);
            free(text);
            separator = ", ";
        }
    }
    text_paragraph(stream, "%s", title);
    free(title);
}

static char *metric_to_text(const struct result *result, const struct metric *metric) {
    return value_to_text(value_get(result->metrics, metric->name), metric->unit);
}

static void draw_table(FILE *stream, struct result_group group) {
    const struct metric *metrics = result_definitions(group.first);
    const bool timed = metric_with_role(metrics, METRIC_HEADLINE);
    struct table table = {.last_is_optional = true};
    table_add(&table, must_copy_text("variant"));
    for (const struct metric *metric = metrics; metric->name; metric++) {
        if (metric->roles & METRIC_COLUMN) {
            table_add(&table, must_copy_text(metric->label));
        }
    }
    if (timed) {
        table_add(&table, must_copy_text("time/best"));
    }
    table_add(&table, must_copy_text("status"));
    table_end_row(&table);
    GROUP_EACH(result, group) {
        table_add(&table, result_label(group, result));
        for (const struct metric *metric = metrics; metric->name; metric++) {
            if (metric->roles & METRIC_COLUMN) {
                table_add(&table, metric_to_text(result, metric));
            }
        }
        double slowdown = slowdown_in_group(group, result);
        if (timed) {
            table_add(&table,
                      isnan(slowdown) ? must_copy_text("-") : must_format("%.2fx", slowdown));
        }
        table_add(&table, must_copy_text(status_name(result->status)));
        table.last_is_optional &= result->status == STATUS_PASS;
    }
    table_draw(stream, &table);
}

static bool holds(const struct value *list, const struct value *text) {
    VALUE_EACH(said, list) {
        if (value_equal(said, text)) {
            return true;
        }
    }
    return false;
}

static bool noted_before(struct result_group group, const struct result *result,
                         const struct value *note) {
    for (const struct result *earlier = group.first; earlier != result; earlier = earlier->next) {
        if (holds(earlier->notes, note)) {
            return true;
        }
    }
    return false;
}

static bool all_warn(struct result_group group, const struct value *warning) {
    GROUP_EACH(result, group) {
        if (!holds(result->warnings, warning)) {
            return false;
        }
    }
    return true;
}

// A warning names its row, unless every row has it.
static void draw_warnings(FILE *stream, struct result_group group, const struct result *result,
                          const char *label) {
    VALUE_EACH(warning, result->warnings) {
        if (!all_warn(group, warning)) {
            text_paragraph(stream, "  warning: %s: %s", label, warning->text);
        } else if (result == group.first) {
            text_paragraph(stream, "  warning: %s", warning->text);
        }
    }
}

static void draw_problems(FILE *stream, struct result_group group, struct render_style style) {
    GROUP_EACH(result, group) {
        char *label = result_label(group, result);
        if (result->status != STATUS_PASS) {
            char *rest = must_format(" %s: %s", label, result->reason ? result->reason : "-");
            fputs("  ", stream);
            status_draw(stream, result->status, style.colour);
            text_wrap(stream, 2 + strlen(status_name(result->status)), 4, rest);
            free(rest);
        }
        VALUE_EACH(fault, result->faults) {
            char *text = value_to_text(fault, UNIT_NUMBER);
            text_paragraph(stream, "    fault: %s", text);
            free(text);
        }
        draw_warnings(stream, group, result, label);
        free(label);
    }
}

static void draw_sharing(FILE *stream, const struct result *first, const struct result *end) {
    for (const struct result *result = first; result != end; result = result->next) {
        if (result->shared_with) {
            text_paragraph(stream, "  The GPU was shared with %s, so these rates are not judged.",
                           result->shared_with);
            return;
        }
    }
}

static void draw_notes(FILE *stream, struct result_group group) {
    GROUP_EACH(result, group) {
        VALUE_EACH(note, result->notes) {
            const char *line = noted_before(group, result, note) ? NULL : note->text;
            while (line && *line) {
                int length = (int)strcspn(line, "\n");
                char *text = must_format("%s%.*s", length ? "  " : "", length, line);
                // A line that is aligned with spaces is a row of a table, and is kept whole.
                if (length > 0 && strstr(text + 2, "  ")) {
                    text_put_line(stream, text);
                    putc('\n', stream);
                } else {
                    text_wrap(stream, 0, strspn(text, " "), text);
                }
                free(text);
                line += length + (line[length] == '\n');
            }
        }
    }
}

void text_draw_group(FILE *stream, struct result_group group, struct render_style style) {
    draw_title(stream, group);
    if (metric_with_role(result_definitions(group.first), METRIC_COLUMN)) {
        draw_table(stream, group);
    } else {
        GROUP_EACH(result, group) {
            text_draw_fields(stream, result->metrics, result);
        }
    }
    draw_sharing(stream, group.first, group.end);
    draw_problems(stream, group, style);
    draw_notes(stream, group);
}

static bool on_same_gpu(const struct result *a, const struct result *b) {
    return b && text_equal(a->device, b->device) && text_equal(a->host, b->host);
}

const struct result *text_draw_summary(FILE *stream, const struct report *report,
                                       const struct result *first, struct render_style style) {
    static const char *const HEADINGS[] = {"workload", "variant", "speed", "of peak", "status"};
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(HEADINGS); i++) {
        table_add(&table, must_copy_text(HEADINGS[i]));
    }
    table_end_row(&table);
    struct result_group group = group_from(first);
    for (; on_same_gpu(first, group.first); group = group_from(group.end)) {
        if (is_in_pair_matrices(report, group)) {
            continue;
        }
        const struct metric *headline =
            metric_with_role(result_definitions(group.first), METRIC_HEADLINE);
        GROUP_EACH(result, group) {
            table_add(&table, must_copy_text(result->workload));
            table_add(&table, result_label(group, result));
            table_add(&table, headline ? metric_to_text(result, headline) : must_copy_text("-"));
            const double share = result_figure(result, METRIC_PEAK_SHARE | METRIC_PIN_SHARE);
            table_add(&table,
                      isnan(share) ? must_copy_text("-") : must_format("%.0f%%", 100 * share));
            table_add(&table, must_copy_text(status_name(result->status)));
        }
    }
    table_draw(stream, &table);
    draw_sharing(stream, first, group.first);
    // What was skipped or not run is listed with the verdict, and so is a pass's finding.
    for (const struct result *result = first; result != group.first; result = result->next) {
        const struct result_group alone = {result, result->next, 1};
        const bool passed_with_no_finding =
            result->status == STATUS_PASS && !result->findings.first;
        if ((passed_with_no_finding || result->status == STATUS_FAIL) &&
            !is_in_pair_matrices(report, alone)) {
            draw_problems(stream, alone, style);
        }
    }
    return group.first;
}
