#include "report/text/rails.h"

#include "core/allocate.h"
#include "core/units.h"
#include "gpubench/cluster.h"
#include "report/rails.h"
#include "report/text/table.h"
#include "report/text/wrap.h"

// After so many nodes, only those with findings get a row.
enum { ROW_LIMIT = 32 };

static void draw_pairs(FILE *stream, const struct rails *rails) {
    struct table table = {0};
    size_t left_off = 0;
    table_add(&table, must_copy_text("node"));
    for (size_t rail = 0; rail < rails->columns; rail++) {
        table_add(&table, must_format("rail %zu", rail));
    }
    table_end_row(&table);
    for (size_t i = 0; i < rails->rows.count; i++) {
        const struct rail_row *row = rails->rows.entries[i].item;
        if (i >= ROW_LIMIT && !row->has_findings) {
            left_off++;
            continue;
        }
        table_add(&table, must_copy_text(row->host));
        for (size_t rail = 0; rail < rails->columns; rail++) {
            table_add(&table, rail_cell_text(row, rail));
        }
    }
    text_paragraph(stream, "%s", rails_title);
    table_draw(stream, &table);
    if (left_off > 0) {
        text_paragraph(stream, "  and %zu more nodes that passed", left_off);
    }
    putc('\n', stream);
}

static void draw_collectives(FILE *stream, const struct map *collectives) {
    static const char *const HEADINGS[] = {"collective", "GPUs", "bus rate", "latency", "status"};
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(HEADINGS); i++) {
        table_add(&table, must_copy_text(HEADINGS[i]));
    }
    table_end_row(&table);
    for (size_t i = 0; i < collectives->count; i++) {
        const struct result *result = collectives->entries[i].item;
        const double rate = result_figure(result, METRIC_HEADLINE);
        const double latency = result_figure(result, METRIC_LATENCY);
        table_add(&table, must_copy_text(result->variant));
        table_add(&table, must_format("%.0f", value_get_number(result->params, PARAM_RANKS)));
        table_add(&table, must_copy_text(quantity(rate, UNIT_BYTES_PER_SECOND).text));
        table_add(&table, must_copy_text(quantity(latency, UNIT_SECONDS).text));
        table_add(&table, must_copy_text(status_name(result->status)));
    }
    table_draw(stream, &table);
    putc('\n', stream);
}

static void draw_untested(FILE *stream, const struct report *report) {
    struct map said = {0};
    LIST_EACH(verdict, report->verdicts) {
        VALUE_EACH(gap, verdict->status == STATUS_PASS ? verdict->not_tested : NULL) {
            if (map_add(&said, gap->text) && said.count <= ROW_LIMIT) {
                fputs(said.count == 1 ? "Not tested on some or all of the GPUs that passed:\n" : "",
                      stream);
                text_paragraph(stream, "  %s", gap->text);
            }
        }
    }
    fputs(said.count > 0 ? "\n" : "", stream);
    map_free(&said, NULL);
}

bool text_draw_rails(FILE *stream, const struct report *report) {
    struct rails rails;
    if (!rails_open(report, &rails)) {
        return false;
    }
    draw_pairs(stream, &rails);
    if (rails.collectives.count > 0) {
        draw_collectives(stream, &rails.collectives);
    }
    draw_untested(stream, report);
    rails_close(&rails);
    return true;
}
