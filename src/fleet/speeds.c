#include "fleet/speeds.h"

#include "core/allocate.h"
#include "core/units.h"
#include "fleet/shortfalls.h"
#include "fleet/spread.h"
#include "fleet/trends.h"

#include <math.h>
#include <stdlib.h>

// Five median deviations are 3.4 standard deviations of a normal fleet.
static const double DEVIATIONS_ALLOWED = 5;
// Slow GPUs are scatter too, so there is a limit to what it can excuse.
static const double MOST_FOR_SCATTER = 0.2;
// However much a figure moves, a healthy GPU does not lose this much.
static const double MOST_FOR_UNSTEADY = 0.75;

// One GPU in one group, while it is judged.
struct judged_gpu {
    const struct peer_group *group;
    const struct member *member;
    struct verdict *verdict;
    struct result *result;
};

// One speed that a GPU is held to. What is allowed comes from the groups and never from the GPU
// itself, so a slower GPU cannot fare better than a faster one.
struct reference_speed {
    const struct peer_group *group; // the GPU's own, or that of another variant
    const char *name;
    double speed;   // NaN where there is none
    double spreads; // of the two figures, added
    double scatter; // among the GPUs that it stands for; 0 for a single one
    bool is_fast;   // it is above the usual speed, so its scatter comes on top of the rest
};

// In order of rank.
enum speed_outcome { NOT_HELD, KEEPS_UP, WITHIN_SPREADS, WITHIN_SCATTER, FALLS_SHORT };

// A GPU that wavers where it used to be steady is still judged.
static bool is_unsteady(const struct peer_group *group) {
    return fmin(group->norm.spread, group->baseline_norm.spread) >= UNSTEADY_SPREAD;
}

static double ratio_to(const struct judged_gpu *subject, const struct reference_speed *reference) {
    return group_speed(subject->group, subject->member->measured.figure) / reference->speed;
}

static double allowance(const struct speed_judge *judge, const struct judged_gpu *subject,
                        const struct reference_speed *reference, double spreads, double scatter) {
    const double plain =
        fmax(judge->tolerance, is_unsteady(subject->group) ? MOST_FOR_UNSTEADY : spreads);
    scatter = fmin(scatter, MOST_FOR_SCATTER);
    return reference->is_fast ? plain + scatter : fmax(plain, scatter);
}

// The margin keeps a shortfall of exactly the tolerance from failing by rounding.
static bool falls_short(double ratio, double allowed) {
    return 1 - ratio > allowed + 1e-12;
}

static enum speed_outcome outcome_of(const struct speed_judge *judge,
                                     const struct judged_gpu *subject,
                                     const struct reference_speed *reference) {
    // Where the host held up some repeats, the GPU is judged by its better ones.
    const double ratio = ratio_to(subject, reference) * (1 + subject->member->measured.held_up);
    const double spreads = reference->spreads;
    if (isnan(ratio)) {
        return NOT_HELD;
    }
    if (falls_short(ratio, allowance(judge, subject, reference, spreads, reference->scatter))) {
        return FALLS_SHORT;
    }
    if (falls_short(ratio, allowance(judge, subject, reference, spreads, 0))) {
        return WITHIN_SCATTER;
    }
    return !reference->is_fast && !is_unsteady(subject->group) &&
                   falls_short(ratio, judge->tolerance)
               ? WITHIN_SPREADS
               : KEEPS_UP;
}

static void add_miss(struct speed_judge *judge, const struct judged_gpu *subject,
                     const struct reference_speed *reference, enum finding_code code,
                     bool is_sure) {
    const struct peer_group *group = subject->group;
    const struct dated_figure *now = &subject->member->measured;
    const double ratio = ratio_to(subject, reference);
    const bool is_by_other_variant = reference->group != group;
    const enum unit unit = group->headline->unit;
    char *text = must_format("%s: %.1f%% slower than %s", finding_rows[code].code,
                             100 * (1 - ratio), reference->name);
    if (is_by_other_variant) {
        const char *variant = reference->group->work->variant;
        text_append(&text, ", which ran %s", variant ? variant : "another variant");
    }
    text_append(&text, " (%s", quantity(now->figure, unit).text);
    if (judge->collection->spans_days) {
        text_append(&text, " on %s", day_of(now->started).text);
    }
    text_append(&text, " against %s)", quantity(group_speed(group, reference->speed), unit).text);
    if (finding_rows[code].severity == SEVERITY_WARNING) {
        text_append(
            &text, ", where %.0f%% had to be allowed and not %.3g%%",
            100 * allowance(judge, subject, reference, reference->spreads, reference->scatter),
            100 * judge->tolerance);
    }
    shortfall_add(&judge->shortfalls, subject->verdict, code,
                  (struct miss){subject->result, ratio, text, is_sure, is_by_other_variant});
}

// Holds the GPU to the first reference, or to a later one against which it does worse. Says
// whether it surely falls short.
static bool hold_to(struct speed_judge *judge, const struct judged_gpu *subject,
                    const struct reference_speed *references, size_t count,
                    enum finding_code code) {
    const struct reference_speed *worst = references;
    enum speed_outcome outcome = NOT_HELD;
    for (const struct reference_speed *reference = references; reference < references + count;
         reference++) {
        const enum speed_outcome its = outcome_of(judge, subject, reference);
        worst = its > outcome ? reference : worst;
        outcome = its > outcome ? its : outcome;
    }
    if (outcome == NOT_HELD) {
        return false;
    }
    const bool unsteady = is_unsteady(subject->group);
    ++*(unsteady ? &judge->unsteady : &judge->judged);
    judge->most_allowed = fmax(judge->most_allowed, unsteady ? 0 : worst->spreads);

    const struct reference_speed *usual = isnan(references->speed) ? worst : references;
    bool may_agree = false;
    if (subject->group->headline->roles & METRIC_SUSTAINED) {
        may_agree =
            falls_short(ratio_to(subject, usual),
                        allowance(judge, subject, usual, usual->spreads / 2, usual->scatter));
        shortfall_count_sustained(&judge->shortfalls, subject->verdict, code,
                                  may_agree || outcome == FALLS_SHORT);
    }
    if (outcome == FALLS_SHORT || may_agree) {
        add_miss(judge, subject, outcome == FALLS_SHORT ? worst : usual, code,
                 outcome == FALLS_SHORT);
    }
    if (outcome == WITHIN_SCATTER) {
        add_miss(judge, subject, worst, FINDING_TOO_SCATTERED, true);
    } else if (outcome == WITHIN_SPREADS && judge->tolerance_was_asked) {
        add_miss(judge, subject, worst, FINDING_OVER_TOLERANCE, true);
    }
    return outcome == FALLS_SHORT;
}

static void record_ratio(const struct judged_gpu *subject, const char *name,
                         const struct reference_speed *reference) {
    value_set(subject->result->metrics, name, value_real(ratio_to(subject, reference)));
}

static struct reference_speed median_of(const struct judged_gpu *subject,
                                        const struct peer_group *group, const struct norm *norm,
                                        const char *name) {
    return (struct reference_speed){group,
                                    name,
                                    norm->median,
                                    norm->spread + subject->group->norm.spread,
                                    DEVIATIONS_ALLOWED * norm->deviation,
                                    false};
}

static void hold_to_baseline(struct speed_judge *judge, const struct judged_gpu *subject) {
    const struct peer_group *group = group_in_baseline(subject->group, subject->verdict);
    const struct member *before = group_baseline_of(group, subject->verdict);
    struct reference_speed reference =
        median_of(subject, group, &group->baseline_norm, "its model in the baseline");
    if (before) {
        reference.speed = group_speed(group, before->measured.figure);
        reference.scatter = 0;
        reference.name = "its baseline";
    }
    record_ratio(subject, "baseline_ratio", &reference);
    hold_to(judge, subject, &reference, 1, FINDING_REGRESSION);
    judge->in_baseline += group->baseline_norm.count > 0;
    if (group->baseline_norm.count == 0) {
        value_append_once(subject->verdict->not_tested,
                          value_format("%s: the baseline lacks some of its work, or has it at "
                                       "another size",
                                       group->work->workload));
    }
}

// The median alone would excuse a group in which most GPUs are slow. How far apart the fast
// members lie tells how far apart healthy GPUs do.
static void hold_to_peers(struct speed_judge *judge, const struct judged_gpu *subject) {
    const struct peer_group *group = subject->group;
    const struct norm *norm = &group->norm;
    const struct peer_group *other = group_run_instead(group, subject->verdict);
    struct reference_speed references[] = {
        median_of(subject, group, norm, "the median of its model"),
        {group, "the fast GPUs of its model", norm->fast, 2 * norm->spread,
         2 * (norm->fastest / norm->fast - 1), true},
        median_of(subject, other, &other->norm, "others of its model"),
    };
    if (norm->count < 2) {
        references[0].speed = references[1].speed = NAN;
    }
    record_ratio(subject, "fleet_ratio", &references[norm->count < 2 && other != group ? 2 : 0]);
    hold_to(judge, subject, references, other != group ? 3 : 2, FINDING_OUTLIER);
}

// The median of several days is surer than one run, so there half the tolerance brings a warning.
static void hold_to_first_days(struct speed_judge *judge, const struct judged_gpu *subject) {
    const struct peer_group *group = subject->group;
    const struct speed_trend trend = trend_of_speed(group, subject->member);
    if (trend.days == 0) {
        return;
    }
    const double first_speed = group_speed(group, trend.first.figure);
    char *name = must_format("around %s", day_of(trend.first.started).text);
    const struct reference_speed first_days = {
        group, name, first_speed, trend.first.spread + group->norm.spread, 0, false};
    record_ratio(subject, "trend_ratio", &first_days);
    bool failed = hold_to(judge, subject, &first_days, 1, FINDING_GETTING_SLOWER);
    double ratio = group_speed(group, trend.last.figure) / first_speed;
    if (!failed && trend.days > 1 && trend.never_recovers && !is_unsteady(group) &&
        1 - ratio > fmax(judge->tolerance / 2, trend.first.spread + trend.last.spread)) {
        char *text = must_format("its last %zu days were %.1f%% slower than %s", trend.days,
                                 100 * (1 - ratio), name);
        shortfall_add(&judge->shortfalls, subject->verdict, FINDING_SPEED_DRIFTING,
                      (struct miss){subject->result, ratio, text, true, false});
    }
    free(name);
}

static void judge_speed(struct speed_judge *judge, const struct judged_gpu *subject) {
    const struct peer_group *group = subject->group;
    const struct dated_figure *now = &subject->member->measured;
    value_set(subject->result->metrics, group->headline->name, value_real(now->figure));
    if (judge->has_baseline) {
        hold_to_baseline(judge, subject);
    }
    hold_to_first_days(judge, subject);
    hold_to_peers(judge, subject);
    if (now->held_up > 0) {
        value_append_once(subject->verdict->not_tested,
                          value_format("%s: the host held up some repeats, so only the better "
                                       "ones were compared",
                                       group->work->workload));
    }
}

// Some work, such as the scrub of shared memory, never has a speed.
static void judge_missing_speed(struct speed_judge *judge, const struct judged_gpu *subject) {
    const struct member *member = subject->member;
    if (member->speedless_file &&
        (member->speed_is_due ||
         subject->group->norm.count + subject->group->baseline_norm.count > 0)) {
        char *text = must_format("it passed in %s, but its speed is zero or missing",
                                 member->speedless_file);
        shortfall_add(&judge->shortfalls, subject->verdict, FINDING_SPEED_MISSING,
                      (struct miss){subject->result, 0, text, true, false});
    }
}

static void judge_member(struct speed_judge *judge, const struct peer_group *group,
                         const struct member *member) {
    struct result *result = member->result;
    const struct judged_gpu subject = {group, member, member->verdict, result};
    result->policy = judge->policy;
    LIST_EACH(finding, result->findings) {
        finding->allowed |= policy_allows(judge->policy, finding->code);
    }
    if (member->measured.figure > 0) {
        text_assign(&result->shared_with, NULL);
        judge_speed(judge, &subject);
    } else if (result->shared_with) {
        value_append_once(
            member->verdict->not_tested,
            value_format("%s: its speed was not compared, as it shared the GPU with %s",
                         result->workload, result->shared_with));
    }
    judge_missing_speed(judge, &subject);
    trend_of_errors(group, member);
}

static double figure_for(const struct peer_group *group, double speed) {
    return group->headline ? group_speed(group, speed) : NAN;
}

void speeds_judge_group(struct speed_judge *judge, struct peer_group *group) {
    if (group->members.count == 0) {
        return;
    }
    struct report *report = judge->collection->report;
    const struct norm peers = group->norm;
    struct group *summary = record_copy(&group_type, group->work);
    MAP_EACH(struct member, member, group->members) {
        judge_member(judge, group, member);
        LIST_APPEND(report->results, member->result)->group = (int)report->groups.count;
        member->result = NULL;
    }
    summary->gpus = (int)group->members.count;
    text_assign(&summary->metric, group->headline ? group->headline->name : NULL);
    summary->median = figure_for(group, peers.median);
    summary->slowest = figure_for(group, peers.slowest);
    summary->fastest = figure_for(group, peers.fastest);
    summary->deviation_ratio = peers.count > 1 ? peers.deviation : NAN;
    summary->baseline = figure_for(group, group->baseline_norm.median);
    summary->spread_ratio = peers.spread;
    summary->unsteady = is_unsteady(group);
    LIST_APPEND(report->groups, summary);
}

// The results are in the order of their groups.
void speeds_count_not_passed(struct report *report) {
    const struct result *result = report->results.first;
    LIST_EACH(group, report->groups) {
        for (int i = 0; i < group->gpus; i++, result = result->next) {
            group->not_passed += status_is_trouble(result->status);
        }
    }
}
