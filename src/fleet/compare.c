#include "fleet/compare.h"

#include "check/verdicts.h"
#include "core/allocate.h"
#include "fleet/cards.h"
#include "fleet/census.h"
#include "fleet/coverage.h"
#include "fleet/digests.h"
#include "fleet/inventory.h"
#include "fleet/reader.h"
#include "fleet/setup.h"
#include "fleet/shortfalls.h"
#include "fleet/speeds.h"

#include <math.h>

enum { DEFAULT_MAX_AGE = 3 * DAY_SECONDS, MOST_PICKED_BY_HAND = 2 };

struct fleet_comparison {
    const struct compare_request *request;
    struct survey survey;
    struct listing runs, baseline;
    struct map groups, votes;
    bool reading_baseline;
};

static bool add_run(void *context, const char *path, const struct report *report,
                    struct error *error) {
    struct fleet_comparison *comparison = context;
    struct survey *survey = &comparison->survey;
    if (report->groups.listed) {
        return FAIL(error, ERROR_INPUT, "%s: is a comparison; name the runs instead", path);
    }
    struct saved_run run = {index_open(report), path, run_time(report->started), NULL};
    LIST_EACH(verdict, run.index.verdicts) {
        verdict_excuse(verdict, report, comparison->request->policy);
    }
    if (!comparison->reading_baseline) {
        run.collection = &survey->collection;
        collection_add(&run);
    }
    struct fleet *fleet = run.collection ? &survey->now : &survey->baseline;
    groups_add(&comparison->groups, &run);
    digests_add(&comparison->votes, &run);
    cards_add(&fleet->cards, &run);
    inventory_add(&fleet->nodes, &run);
    index_close(&run.index);
    return true;
}

static bool read_runs(struct fleet_comparison *comparison, struct error *error) {
    const struct compare_request *request = comparison->request;
    const struct text_list *baselines = &request->settings->baselines;
    struct report *report = comparison->survey.collection.report;
    struct value *damaged = request->settings->skip_damaged ? report->damaged : NULL;
    struct saved_reader reader = {add_run, comparison,       .brief = true,
                                  damaged, request->outputs, report};
    TRY(listing_fill(&comparison->runs, request->paths, request->path_count, damaged, error));
    if (baselines->count > 0) {
        TRY(listing_fill(&comparison->baseline, baselines->items, baselines->count, damaged,
                         error));
        listings_separate(&comparison->runs, &comparison->baseline);
    }
    if (comparison->runs.count == 0) {
        return FAIL(error, ERROR_INPUT, "found no saved run but those of the baseline");
    }
    TRY(saved_read(&reader, &comparison->runs, error));
    if (report->runs == 0) {
        const struct value *damage = value_first(damaged);
        return FAIL(error, ERROR_INPUT, "%s", damage ? damage->text : "found no saved run");
    }
    comparison->reading_baseline = true;
    return saved_read(&reader, &comparison->baseline, error);
}

// A folder stands for a fleet as it is now, and so may the longer list of a wildcard.
static bool is_picked_by_hand(const struct fleet_comparison *comparison) {
    const struct listing *runs = &comparison->runs;
    return runs->count <= MOST_PICKED_BY_HAND &&
           comparison->survey.now.nodes.count <= MOST_PICKED_BY_HAND && runs->files[0].depth == 0 &&
           runs->files[runs->count - 1].depth == 0;
}

// Reading the cards' records does not keep their tests fresh. 0 where no card started.
static time_t newest_test(const struct survey *survey) {
    time_t tested = 0;
    time_t seen = 0;
    MAP_EACH(const struct fleet_card, card, survey->now.cards) {
        keep_later(&seen, card->latest);
        for (size_t subject = SUBJECT_RECORDS + 1; subject < SUBJECT_COUNT; subject++) {
            keep_later(&tested, card->shown[subject]);
        }
    }
    return tested ? tested : seen;
}

// Where no test is recent, that is said once, and the GPUs are judged as on the day of the newest.
// Returns its time then, and otherwise 0.
static time_t judge_age(struct fleet_comparison *comparison) {
    struct survey *survey = &comparison->survey;
    const double asked = comparison->request->settings->max_age;
    const double max_age = asked > 0 ? asked : DEFAULT_MAX_AGE;
    const time_t newest = newest_test(survey);
    const time_t limit = (time_t)fmax((double)time(NULL) - max_age, UNDATED + 1);
    const bool is_old = newest > 0 && newest < limit;
    survey->recent = is_old ? (time_t)fmax((double)newest - max_age, UNDATED) : limit;
    if (is_old && (asked > 0 || !is_picked_by_hand(comparison))) {
        findings_add(&survey->collection.report->findings, FINDING_STALE_REPORT,
                     "the newest test of any GPU is from %s, and only runs since %s count; to look "
                     "at old runs, pass --allow stale-report",
                     day_of(newest).text, day_of(limit).text);
    }
    return is_old ? newest : 0;
}

static void judge_fleet(struct fleet_comparison *comparison, struct speed_judge *judge) {
    struct survey *survey = &comparison->survey;
    collection_date_findings(&survey->collection);
    digests_judge(&comparison->votes);
    groups_finish(&comparison->groups);
    MAP_EACH(struct peer_group, group, comparison->groups) {
        speeds_judge_group(judge, group);
    }
    shortfalls_judge(&judge->shortfalls, survey);
    speeds_count_not_passed(survey->collection.report);
    find_untested_work(survey);
    find_odd_gpus(survey);
    inventory_find_absent(survey);
    census_take(survey, comparison->request->settings->expected_gpus);
}

// A pass must not be read as saying more than was looked at.
static void qualify_pass(const struct speed_judge *judge, struct report *report) {
    if (report->damaged->count > 0) {
        STATUS_SET(report, STATUS_INCOMPLETE, "some files could not be read");
    } else if (judge->has_baseline && judge->in_baseline == 0) {
        STATUS_SET(report, STATUS_INCOMPLETE,
                   "the baseline has no speed for any of this work on these cards");
    } else if (judge->judged == 0) {
        STATUS_SET(
            report, STATUS_PASS,
            judge->unsteady > 0
                ? "no speed was compared: this work varies too much between runs"
                : "no speed was compared: that takes two GPUs of the same model, or --baseline");
    } else if (judge->tolerance_was_asked && judge->most_allowed > judge->tolerance) {
        report->reason = must_format("some figures move by more than the tolerance of %.3g%% from "
                                     "run to run, and were allowed up to %.0f%%",
                                     100 * judge->tolerance, 100 * judge->most_allowed);
    }
}

static void free_comparison(struct fleet_comparison *comparison) {
    listing_free(&comparison->runs);
    listing_free(&comparison->baseline);
    groups_free(&comparison->groups);
    digests_free(&comparison->votes);
    inventory_free(&comparison->survey.now.nodes);
    inventory_free(&comparison->survey.baseline.nodes);
    cards_free(&comparison->survey.now.cards);
    cards_free(&comparison->survey.baseline.cards);
}

struct report *compare_saved(const struct compare_request *request, struct collection collection,
                             struct error *error) {
    struct fleet_comparison comparison = {.request = request, .survey.collection = collection};
    struct report *report = collection.report;
    report->groups.listed = true;
    report->tolerance_ratio = request->tolerance;
    report->damaged = value_list();
    report->changes = value_list();
    struct speed_judge judge = {.collection = &comparison.survey.collection,
                                .policy = request->policy,
                                .tolerance = request->tolerance,
                                .tolerance_was_asked = request->settings->tolerance,
                                .has_baseline = request->settings->baselines.count > 0};
    const bool succeeded = read_runs(&comparison, error);
    const time_t as_of = succeeded ? judge_age(&comparison) : 0;
    if (succeeded) {
        judge_fleet(&comparison, &judge);
    }
    free_comparison(&comparison);
    collection_finish(&comparison.survey.collection, request->policy);
    if (!succeeded) {
        record_free(&report_type, report);
        return NULL;
    }
    if (report->status == STATUS_PASS) {
        qualify_pass(&judge, report);
    }
    if (report->status == STATUS_PASS && as_of) { // which says nothing of the fleet today
        const char *separator = report->reason ? "; " : "";
        text_assign(&report->reason, report->reason ? report->reason : "");
        text_append(&report->reason, "%sthe newest test is from %s", separator, day_of(as_of).text);
    }
    return report;
}
