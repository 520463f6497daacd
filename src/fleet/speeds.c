#include "fleet/speeds.h"

#include "core/allocate.h"
#include "core/statistics.h"
#include "core/units.h"
#include "fleet/spread.h"
#include "fleet/trends.h"
#include "report/findings.h"
#include "report/wording.h"

#include <math.h>
#include <stdlib.h>

// Five median deviations are 3.4 standard deviations of a normal fleet.
#define DEVIATIONS_ALLOWED 5

// Chance slows one number format at a time, and a sick card all of them. So this many sustained
// rates, or all that a GPU has, need to fall short by only half of their spreads.
enum { RATES_THAT_AGREE = 3 };

// What like GPUs achieve. Speeds are NaN where none has a figure.
struct norm {
    size_t count;
    double speed, slowest, fastest;
    double deviation; // the median distance from `speed`, as a share of it
    double spread;    // the median of the GPUs' own spreads
};

// One GPU in one group, while it is judged.
struct subject {
    const struct peer_group *group;
    const struct norm *peers, *baseline;
    const struct member *member;
    struct verdict *verdict;
    struct result *result;
};

// One speed that a GPU is held to.
struct reference {
    double speed;     // NaN where there is none
    double spreads;   // its own and the GPU's, added
    double deviation; // among the GPUs that it is the median of; 0 for a single one
    enum finding_code code;
    const char *name, *ratio_name;
};

struct miss {
    struct result *result;
    double ratio;
    char *text;
    bool is_sure; // it counts even if no other agrees
};

// One GPU's misses against one kind of reference.
struct shortfall {
    struct verdict *verdict;
    enum finding_code code;
    struct miss *misses;
    size_t count;
    size_t sustained, sustained_missed; // of the sustained rates that were judged
};

// With an even count the faster of the middle two is the median, and the smaller the deviation,
// so that a slow GPU cannot hide by dragging the norm down, even in a pair.
static struct norm norm_of(const struct peer_group *group, const struct map *members) {
    double *speeds = must_allocate(2 * members->count + 1, sizeof *speeds);
    double *spreads = speeds + members->count;
    size_t count = 0;
    for (size_t i = 0; i < members->count; i++) {
        const struct member *member = members->entries[i].item;
        const struct dated_figure *measured = &member->measured;
        if (measured->figure > 0) {
            speeds[count] = group_speed(group, measured->figure);
            spreads[count++] = measured->spread;
        }
    }
    struct summary summary = summarise(speeds, count);
    struct norm norm = {count, NAN, summary.least, summary.most, NAN, NAN};
    if (count > 0) {
        norm.speed = speeds[count / 2];
        norm.spread = summarise(spreads, count).median;
        for (size_t i = 0; i < count; i++) {
            speeds[i] = fabs(speeds[i] / norm.speed - 1);
        }
        (void)summarise(speeds, count);
        norm.deviation = speeds[(count - 1) / 2];
    }
    free(speeds);
    return norm;
}

// A GPU that wavers where it used to be steady is still judged.
static bool is_unsteady(const struct norm *peers, const struct norm *baseline) {
    return fmin(peers->spread, baseline->spread) >= UNSTEADY_SPREAD;
}

static struct shortfall *shortfall_of(struct speed_judge *judge, const struct subject *subject,
                                      enum finding_code code) {
    const struct verdict *verdict = subject->verdict;
    char *key = must_format("%d %s", code, gpu_key(verdict->host, verdict->device).text);
    struct shortfall *shortfall = map_item(&judge->shortfalls, key, sizeof *shortfall);
    free(key);
    shortfall->verdict = subject->verdict;
    shortfall->code = code;
    return shortfall;
}

// Takes over the miss's text.
static void add_miss(struct shortfall *shortfall, struct miss miss) {
    shortfall->misses = must_resize(shortfall->misses, shortfall->count + 1, sizeof miss);
    shortfall->misses[shortfall->count++] = miss;
}

// The margin keeps a shortfall of exactly the tolerance from failing by rounding.
static bool falls_short(double ratio, double allowed) {
    return 1 - ratio > allowed + 1e-12;
}

// Says whether the GPU surely falls short.
static bool hold_to(struct speed_judge *judge, const struct subject *subject,
                    struct reference reference) {
    const struct peer_group *group = subject->group;
    const double figure = subject->member->measured.figure;
    const double ratio = group_speed(group, figure) / reference.speed;
    value_set(subject->result->metrics, reference.ratio_name, value_real(ratio));
    const bool unsteady = is_unsteady(subject->peers, subject->baseline);
    *(unsteady ? &judge->unsteady : &judge->judged) += !isnan(ratio);
    if (unsteady || isnan(ratio)) {
        return false;
    }

    const double allowed = fmax(judge->tolerance, DEVIATIONS_ALLOWED * reference.deviation);
    const bool is_sure = falls_short(ratio, fmax(allowed, reference.spreads));
    bool misses = is_sure;
    if (group->headline->roles & METRIC_SUSTAINED) {
        struct shortfall *shortfall = shortfall_of(judge, subject, reference.code);
        misses = falls_short(ratio, fmax(allowed, reference.spreads / 2));
        shortfall->sustained++;
        shortfall->sustained_missed += misses;
    }
    if (misses) {
        enum unit unit = group->headline->unit;
        char *text = must_format("%s: %.1f%% slower than %s (%s against %s)",
                                 finding_rows[reference.code].code, 100 * (1 - ratio),
                                 reference.name, quantity(figure, unit).text,
                                 quantity(group_speed(group, reference.speed), unit).text);
        add_miss(shortfall_of(judge, subject, reference.code),
                 (struct miss){subject->result, ratio, text, is_sure});
    }
    return is_sure;
}

static void hold_to_baseline(struct speed_judge *judge, const struct subject *subject) {
    const struct peer_group *group = subject->group;
    const struct dated_figure *now = &subject->member->measured;
    const struct member *before = group_baseline_of(group, subject->verdict);
    struct reference reference = {
        subject->baseline->speed,     subject->baseline->spread + now->spread,
        subject->baseline->deviation, FINDING_REGRESSION,
        "its model in the baseline",  "baseline_ratio"};
    if (before) {
        reference.speed = group_speed(group, before->measured.figure);
        reference.spreads = now->spread + before->measured.spread;
        reference.deviation = 0;
        reference.name = "its baseline";
    }
    hold_to(judge, subject, reference);
    judge->in_baseline += subject->baseline->count > 0;
}

// The median of several days is surer than one run, so there half the tolerance brings a warning.
static void hold_to_first_days(struct speed_judge *judge, const struct subject *subject) {
    const struct peer_group *group = subject->group;
    const struct dated_figure *now = &subject->member->measured;
    const struct speed_trend trend = trend_of_speed(group, now, subject->result);
    if (trend.days == 0) {
        return;
    }
    const double first_speed = group_speed(group, trend.first.figure);
    char *name = must_format("around %.10s", trend.first.started);
    bool failed = hold_to(judge, subject,
                          (struct reference){first_speed, trend.first.spread + now->spread, 0,
                                             FINDING_GETTING_SLOWER, name, "trend_ratio"});
    double ratio = group_speed(group, trend.last.figure) / first_speed;
    if (!failed && trend.days > 1 && trend.never_recovers &&
        !is_unsteady(subject->peers, subject->baseline) &&
        1 - ratio > fmax(judge->tolerance / 2, trend.first.spread + trend.last.spread)) {
        char *text = must_format("its last %zu days were %.1f%% slower than %s", trend.days,
                                 100 * (1 - ratio), name);
        add_miss(shortfall_of(judge, subject, FINDING_SPEED_DRIFTING),
                 (struct miss){subject->result, ratio, text, true});
    }
    free(name);
}

static void judge_speed(struct speed_judge *judge, const struct subject *subject) {
    const struct peer_group *group = subject->group;
    const struct dated_figure *now = &subject->member->measured;
    value_set(subject->result->metrics, group->headline->name, value_real(now->figure));
    if (judge->has_baseline) {
        hold_to_baseline(judge, subject);
    }
    hold_to_first_days(judge, subject);
    hold_to(judge, subject,
            (struct reference){subject->peers->count > 1 ? subject->peers->speed : NAN,
                               subject->peers->spread + now->spread, subject->peers->deviation,
                               FINDING_OUTLIER, "the median of its model", "fleet_ratio"});
}

// Some work, such as the scrub of shared memory, never has a speed.
static void judge_missing_speed(struct speed_judge *judge, const struct subject *subject) {
    const struct member *member = subject->member;
    if (member->speedless_file &&
        (member->speed_is_due || subject->peers->count + subject->baseline->count > 0)) {
        char *text = must_format("it passed in %s, but its speed is zero or missing",
                                 member->speedless_file);
        add_miss(shortfall_of(judge, subject, FINDING_SPEED_MISSING),
                 (struct miss){subject->result, 0, text, true});
    }
}

static struct result *new_result(const struct speed_judge *judge, const struct subject *subject) {
    const struct group *work = subject->group->work;
    const struct member *member = subject->member;
    struct result *result = record_new(&result_type);
    text_assign(&result->workload, work->workload);
    text_assign(&result->variant, work->variant);
    text_assign(&result->device, subject->verdict->device);
    text_assign(&result->host, subject->verdict->host);
    text_assign(&result->shared_with, member->measured.figure > 0 ? NULL : member->shared_with);
    STATUS_SET(result, member->status, member->reason);
    findings_add_all(&result->findings, &member->findings);
    LIST_EACH(finding, result->findings) {
        finding->allowed |= policy_allows(judge->policy, finding->code);
    }
    result->group = (int)judge->collection->report->groups.count;
    result->definitions = subject->group->definitions;
    result->policy = judge->policy;
    result->judged = true;
    result->params = value_copy(work->params);
    result->metrics = value_record();
    result->faults = value_list();
    result->warnings = value_list();
    return result;
}

static double figure_for(const struct peer_group *group, double speed) {
    return group->headline ? group_speed(group, speed) : NAN;
}

void speeds_judge_group(struct speed_judge *judge, const struct peer_group *group) {
    if (group->members.count == 0) {
        return;
    }
    struct report *report = judge->collection->report;
    struct norm peers = norm_of(group, &group->members);
    struct norm baseline = norm_of(group, &group->baseline);
    struct group *summary = record_copy(&group_type, group->work);
    for (size_t i = 0; i < group->members.count; i++) {
        const struct member *member = group->members.entries[i].item;
        struct subject subject = {group, &peers, &baseline, member, member->verdict, NULL};
        subject.result = LIST_APPEND(report->results, new_result(judge, &subject));
        if (member->measured.figure > 0) {
            judge_speed(judge, &subject);
        }
        judge_missing_speed(judge, &subject);
        trend_of_errors(group, member, subject.result);
        if (subject.result->shared_with) {
            value_append_once(subject.verdict->not_tested,
                              value_format("%s: its speed was not compared, as it shared the GPU "
                                           "with %s",
                                           group->work->workload, member->shared_with));
        }
    }
    summary->gpus = (int)group->members.count;
    text_assign(&summary->metric, group->headline ? group->headline->name : NULL);
    summary->median = figure_for(group, peers.speed);
    summary->slowest = figure_for(group, peers.slowest);
    summary->fastest = figure_for(group, peers.fastest);
    summary->deviation_ratio = peers.count > 1 ? peers.deviation : NAN;
    summary->baseline = figure_for(group, baseline.speed);
    summary->spread_ratio = peers.spread;
    summary->unsteady = is_unsteady(&peers, &baseline);
    LIST_APPEND(report->groups, summary);
}

static void mark_result(const struct miss *miss, enum finding_code code) {
    bool had_failed = miss->result->status == STATUS_FAIL;
    result_finding(miss->result, code, "%s", miss->text);
    if (had_failed) {
        value_append(miss->result->warnings, value_text(miss->text));
    }
}

// A slow card is slow at most things. Its verdict tells of the worst, and counts the others.
static void judge_shortfall(const struct shortfall *shortfall) {
    const bool agree =
        shortfall->sustained_missed > 1 &&
        shortfall->sustained_missed >= min_u64(shortfall->sustained, RATES_THAT_AGREE);
    const struct miss *worst = NULL;
    size_t count = 0;
    for (size_t i = 0; i < shortfall->count; i++) {
        const struct miss *miss = &shortfall->misses[i];
        if (miss->is_sure || agree) {
            mark_result(miss, shortfall->code);
            worst = count++ == 0 || miss->ratio < worst->ratio ? miss : worst;
        }
    }
    if (worst) {
        char *text = WORK_LABEL(worst->result);
        text_append(&text, ": %s", worst->text);
        if (count > 1) {
            text_append(&text, "; the same holds for %zu more of its results", count - 1);
        }
        verdict_add_finding(shortfall->verdict, shortfall->code, text);
    }
}

static void free_shortfall(void *item) {
    struct shortfall *shortfall = item;
    for (size_t i = 0; i < shortfall->count; i++) {
        free(shortfall->misses[i].text);
    }
    free(shortfall->misses);
    free(shortfall);
}

// The results are in the order of their groups.
static void count_not_passed(struct report *report) {
    const struct result *result = report->results.first;
    LIST_EACH(group, report->groups) {
        for (int i = 0; i < group->gpus; i++, result = result->next) {
            group->not_passed += status_is_trouble(result->status);
        }
    }
}

void speeds_finish(struct speed_judge *judge) {
    for (size_t i = 0; i < judge->shortfalls.count; i++) {
        judge_shortfall(judge->shortfalls.entries[i].item);
    }
    map_free(&judge->shortfalls, free_shortfall);
    count_not_passed(judge->collection->report);
}
