// One row a result, with a column for every parameter and metric that any result has.
#include "report/escape.h"
#include "report/findings.h"
#include "report/index.h"
#include "report/renderers.h"
#include "report/wording.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const fixed_columns[] = {"host",    "started", "simulated",   "injected",
                                            "gpu",     "device",  "device_name", "workload",
                                            "variant", "status",  "reason",      "warnings"};

struct sheet {
    FILE *stream;
    struct report_index index;
    struct map params, metrics, closing;
};

// A spreadsheet runs a cell that starts with one of these as a formula, even between quotes.
static bool looks_like_formula(const char *text) {
    char first = text[strspn(text, " \n")];
    return first != '\0' && strchr("=+-@\t\r", first);
}

static const char *const doubled_quote[ASCII_COUNT] = {['"'] = "\"\""};

void csv_write_text(FILE *stream, const char *text) {
    if (!text) {
        return;
    }
    const char *quote = strpbrk(text, ",;\"\n\t") ? "\"" : "";
    fprintf(stream, "%s%s", quote, looks_like_formula(text) ? "'" : "");
    write_escaped(stream, text, doubled_quote);
    fputs(quote, stream);
}

static void write_text_cell(FILE *stream, const char *text) {
    fputc(',', stream);
    csv_write_text(stream, text);
}

static void write_cell(FILE *stream, const struct value *value) {
    fputc(',', stream);
    if (value && value->kind == VALUE_TEXT) {
        csv_write_text(stream, value->text);
    } else if (value && value->kind != VALUE_NULL) {
        char *text = plain_text(value);
        fputs(text, stream);
        free(text);
    }
}

static void write_warnings(FILE *stream, const struct value *warnings) {
    char *joined = joined_text(warnings, "; ");
    write_text_cell(stream, joined);
    free(joined);
}

static void write_named_cells(FILE *stream, const struct map *names, const struct value *record) {
    for (size_t i = 0; i < names->count; i++) {
        write_cell(stream, value_get(record, names->entries[i].key));
    }
}

// The columns that follow the metrics: the row's findings, then its GPU's verdict and identity.
static struct value *closing_cells(const struct report_index *index, const struct result *record) {
    const struct verdict *verdict = index_verdict(index, ORIGIN_OF(record));
    const struct device *device = index_device(index, ORIGIN_OF(record));
    struct finding_list findings = {0};
    findings_of_result(&findings, record, verdict);
    findings_sort(&findings);
    struct value *codes = value_list();
    struct value *texts = value_list();
    LIST_EACH(finding, findings) {
        value_append_once(codes, value_text(finding->code));
        value_append(texts, value_take_text(finding_to_text(finding)));
    }
    struct value *cells = value_record();
    value_set(cells, "findings", value_take_text(joined_text(codes, " ")));
    value_set(cells, "action", value_text(action_names[findings_action(&findings)]));
    value_set(cells, "finding_texts", value_take_text(joined_text(texts, "; ")));
    value_set(cells, "shared_with", value_text(record->shared_with));
    value_set(cells, "gpu_status", value_text(verdict ? status_name(verdict->status) : NULL));
    value_set(cells, "gpu_action", value_text(verdict ? action_names[verdict->action] : NULL));
    value_set(cells, "reproduce", value_text(verdict ? verdict->reproduce : NULL));
    struct value *identity = device_identity(device);
    VALUE_EACH(field, identity) {
        value_set(cells, field->name, value_copy(field));
    }
    value_set(cells, "gpu_power_limit_watts", value_real(device ? device->power_limit_watts : NAN));
    value_free(identity);
    value_free(codes);
    value_free(texts);
    list_clear(&finding_type, &findings);
    return cells;
}

static void write_row(const struct sheet *sheet, const struct result *record) {
    FILE *stream = sheet->stream;
    const struct device *device = index_device(&sheet->index, ORIGIN_OF(record));
    csv_write_text(stream, index_host(&sheet->index, ORIGIN_OF(record)));
    write_text_cell(stream, index_started(&sheet->index, record));
    fprintf(stream, ",%s,%s,", truth_text(sheet->index.report->simulated),
            truth_text(sheet->index.report->injected));
    if (device && device_number(device) >= 0) {
        fprintf(stream, "%d", device_number(device));
    }
    write_text_cell(stream, record->device);
    write_text_cell(stream, device ? device->name : NULL);
    write_text_cell(stream, record->workload);
    write_text_cell(stream, record->variant);
    write_text_cell(stream, status_name(record->status));
    write_text_cell(stream, record->reason);
    write_warnings(stream, record->warnings);
    write_named_cells(stream, &sheet->params, record->params);
    write_named_cells(stream, &sheet->metrics, record->metrics);
    struct value *closing = closing_cells(&sheet->index, record);
    write_named_cells(stream, &sheet->closing, closing);
    value_free(closing);
    fputc('\n', stream);
}

// A name that an earlier column has, or one of `taken`, gets `prefix`.
static void write_headings(FILE *stream, const struct map *names, const char *prefix,
                           struct map *taken) {
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->entries[i].key;
        struct value *heading = value_format("%s%s", map_add(taken, name) ? "" : prefix, name);
        write_cell(stream, heading);
        value_free(heading);
    }
}

static void write_header(const struct sheet *sheet) {
    struct map taken = {0};
    for (size_t i = 0; i < COUNT_OF(fixed_columns); i++) {
        fprintf(sheet->stream, "%s%s", i > 0 ? "," : "", fixed_columns[i]);
        map_place(&taken, fixed_columns[i]);
    }
    write_headings(sheet->stream, &sheet->params, "param_", &taken);
    write_headings(sheet->stream, &sheet->metrics, "metric_", &taken);
    write_headings(sheet->stream, &sheet->closing, "report_", &taken);
    fputc('\n', sheet->stream);
    map_free(&taken, NULL);
}

void render_csv(FILE *stream, const struct report *report, struct render_style style) {
    (void)style;
    struct sheet sheet = {.stream = stream, .index = index_open(report)};
    LIST_EACH(result, report->results) {
        VALUE_EACH(param, result->params) {
            map_place(&sheet.params, param->name);
        }
        VALUE_EACH(metric, result->metrics) {
            map_place(&sheet.metrics, metric->name);
        }
    }
    struct value *closing = closing_cells(&sheet.index, &(struct result){0});
    VALUE_EACH(cell, closing) {
        map_place(&sheet.closing, cell->name);
    }
    value_free(closing);
    write_header(&sheet);
    LIST_EACH(result, report->results) {
        write_row(&sheet, result);
    }
    LIST_EACH(row, sheet.index.unexplained) {
        write_row(&sheet, row);
    }
    map_free(&sheet.params, NULL);
    map_free(&sheet.metrics, NULL);
    map_free(&sheet.closing, NULL);
    index_close(&sheet.index);
}
