#include "report/trends.h"

#include "check/findings.h"
#include "core/allocate.h"
#include "gpubench/workload.h"

#include <math.h>
#include <stdlib.h>

static void add_result(struct gpu_trend *trend, const struct result *result,
                       const struct group *group) {
    const struct metric *headline = metric_with_role(result_definitions(result), METRIC_HEADLINE);
    VALUE_EACH(days, value_get(result->details, DETAIL_TREND)) {
        double ratio = value_get_number(result->metrics, "trend_ratio");
        double fall =
            group && !group->unsteady ? (1 - ratio) / fmax(group->spread_ratio, 1e-3) : NAN;
        trend->days = max_u64(trend->days, days->count);
        if (!headline || !text_equal(days->name, headline->name)) {
            trend->new_errors += fmax(0, value_number(days->last) - value_number(days->first));
        } else if (ratio > 0 && fall > trend->fall) {
            trend->result = result;
            trend->speeds = days;
            trend->ratio = ratio;
            trend->fall = fall;
        }
    }
}

static int worst_first(const void *a, const void *b) {
    const struct gpu_trend *one = a;
    const struct gpu_trend *other = b;
    if (one->has_finding != other->has_finding) {
        return one->has_finding ? -1 : 1;
    }
    return (one->fall < other->fall) - (one->fall > other->fall);
}

struct gpu_trend *trends_of(const struct report_index *index, size_t *count) {
    const struct report *report = index->report;
    struct gpu_trend *trends = must_allocate(report->devices.count + 1, sizeof *trends);
    struct map places = {0};
    *count = 0;
    LIST_EACH(result, report->results) {
        const struct device *device = value_get(result->details, DETAIL_TREND)
                                          ? index_device(index, ORIGIN_OF(result))
                                          : NULL;
        if (!device) {
            continue;
        }
        void **place = map_place(&places, gpu_key(device->host, device->uuid).text);
        if (!*place) {
            trends[*count] = (struct gpu_trend){.device = device, .ratio = NAN, .fall = -INFINITY};
            *place = &trends[(*count)++];
        }
        struct gpu_trend *trend = *place;
        trend->has_finding |= findings_have(&result->findings, FINDING_GETTING_SLOWER) ||
                              findings_have(&result->findings, FINDING_SPEED_DRIFTING) ||
                              findings_have(&result->findings, FINDING_ERRORS_GROWING);
        add_result(trend, result, index_group(index, result));
    }
    qsort(trends, *count, sizeof *trends, worst_first);
    map_free(&places, NULL);
    return trends;
}

const char *trend_card(const struct gpu_trend *trend) {
    return trend->device->serial[0] ? trend->device->serial : trend->device->uuid;
}

struct quantity trend_change(const struct gpu_trend *trend) {
    struct quantity change = {"-"};
    if (trend->speeds) {
        (void)snprintf(change.text, sizeof change.text, "%+.1f%%",
                       100 * (fmin(trend->ratio, 1e6) - 1));
    }
    return change;
}
