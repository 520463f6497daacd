// One file with no script and nothing to fetch: the verdict, the grid, then each workload.
#include "check/modes.h"
#include "core/units.h"
#include "report/escape.h"
#include "report/html/comparison.h"
#include "report/html/fleet.h"
#include "report/html/grid.h"
#include "report/html/parts.h"
#include "report/html/rails.h"
#include "report/html/results.h"
#include "report/html/style.h"
#include "report/renderers.h"
#include "report/wording.h"
#include "report/work_list.h"

#include <stdlib.h>
#include <string.h>

// Of more GPUs than this, only those with findings are described.
enum { CARD_LIMIT = 16 };

static void write_remark(FILE *stream, const char *tone, const char *text) {
    if (text) {
        fprintf(stream, "<p class=\"remark %s\">", tone);
        write_between(stream, "", text, "</p>\n");
    }
}

static void write_head(FILE *stream, const struct report *report, const char *name) {
    fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"/>\n"
          "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\"/>\n"
          "<meta http-equiv=\"Content-Security-Policy\" "
          "content=\"default-src 'none'; style-src 'unsafe-inline'\"/>\n",
          stream);
    write_between(stream, "<title>gpubench ", name, ": ");
    fprintf(stream, "%s</title>\n<style>\n", status_name(report->status));
    for (const char *const *line = html_style; *line; line++) {
        fprintf(stream, "%s\n", *line);
    }
    fputs("</style></head>\n", stream);
}

static void write_header(FILE *stream, const struct report *report, const char *name) {
    enum status status = report->status;
    fputs("<header><h1>", stream);
    html_badge(stream, status);
    write_between(stream, "gpubench ", name, "</h1>\n<p class=\"dim\">");
    if (report->host) {
        write_between(stream, "", report->host, " &#183; ");
    }
    write_between(stream, "", report->started, " &#183; ");
    if (report->seconds > 0) {
        write_between(stream, "", quantity(report->seconds, UNIT_SECONDS).text, " &#183; ");
    }
    char *command = joined_text(report->command, " ");
    struct value *shortened = value_format("%.300s%s", command, strlen(command) > 300 ? "..." : "");
    write_between(stream, "<code>", shortened->text, "</code></p>\n");
    value_free(shortened);
    free(command);
    write_remark(stream, status_name(status), report->reason);
    if (report->simulated) {
        write_remark(stream, "warning", "Simulated GPU: these timings are not measurements.");
    }
    if (report->injected) {
        write_remark(stream, "warning", "A fault was injected on purpose, with --inject-fault.");
    }
    VALUE_EACH(damage, report->damaged) {
        write_remark(stream, "warning", damage->text);
    }
    fputs("</header>\n", stream);
}

static void write_device_facts(FILE *stream, const struct device *device) {
    static const struct metric facts[] = {
        {.name = "memory_bytes", .label = "memory", .unit = UNIT_BYTES},
        {.name = "peak_bytes_per_second", .label = "peak rate", .unit = UNIT_BYTES_PER_SECOND},
        {.name = "l2_bytes", .label = "L2", .unit = UNIT_BYTES},
        {.name = "sm_count", .label = "SMs", .unit = UNIT_COUNT},
        {.name = "compute_capability", .label = "capability"},
        {.name = "driver_version", .label = "CUDA"},
        {.name = "driver", .label = "driver"},
        {.name = "vbios", .label = "VBIOS"},
        {.name = "serial", .label = "serial number"},
        {.name = "part_number", .label = "part number"},
        {.name = "module_id", .label = "module", .unit = UNIT_COUNT},
        {.name = "pci_address", .label = "PCI address"},
        {.name = "uuid", .label = "UUID"},
        {0},
    };
    struct value *attributes = record_encode(&device_type, device);
    struct value *chosen = device_identity(device);
    VALUE_EACH(field, chosen) {
        value_set(attributes, field->name, value_copy(field));
    }
    value_clear(chosen);
    for (const struct metric *fact = facts; fact->name; fact++) {
        value_set(chosen, fact->name, value_copy(value_get(attributes, fact->name)));
    }
    html_fields(stream, chosen, facts);
    value_free(chosen);
    value_free(attributes);
}

static void write_card(FILE *stream, const struct report_index *index,
                       const struct verdict *verdict) {
    const struct device *device = index_device(index, ORIGIN_OF(verdict));
    char *label = index_gpu_label(index, ORIGIN_OF(verdict));
    fputs("<div class=\"gpu\"><h3>", stream);
    html_badge(stream, verdict->status);
    write_between(stream, "", label, device ? " &#183; " : "");
    write_between(stream, "", device ? device->name : NULL, "</h3>\n");
    free(label);
    write_remark(stream, "warning", device ? part_of_card(device) : NULL);
    LIST_EACH(finding, verdict->findings) {
        html_finding(stream, finding, true);
    }
    char *reset = reset_command(verdict, index_device(index, ORIGIN_OF(verdict)));
    if (reset) {
        write_between(stream, "<p>To reset it, as root, once nothing uses it: <code>", reset,
                      "</code></p>");
    }
    free(reset);
    if (verdict->reproduce) {
        write_between(stream, "<p>To reproduce: <code>", verdict->reproduce, "</code></p>");
    }
    if (device) {
        write_device_facts(stream, device);
    }
    struct value *evidence = value_record();
    for (int subject = 0; subject < SUBJECT_COUNT; subject++) {
        if (verdict->evidence[subject] != EVIDENCE_NOT_ASKED) {
            value_set(evidence, subject_names[subject],
                      value_text(evidence_names[verdict->evidence[subject]]));
        }
    }
    html_fields(stream, evidence, NULL);
    value_free(evidence);
    if (value_first(verdict->not_tested)) {
        char *untested = joined_text(verdict->not_tested, "; ");
        write_between(stream, "<p class=\"dim\">Not tested: ", untested, "</p>");
        free(untested);
    }
    fputs("</div>\n", stream);
}

static void write_cards(FILE *stream, const struct report_index *index) {
    const struct verdict **verdicts = verdicts_worst_first(index);
    const size_t count = index->verdicts.count;
    size_t shown = 0;
    fputs("<div class=\"gpus\">\n", stream);
    for (; shown < count && shown < CARD_LIMIT && verdicts[shown]->findings.first; shown++) {
        write_card(stream, index, verdicts[shown]);
    }
    const bool folds = count > 1 && shown < count && count <= CARD_LIMIT;
    if (folds) {
        fprintf(stream, "</div><details><summary>About the %sGPUs</summary><div class=\"gpus\">",
                shown > 0 ? "other " : "");
    }
    for (; shown < count && count <= CARD_LIMIT; shown++) {
        write_card(stream, index, verdicts[shown]);
    }
    fputs(folds ? "</div></details>\n" : "</div>\n", stream);
    free((void *)verdicts);
}

static void write_sections(FILE *stream, const struct report_index *index) {
    struct map sections = sections_of(index);
    MAP_EACH(struct section, section, sections) {
        html_section(stream, section);
    }
    sections_free(&sections);
}

void render_html(FILE *stream, const struct report *report, struct render_style style) {
    (void)style;
    struct report_index index = index_open(report);
    const char *name = command_name(report) ? command_name(report) : "";
    write_head(stream, report, name);
    fputs("<body>\n", stream);
    write_header(stream, report, name);
    html_rails(stream, report);
    html_grid(stream, &index);
    if (report->runs >= 0) {
        html_work_list(stream, &index);
        html_trends(stream, &index);
    }
    if (report->runs < 0 || index.verdicts.count <= CARD_LIMIT) {
        write_cards(stream, &index);
    }
    if (report->groups.listed) {
        html_comparison(stream, report);
    } else {
        write_sections(stream, &index);
    }
    write_between(stream, "<footer>gpubench ", report->version, "</footer>\n");
    fputs("</body></html>\n", stream);
    index_close(&index);
}
