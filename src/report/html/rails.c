#include "report/html/rails.h"

#include "gpubench/workload.h"
#include "report/escape.h"
#include "report/html/heat_map.h"
#include "report/rails.h"

#include <stdlib.h>

static void write_row(FILE *stream, const struct rails *rails, const struct rail_row *row) {
    write_between(stream, "</tr>\n<tr><th>", row->host, "</th>");
    for (size_t rail = 0; rail < rails->columns; rail++) {
        const struct verdict *verdict = rail < row->count ? row->verdicts[rail] : row->own;
        char *text = rail_cell_text(row, rail);
        html_heat_cell(stream, result_figure(row->pairs[rail], METRIC_HEADLINE) / rails->fastest,
                       verdict && status_is_trouble(verdict->status),
                       verdict ? verdict->reason : NULL, text);
        free(text);
    }
}

// Nodes with findings come first, since a cluster has a thousand rows.
void html_rails(FILE *stream, const struct report *report) {
    struct rails rails;
    if (!rails_open(report, &rails)) {
        return;
    }
    write_between(stream, "<section id=\"rails\"><h2>Nodes and rails</h2><figure><figcaption>",
                  rails_title, "</figcaption>");
    fputs("<div class=\"scroll\" style=\"max-height:70vh;overflow:auto\">"
          "<table class=\"heat\"><tr><th>node</th>",
          stream);
    for (size_t rail = 0; rail < rails.columns; rail++) {
        fprintf(stream, "<th>rail %zu</th>", rail);
    }
    for (int pass = 0; pass < 2; pass++) {
        MAP_EACH(const struct rail_row, row, rails.rows) {
            if (row->has_findings == (pass == 0)) {
                write_row(stream, &rails, row);
            }
        }
    }
    fputs("</tr></table></div></figure></section>\n", stream);
    rails_close(&rails);
}
