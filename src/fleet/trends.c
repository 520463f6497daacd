#include "fleet/trends.h"

#include "core/statistics.h"
#include "report/trends.h"

#include <stdlib.h>

enum {
    LEAST_DAYS = 3,
    MOST_DAYS_AT_AN_END = 5,
    MOST_DAYS_RECORDED = 60, // of a longer history, days are taken at even steps
    // A healthy card corrects an error now and then. A count grows when it rises again, or by much.
    LEAST_RISES = 2,
    LEAST_SINGLE_RISE = 10,
};

static int by_start(const void *a, const void *b) {
    const time_t one = ((const struct dated_figure *)a)->started;
    const time_t other = ((const struct dated_figure *)b)->started;
    return (one > other) - (one < other);
}

// The GPU's latest figure of each day. A card that has moved is judged on the node where it is now,
// so there are none unless they end on the day of `latest`.
static struct history days_of(const struct peer_group *group, const struct member *member,
                              const struct metric *metric, time_t latest) {
    struct history *history = group_history(group, member->verdict->device, metric);
    if (!history) {
        return (struct history){0};
    }
    struct dated_figure *points = history->points;
    qsort(points, history->count, sizeof *points, by_start);
    size_t days = 1;
    for (size_t i = 1; i < history->count; i++) {
        days += points[i].started / DAY_SECONDS != points[days - 1].started / DAY_SECONDS;
        points[days - 1] = points[i];
    }
    history->count = days;
    const bool ends_then = points[days - 1].started / DAY_SECONDS == latest / DAY_SECONDS;
    return (struct history){points, ends_then ? days : 0};
}

static void record_days(struct result *result, const struct metric *metric,
                        const struct history *history) {
    if (!result->details) {
        result->details = value_record();
        value_set(result->details, DETAIL_TREND, value_record());
    }
    struct value *days =
        value_set(value_get(result->details, DETAIL_TREND), metric->name, value_record());
    size_t count = min_u64(history->count, MOST_DAYS_RECORDED);
    for (size_t i = 0; i < count; i++) {
        const struct dated_figure *point = &history->points[i * (history->count - 1) / (count - 1)];
        value_set(days, day_of(point->started).text, value_real(point->figure));
    }
}

static struct dated_figure median_of(const struct dated_figure *points, size_t count) {
    double figures[MOST_DAYS_AT_AN_END];
    double spreads[MOST_DAYS_AT_AN_END];
    for (size_t i = 0; i < count; i++) {
        figures[i] = points[i].figure;
        spreads[i] = points[i].spread;
    }
    struct dated_figure median = points[0];
    median.figure = summarise(figures, count).median;
    median.spread = summarise(spreads, count).median;
    return median;
}

struct speed_trend trend_of_speed(const struct peer_group *group, const struct member *member) {
    const struct history history =
        days_of(group, member, group->headline, member->measured.started);
    if (history.count < LEAST_DAYS) {
        return (struct speed_trend){0};
    }
    record_days(member->result, group->headline, &history);
    const size_t days = min_u64(divide_up(history.count, 4), MOST_DAYS_AT_AN_END);
    const struct dated_figure *first = history.points;
    const struct dated_figure *last = first + history.count - days;
    struct speed_trend trend = {days, median_of(first, days), median_of(last, days), true};
    for (size_t i = 0; i < days * days; i++) {
        trend.never_recovers &=
            group_speed(group, last[i / days].figure) < group_speed(group, first[i % days].figure);
    }
    return trend;
}

// Some counts start again when the driver is loaded, so only the rises are added up.
static bool grows(const struct history *history) {
    size_t rises = 0;
    double risen = 0;
    for (size_t i = 1; i < history->count; i++) {
        double step = history->points[i].figure - history->points[i - 1].figure;
        rises += step > 0;
        risen += step > 0 ? step : 0;
    }
    return history->points[history->count - 1].figure > history->points[0].figure &&
           (rises >= LEAST_RISES || risen >= LEAST_SINGLE_RISE);
}

static bool ever_counted(const struct history *history) {
    for (size_t i = 0; i < history->count; i++) {
        if (history->points[i].figure != 0) {
            return true;
        }
    }
    return false;
}

void trend_of_errors(const struct peer_group *group, const struct member *member) {
    for (const struct metric *metric = group->definitions; group->counts_errors && metric->name;
         metric++) {
        const struct history history = days_of(group, member, metric, member->last_run);
        if (metric == group->headline || history.count < 2 || !ever_counted(&history)) {
            continue;
        }
        record_days(member->result, metric, &history);
        const struct dated_figure *first = &history.points[0];
        const struct dated_figure *last = &history.points[history.count - 1];
        if (grows(&history)) {
            const struct finding *finding = verdict_add_finding(
                member->verdict, FINDING_ERRORS_GROWING, "%s rose from %.0f on %s to %.0f on %s",
                metric->name, first->figure, day_of(first->started).text, last->figure,
                day_of(last->started).text);
            result_finding(member->result, FINDING_ERRORS_GROWING, "%s", finding->text);
        }
    }
}
