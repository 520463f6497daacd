#include "fleet/compare.h"

#include "check/verdicts.h"
#include "core/allocate.h"
#include "fleet/cards.h"
#include "fleet/census.h"
#include "fleet/coverage.h"
#include "fleet/digests.h"
#include "fleet/shortfalls.h"
#include "fleet/speeds.h"

#include <math.h>
#include <stdlib.h>

enum { DAY_SECONDS = 24 * 60 * 60, DEFAULT_MAX_AGE = 3 * DAY_SECONDS };

// Today's runs, or those of the baseline.
struct fleet {
    struct inventory inventory;
    struct map cards;
};

struct fleet_comparison {
    const struct compare_request *request;
    struct collection collection;
    struct map groups, votes;
    struct fleet now, baseline;
    bool reading_baseline;
};

static bool add_run(void *context, const char *path, const struct report *run,
                    struct error *error) {
    struct fleet_comparison *comparison = context;
    if (run->groups.listed) {
        return FAIL(error, ERROR_INPUT, "%s: is a comparison; name the runs instead", path);
    }
    struct report_index index = index_open(run);
    LIST_EACH(verdict, index.verdicts) {
        verdict_excuse(verdict, run, comparison->request->policy);
    }
    struct collection *collection = comparison->reading_baseline ? NULL : &comparison->collection;
    struct fleet *fleet = collection ? &comparison->now : &comparison->baseline;
    if (collection) {
        collection_add(collection, &index, path);
    }
    groups_add(&comparison->groups, &index, path, collection);
    digests_add(&comparison->votes, &index, collection);
    cards_add(&fleet->cards, &index, collection);
    inventory_add(&fleet->inventory, &index, path);
    index_close(&index);
    return true;
}

static bool read_runs(struct fleet_comparison *comparison, struct saved_reader *reader,
                      struct listing *runs, struct listing *baseline, struct error *error) {
    const struct compare_request *request = comparison->request;
    const struct text_list *baselines = &request->settings->baselines;
    TRY(listing_fill(runs, request->paths, request->path_count, reader->damaged, error));
    if (baselines->count > 0) {
        TRY(listing_fill(baseline, baselines->items, baselines->count, reader->damaged, error));
        listings_separate(runs, baseline);
    }
    if (runs->count == 0) {
        return FAIL(error, ERROR_INPUT, "found no saved run but those of the baseline");
    }
    TRY(saved_read(reader, runs, error));
    if (comparison->collection.report->runs == 0) {
        const struct value *damage = value_first(reader->damaged);
        return FAIL(error, ERROR_INPUT, "%s", damage ? damage->text : "found no saved run");
    }
    comparison->reading_baseline = true;
    return saved_read(reader, baseline, error);
}

// A node whose clock is far ahead must not make all the others stale.
static time_t newest_run(const struct fleet_comparison *comparison) {
    const time_t now = time(NULL);
    time_t newest = 0;
    for (size_t i = 0; i < comparison->now.cards.count; i++) {
        const struct fleet_card *card = comparison->now.cards.entries[i].item;
        newest = card->latest > newest && card->latest <= now + DAY_SECONDS ? card->latest : newest;
    }
    return newest;
}

// The time from which a run counts. By default that follows the newest run, so that an old folder
// gives what it gave then.
static time_t recent_from(const struct fleet_comparison *comparison) {
    if (comparison->request->settings->max_age > 0) {
        return time(NULL) - (time_t)ceil(comparison->request->settings->max_age);
    }
    const time_t newest = newest_run(comparison);
    return newest > DEFAULT_MAX_AGE ? newest - DEFAULT_MAX_AGE : 1;
}

static void judge_speeds(struct fleet_comparison *comparison, struct speed_judge *judge,
                         time_t recent) {
    struct report *report = comparison->collection.report;
    groups_finish(&comparison->groups);
    for (size_t i = 0; i < comparison->groups.count; i++) {
        speeds_judge_group(judge, comparison->groups.entries[i].item);
    }
    struct change_log changes = changes_open(&comparison->now.cards, &comparison->baseline.cards);
    shortfalls_judge(&judge->shortfalls,
                     &(struct circumstances){&comparison->collection, &changes,
                                             &comparison->now.inventory, recent});
    speeds_count_not_passed(report);
    report->changes = changes_list(&changes);
    changes_close(&changes);
}

static void judge_fleet(struct fleet_comparison *comparison, struct speed_judge *judge) {
    struct collection *collection = &comparison->collection;
    const struct fleet *now = &comparison->now;
    const struct fleet *baseline = &comparison->baseline;
    const time_t recent = recent_from(comparison);
    if (collection_spans_days(collection)) {
        collection_date_findings(collection);
    }
    digests_judge(&comparison->votes);
    judge_speeds(comparison, judge, recent);
    find_untested_work(&now->cards, &baseline->cards, recent);
    find_shrunken_cards(&now->cards, &baseline->cards);
    find_odd_gpus(collection);
    inventory_find_absent(&now->inventory, &baseline->inventory, collection);
    census_take(&(struct census){&now->inventory, &baseline->inventory, &now->cards, collection,
                                 recent, comparison->request->settings->expected_gpus});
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

// The pass of an old folder says nothing of the fleet today.
static void date_pass(time_t newest, struct report *report) {
    if (newest > 0 && time(NULL) - newest > DEFAULT_MAX_AGE) {
        char *reason =
            must_format("%s%sthe newest run is from %s", report->reason ? report->reason : "",
                        report->reason ? "; " : "", day_of(newest).text);
        text_assign(&report->reason, reason);
        free(reason);
    }
}

static void free_fleet(struct fleet *fleet) {
    inventory_free(&fleet->inventory);
    cards_free(&fleet->cards);
}

struct report *compare_saved(const struct compare_request *request, struct collection collection,
                             struct error *error) {
    const struct compare_settings *settings = request->settings;
    struct fleet_comparison comparison = {.request = request, .collection = collection};
    struct report *report = collection.report;
    report->groups.listed = true;
    report->tolerance_ratio = request->tolerance;
    report->damaged = value_list();
    struct saved_reader reader = {.visit = add_run,
                                  .context = &comparison,
                                  .brief = true,
                                  .damaged = settings->skip_damaged ? report->damaged : NULL,
                                  .outputs = request->outputs};
    struct speed_judge judge = {.collection = &comparison.collection,
                                .policy = request->policy,
                                .tolerance = request->tolerance,
                                .tolerance_was_asked = settings->tolerance,
                                .has_baseline = settings->baselines.count > 0};
    struct listing runs = {0};
    struct listing baseline = {0};
    bool succeeded = read_runs(&comparison, &reader, &runs, &baseline, error);
    if (succeeded) {
        judge_fleet(&comparison, &judge);
    }
    const time_t newest = newest_run(&comparison);
    listing_free(&runs);
    listing_free(&baseline);
    groups_free(&comparison.groups);
    digests_free(&comparison.votes);
    free_fleet(&comparison.now);
    free_fleet(&comparison.baseline);
    collection_finish(&comparison.collection, &reader, request->policy);
    saved_close(&reader);
    if (!succeeded) {
        record_free(&report_type, report);
        return NULL;
    }
    if (report->status == STATUS_PASS) {
        qualify_pass(&judge, report);
        date_pass(newest, report);
    }
    return report;
}
