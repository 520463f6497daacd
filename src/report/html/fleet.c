#include "report/html/fleet.h"

#include "core/allocate.h"
#include "report/escape.h"
#include "report/html/parts.h"
#include "report/layout.h"
#include "report/trends.h"
#include "report/wording.h"
#include "report/work_list.h"

#include <math.h>
#include <stdlib.h>

enum { UNFOLDED_ROWS = 16, SPARK_WIDTH = 200, SPARK_HEIGHT = 28 };

static void write_work_entry(FILE *stream, const struct report_index *index,
                             const struct work_entry *entry) {
    const struct device *device =
        entry->gpus == 1 ? index_device(index, ORIGIN_OF(entry->verdict)) : NULL;
    char *label = work_entry_label(index, entry);
    write_between(stream, "<li><b>", label, "</b>: ");
    write_markup(stream, entry->text);
    free(label);
    if (device) {
        char *identity = identity_text(device);
        write_between(stream, "<br/><span class=\"dim\">", device->uuid, *identity ? ", " : "");
        write_between(stream, "", identity, "</span>");
        free(identity);
    }
    fputs("</li>\n", stream);
}

static void write_work_item(FILE *stream, const struct report_index *index,
                            const struct work_item *item) {
    const size_t count = item->entries.count;
    fprintf(stream, "<details%s><summary>", count <= UNFOLDED_ROWS ? " open=\"\"" : "");
    html_finding(stream, item->finding, false);
    write_markup(stream, item->meaning);
    fprintf(stream, " (%zu)</summary><ul>\n", count);
    for (size_t i = 0; i < count && i < HTML_ROW_LIMIT; i++) {
        write_work_entry(stream, index, item->entries.entries[i].item);
    }
    fputs("</ul>", stream);
    html_left_off(stream, count, HTML_ROW_LIMIT);
    fputs("</details>\n", stream);
}

void html_work_list(FILE *stream, const struct report_index *index) {
    const struct value *changes = index->report->changes;
    if (value_first(changes)) {
        fputs("<section id=\"changes\"><h2>What has changed</h2><ul>\n", stream);
        VALUE_EACH(change, changes) {
            write_between(stream, "<li>", change->text, "</li>\n");
        }
        fputs("</ul></section>\n", stream);
    }
    struct work_list list = work_list_of(index);
    if (list.count > 0) {
        fputs("<section id=\"work\"><h2>Work list</h2>\n", stream);
        for (size_t i = 0; i < list.count && i < HTML_ROW_LIMIT; i++) {
            write_work_item(stream, index, list.items[i]);
        }
        html_left_off(stream, list.count, HTML_ROW_LIMIT);
        fputs("</section>\n", stream);
    }
    work_list_free(&list);
}

// The height spans at least a fifth of the best day's figure, so that noise looks flat.
static void draw_sparkline(FILE *stream, const struct gpu_trend *trend) {
    double most = 0;
    double least = INFINITY;
    VALUE_EACH(day, trend->speeds) {
        most = fmax(most, value_number(day));
        least = fmin(least, value_number(day));
    }
    const double span = fmax(most - least, most / 5);
    if (trend->speeds->count < 2 || !isnormal(span)) {
        return;
    }
    fprintf(stream, "<svg class=\"spark\" viewBox=\"0 0 %d %d\"><polyline class=\"%s\" points=\"",
            SPARK_WIDTH, SPARK_HEIGHT, trend->has_finding ? "fail" : "c0");
    size_t position = 0;
    VALUE_EACH(day, trend->speeds) {
        fprintf(stream, "%.0f,%.1f ",
                SPARK_WIDTH * (double)position++ / (double)(trend->speeds->count - 1),
                SPARK_HEIGHT * fmin((most - value_number(day)) / span, 1));
    }
    write_between(stream, "\"><title>", trend->speeds->first->name, " to ");
    write_between(stream, "", trend->speeds->last->name, "</title></polyline></svg>");
}

static void write_trend(FILE *stream, const struct gpu_trend *trend) {
    char *label = device_label(trend->device);
    write_between(stream, "<tr><td class=\"text\">", trend_card(trend), "</td>");
    write_between(stream, "<td class=\"text\">", label, "</td>");
    free(label);
    fprintf(stream, "<td>%zu</td><td>%.0f</td><td>%s</td><td>", trend->days, trend->new_errors,
            trend_change(trend).text);
    if (trend->speeds) {
        draw_sparkline(stream, trend);
        char *work = WORK_LABEL(trend->result);
        write_between(stream, "</td><td class=\"prose dim\">", work, "");
        free(work);
    }
    fputs("</td></tr>\n", stream);
}

static void write_trend_table(FILE *stream, const struct gpu_trend *trends, size_t count) {
    fputs("<div class=\"scroll\"><table><thead><tr><th class=\"text\">serial or UUID</th>"
          "<th class=\"text\">GPU</th><th>days</th><th>new errors</th><th>speed</th>"
          "<th class=\"text\">by day</th><th class=\"text\">work</th></tr></thead>\n",
          stream);
    for (size_t i = 0; i < count && i < HTML_ROW_LIMIT; i++) {
        write_trend(stream, &trends[i]);
    }
    fputs("</table></div>", stream);
    html_left_off(stream, count, HTML_ROW_LIMIT);
}

void html_trends(FILE *stream, const struct report_index *index) {
    size_t count = 0;
    struct gpu_trend *trends = trends_of(index, &count);
    size_t shown = min_u64(count, UNFOLDED_ROWS);
    while (shown < count && trends[shown].has_finding) {
        shown++;
    }
    if (count > 0) {
        fputs("<section id=\"trends\"><h2>Trends</h2><p class=\"dim\">For each GPU, the speed that "
              "has fallen most since its first days.</p>\n",
              stream);
        write_trend_table(stream, trends, shown);
        if (shown < count) {
            fprintf(stream, "<details><summary>%zu more</summary>", count - shown);
            write_trend_table(stream, trends + shown, count - shown);
            fputs("</details>", stream);
        }
        fputs("</section>\n", stream);
    }
    free(trends);
}
