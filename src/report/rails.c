#include "report/rails.h"

#include "check/verdicts.h"
#include "core/allocate.h"
#include "core/gpu_key.h"
#include "gpubench/cluster.h"

#include <math.h>
#include <stdlib.h>

const char rails_title[] = "Each GPU's rate with a partner on its rail, each way, in GB/s";

static void add_verdict(struct rails *rails, const struct verdict *verdict,
                        const struct map *pairs) {
    struct rail_row *row = map_item(&rails->rows, verdict->host, sizeof *row);
    row->host = verdict->host;
    row->has_findings |= verdict_leading_finding(verdict) != NULL;
    if (!verdict->device) {
        row->own = verdict;
    } else if (row->count < LIST_LIMIT) {
        row->pairs[row->count] = map_find(pairs, gpu_key(verdict->host, verdict->device).text);
        rails->fastest =
            fmax(rails->fastest, result_figure(row->pairs[row->count], METRIC_HEADLINE));
        row->verdicts[row->count++] = verdict;
    }
    rails->columns = max_u64(rails->columns, max_u64(row->count, 1));
}

bool rails_open(const struct report *report, struct rails *rails) {
    bool spans_nodes = report->results.first;
    LIST_EACH(result, report->results) {
        spans_nodes &= value_get(result->details, DETAIL_RANK) && result->variant && !result->file;
    }
    if (!spans_nodes) {
        return false;
    }
    struct map pairs = {0};
    *rails = (struct rails){0};
    LIST_EACH(result, report->results) {
        if (value_get(result->details, DETAIL_RAIL)) {
            *map_place(&pairs, gpu_key(result->host, result->device).text) = (void *)result;
        } else if (value_get(result->params, PARAM_RANKS)) {
            *map_place(&rails->collectives, result->variant) = (void *)result;
        }
    }
    LIST_EACH(verdict, report->verdicts) {
        if (verdict->host) {
            add_verdict(rails, verdict, &pairs);
        }
    }
    map_free(&pairs, NULL);
    return true;
}

void rails_close(struct rails *rails) {
    map_free(&rails->rows, free);
    map_free(&rails->collectives, NULL);
}

char *rail_cell_text(const struct rail_row *row, size_t rail) {
    const struct verdict *verdict = rail < row->count ? row->verdicts[rail] : row->own;
    const double rate = result_figure(row->pairs[rail], METRIC_HEADLINE) / 1e9;
    char *text = rate > 0 ? must_format("%.*f", rate < 10 ? 2 : 1, rate) : must_copy_text("");
    if (verdict && (verdict->status != STATUS_PASS || !*text)) {
        text_append(&text, "%s%s", *text ? " " : "", status_name(verdict->status));
    }
    return text;
}
