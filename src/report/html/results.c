#include "report/html/results.h"

#include "core/allocate.h"
#include "report/escape.h"
#include "report/html/bars.h"
#include "report/html/heat_map.h"
#include "report/html/parts.h"
#include "report/html/plots.h"
#include "report/html/roofline.h"
#include "report/html/series.h"
#include "report/merged_layout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { UNFOLDED_ROWS = 32, PART_LIMIT = 32 };

// True the first time that `said` is given this text.
static bool is_new(struct map *said, const char *text) {
    return map_add(said, text) && said->count <= HTML_ROW_LIMIT;
}

static void open_remark(FILE *stream, const char *tone, const char *label, const char *text) {
    fprintf(stream, "<div class=\"remark %s\"><b>%s</b> ", tone, tone);
    write_between(stream, "", label, ": ");
    write_markup(stream, text);
}

static void write_failure(FILE *stream, const struct section *section, const struct result *result,
                          struct map *said) {
    const char *reason = result->reason;
    enum status status = result->status;
    char *label = section_label(section, result, false);
    char *line = must_format("%s %s", status == STATUS_FAIL ? label : "", reason ? reason : "");
    if (status != STATUS_PASS && is_new(said, line)) {
        open_remark(stream, status_name(status), label, reason);
        VALUE_EACH(fault, result->faults) {
            char *text = value_to_text(fault, UNIT_NUMBER);
            write_between(stream, "<br/><code>", text, "</code>");
            free(text);
        }
        fputs("</div>\n", stream);
    }
    free(line);
    free(label);
}

static void write_warnings(FILE *stream, const struct section *section, const struct result *result,
                           struct map *said) {
    VALUE_EACH(warning, result->warnings) {
        char *label = section_label(section, result, false);
        char *line = must_format("%s %s", label, warning->text);
        if (is_new(said, line)) {
            open_remark(stream, "warning", label, warning->text);
            fputs("</div>\n", stream);
        }
        free(line);
        free(label);
    }
}

static void write_sharing(FILE *stream, const struct section *section, const struct result *result,
                          struct map *said) {
    if (!result->shared_with) {
        return;
    }
    char *line = index_gpu_label(section->index, ORIGIN_OF(result));
    text_append(&line, " was shared with %s, so its rates are not judged.", result->shared_with);
    if (is_new(said, line)) {
        write_between(stream, "<p class=\"remark\">", line, "</p>\n");
    }
    free(line);
}

// Warnings come last, so that a fleet full of them cannot push a failure off the page.
static void write_problems(FILE *stream, const struct section *section) {
    struct map said = {0};
    for (size_t i = 0; i < section->count; i++) {
        write_failure(stream, section, section->results[i], &said);
    }
    for (size_t i = 0; i < section->count; i++) {
        write_warnings(stream, section, section->results[i], &said);
        write_sharing(stream, section, section->results[i], &said);
    }
    html_left_off(stream, said.count, HTML_ROW_LIMIT);
    map_free(&said, NULL);
}

static bool is_column(const struct section *section, const struct metric *metric, size_t rows) {
    for (size_t i = 0; (metric->roles & METRIC_COLUMN) && i < rows; i++) {
        if (!isnan(value_get_number(section->results[i]->metrics, metric->name))) {
            return true;
        }
    }
    return false;
}

static void write_row(FILE *stream, const struct section *section, const struct result *result,
                      size_t rows, double slowdown) {
    char *label = section_label(section, result, false);
    write_between(stream, "<tr><td class=\"text\">", label, "</td>");
    free(label);
    for (const struct metric *metric = section->definitions; metric->name; metric++) {
        if (is_column(section, metric, rows)) {
            double figure = value_get_number(result->metrics, metric->name);
            write_between(stream, "<td>", quantity(figure, metric->unit).text, "</td>");
        }
    }
    fputs("<td>", stream);
    if (isfinite(slowdown)) {
        fprintf(stream, "%.2f&#215;", slowdown);
    }
    fputs("</td><td>", stream);
    html_badge(stream, result->status);
    fputs("</td></tr>\n", stream);
}

static void write_table(FILE *stream, const struct section *section, size_t rows) {
    double slowdowns[HTML_ROW_LIMIT];
    bool any_slowdown = false;
    struct result_group group = {0};
    for (size_t i = 0, left = 0; i < rows; i++, left--) {
        if (left == 0) {
            group = group_in_run(section->results[i]);
            left = group.count;
        }
        slowdowns[i] = slowdown_in_group(group, section->results[i]);
        any_slowdown |= isfinite(slowdowns[i]);
    }
    fputs("<div class=\"scroll\"><table><thead><tr><th class=\"text\">variant</th>", stream);
    for (const struct metric *metric = section->definitions; metric->name; metric++) {
        if (is_column(section, metric, rows)) {
            write_between(stream, "<th title=\"", metric->help, "\">");
            write_between(stream, "", metric->label, "</th>");
        }
    }
    fprintf(stream, "<th>%s</th><th>status</th></tr></thead>\n", any_slowdown ? "time/best" : "");
    for (size_t i = 0; i < rows; i++) {
        write_row(stream, section, section->results[i], rows, slowdowns[i]);
    }
    fputs("</table></div>\n", stream);
}

static void write_notes(FILE *stream, const struct section *section, size_t rows) {
    struct map said = {0};
    for (size_t i = 0; i < rows; i++) {
        VALUE_EACH(note, section->results[i]->notes) {
            if (is_new(&said, note->text)) {
                bool block = strchr(note->text, '\n');
                write_between(stream, block ? "<pre>" : "<p>", note->text,
                              block ? "</pre>\n" : "</p>\n");
            }
        }
    }
    map_free(&said, NULL);
}

static void write_every_figure(FILE *stream, const struct section *section, size_t rows,
                               bool open) {
    fprintf(stream, "<details%s><summary>Every figure</summary>\n", open ? " open=\"\"" : "");
    for (size_t i = 0; i < rows; i++) {
        char *label = section_label(section, section->results[i], false);
        write_between(stream, "<h3>", label, "</h3>");
        free(label);
        html_fields(stream, section->results[i]->metrics, section->definitions);
        html_fields(stream, section->results[i]->details, NULL);
    }
    fputs("</details>\n", stream);
}

static void write_figures(FILE *stream, const struct section *section) {
    size_t rows = min_u64(section->count, HTML_ROW_LIMIT);
    bool has_table = metric_with_role(section->definitions, METRIC_COLUMN);
    bool folds = section->several_gpus && rows > UNFOLDED_ROWS;
    if (has_table) {
        fputs(folds ? "<details><summary>The table of results</summary>" : "", stream);
        write_table(stream, section, rows);
        fputs(folds ? "</details>\n" : "", stream);
    }
    html_left_off(stream, section->count, rows);
    write_notes(stream, section, rows);
    write_every_figure(stream, section, rows, !has_table && !section->several_gpus);
}

static void write_shared_params(FILE *stream, const struct section *section) {
    const char *separator = "";
    fputs("<p class=\"dim\">", stream);
    MAP_EACH(const struct value, param, section->params) {
        if (!map_find(&section->varying, param->name)) {
            char *text = param_to_text(section->results[0], param);
            write_between(stream, separator, param->name, " ");
            write_markup(stream, text);
            free(text);
            separator = " &#183; ";
        }
    }
    fputs("</p>\n", stream);
}

// Where one chart could not hold every GPU's results, each kind of work gets its own.
static void write_charts(FILE *stream, const struct section *whole) {
    struct map first_gpus = section_of_first_gpus(whole, CHARTED_GPUS);
    struct section section = *(const struct section *)first_gpus.entries[0].item;
    if (section.count < whole->count && rate_metric(section.definitions)) {
        fprintf(stream, "<p class=\"dim\">The charts show the %d GPUs with the worst verdicts.</p>",
                CHARTED_GPUS);
    }
    fputs("<div class=\"charts\">\n", stream);
    html_series(stream, &section);
    const size_t lines = section.is_sweep ? section.sweep_ends.count : section.count;
    if (section.several_gpus && lines > CHARTED_GPUS) {
        struct map parts = section_parts(&section);
        for (size_t i = 0; i < parts.count && i < PART_LIMIT; i++) {
            html_plots(stream, parts.entries[i].item);
            html_bars(stream, parts.entries[i].item);
        }
        html_left_off(stream, parts.count, PART_LIMIT);
        sections_free(&parts);
        section.pools_gpus = true;
    } else {
        html_plots(stream, &section);
        html_bars(stream, &section);
    }
    if (common_card(&section)) {
        html_roofline(stream, &section, common_card(&section));
    }
    fputs("</div>\n", stream);
    sections_free(&first_gpus);
}

void html_section(FILE *stream, const struct section *section) {
    write_between(stream, "<section><h2>", section->workload, "</h2>");
    write_shared_params(stream, section);
    if (html_heat_maps(stream, section)) {
        fputs("<details><summary>Every pair</summary>\n", stream);
        write_problems(stream, section);
        write_figures(stream, section);
        fputs("</details>\n", stream);
    } else {
        write_problems(stream, section);
        write_charts(stream, section);
        write_figures(stream, section);
    }
    fputs("</section>\n", stream);
}
