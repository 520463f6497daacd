#include "report/text/merged.h"

#include "core/allocate.h"
#include "report/findings.h"
#include "report/merged_layout.h"
#include "report/text/results.h"
#include "report/text/table.h"
#include "report/text/verdicts.h"
#include "report/text/wrap.h"
#include "report/trends.h"
#include "report/wording.h"
#include "report/work_list.h"

#include <stdlib.h>

static void draw_runs(FILE *stream, const struct report_index *index, struct render_style style) {
    const struct result *result = index->report->results.first;
    while (result) {
        struct result_group group = group_in_run(result);
        const char *name = index_device_name(index, ORIGIN_OF(result));
        char *label = index_gpu_label(index, ORIGIN_OF(result));
        text_paragraph(stream, "%s: %s, %s", label, name ? name : "unknown",
                       index_started(index, result));
        free(label);
        text_draw_group(stream, group, style);
        putc('\n', stream);
        result = group.end;
    }
}

static void add_group(struct table *table, const struct group *group, const struct map *shared) {
    if (table->count == 0) {
        table_add(table, must_copy_text("work"));
        for (const struct group_column *column = group_columns; column->heading; column++) {
            table_add(table, must_copy_text(column->heading));
        }
        table_end_row(table);
    }
    table_add(table, group_label(group, shared));
    for (const struct group_column *column = group_columns; column->heading; column++) {
        table_add(table, must_copy_text(column->cell(group).text));
    }
}

static void draw_groups(FILE *stream, const struct report *report) {
    struct map shared = shared_params(report);
    struct map tables = {0}; // by card
    LIST_EACH(group, report->groups) {
        char *card = group_card(group);
        if (group->median > 0) {
            add_group(map_item(&tables, card, sizeof(struct table)), group, &shared);
        }
        free(card);
    }
    MAP_EACH(struct table, table, tables) {
        text_paragraph(stream, "%s", MAP_KEY(table));
        table_draw(stream, table);
        putc('\n', stream);
    }
    map_free(&tables, free);
    map_free(&shared, NULL);
}

static void draw_trends(FILE *stream, const struct report_index *index) {
    static const char *const HEADINGS[] = {"serial or UUID", "GPU", "days", "speed", "new errors"};
    size_t count = 0;
    struct gpu_trend *trends = trends_of(index, &count);
    struct table table = {0};
    for (size_t i = 0; count > 0 && i < COUNT_OF(HEADINGS); i++) {
        table_add(&table, must_copy_text(HEADINGS[i]));
    }
    table_end_row(&table);
    for (const struct gpu_trend *trend = trends; trend < trends + count; trend++) {
        table_add(&table, must_copy_text(trend_card(trend)));
        table_add(&table, device_label(trend->device));
        table_add(&table, must_format("%zu", trend->days));
        table_add(&table, must_copy_text(trend_change(trend).text));
        table_add(&table, must_format("%.0f", trend->new_errors));
    }
    if (count > 0) {
        fputs("Trends: the speed that has fallen most since each GPU's first days\n", stream);
        table_draw(stream, &table);
        putc('\n', stream);
    }
    free(trends);
}

static void draw_work_entry(FILE *stream, const struct report_index *index,
                            const struct work_entry *entry) {
    const struct device *device =
        entry->gpus == 1 ? index_device(index, ORIGIN_OF(entry->verdict)) : NULL;
    char *label = work_entry_label(index, entry);
    if (device) {
        text_append(&label, " (%s%s%s)", device->uuid, device->serial[0] ? ", serial " : "",
                    device->serial);
    }
    text_paragraph(stream, "  %s: %s", label, entry->text);
    free(label);
}

static void draw_work_list(FILE *stream, const struct report_index *index) {
    struct work_list list = work_list_of(index);
    for (size_t i = 0; i < list.count; i++) {
        const struct work_item *item = list.items[i];
        char *tag = finding_tag(item->finding);
        text_paragraph(stream, "%s %s%s%s", severity_names[item->finding->severity], tag,
                       item->meaning ? ": " : "", item->meaning ? item->meaning : "");
        free(tag);
        MAP_EACH(const struct work_entry, entry, item->entries) {
            draw_work_entry(stream, index, entry);
        }
        putc('\n', stream);
    }
    work_list_free(&list);
}

// None for a GPU that passed with no finding: a fleet has thousands.
static void draw_verdict_lines(FILE *stream, const struct report_index *index,
                               struct render_style style) {
    LIST_EACH(verdict, index->verdicts) {
        bool is_placed = verdict->device || verdict->host || verdict->file;
        const struct finding *leading = verdict_leading_finding(verdict);
        if (is_placed && leading && !is_told_of_node(index, verdict, leading)) {
            text_draw_verdict(stream, index, verdict, style);
        }
    }
}

void text_draw_merged(FILE *stream, const struct report_index *index, struct render_style style) {
    const struct report *report = index->report;
    if (style.quiet) {
        draw_verdict_lines(stream, index, style);
    } else if (report->groups.listed) {
        draw_groups(stream, report);
        draw_trends(stream, index);
        VALUE_EACH(change, report->changes) {
            text_paragraph(stream, "Changed: %s", change->text);
            fputs(change->next ? "" : "\n", stream);
        }
        draw_work_list(stream, index);
    } else {
        draw_runs(stream, index, style);
        draw_work_list(stream, index);
    }
    VALUE_EACH(damage, report->damaged) {
        text_paragraph(stream, "skipped %s", damage->text);
    }
    text_draw_status(stream, report, style);
}
