#include "fleet/compare.h"

#include "check/verdicts.h"
#include "core/allocate.h"
#include "fleet/inventory.h"
#include "fleet/odd.h"
#include "fleet/speeds.h"

struct fleet_comparison {
    const struct compare_request *request;
    struct collection collection;
    struct map groups;
    struct inventory now, baseline;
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
    bool is_baseline = comparison->reading_baseline;
    if (!is_baseline) {
        collection_add(&comparison->collection, &index, path);
    }
    groups_add(&comparison->groups, &index, path, is_baseline ? NULL : &comparison->collection);
    if (comparison->request->settings->baselines.count > 0) {
        inventory_add(is_baseline ? &comparison->baseline : &comparison->now, &index, path);
    }
    index_close(&index);
    return true;
}

static bool read_runs(struct fleet_comparison *comparison, struct saved_reader *reader,
                      struct error *error) {
    const struct compare_request *request = comparison->request;
    const struct text_list *baselines = &request->settings->baselines;
    TRY(saved_read(reader, request->paths, request->path_count, error));
    if (comparison->collection.report->runs == 0) {
        const struct value *damage = value_first(reader->damaged);
        return FAIL(error, ERROR_INPUT, "%s", damage ? damage->text : "found no saved run");
    }
    comparison->reading_baseline = true;
    return baselines->count == 0 || saved_read(reader, baselines->items, baselines->count, error);
}

static void judge_fleet(struct fleet_comparison *comparison, struct speed_judge *judge) {
    for (size_t i = 0; i < comparison->groups.count; i++) {
        speeds_judge_group(judge, comparison->groups.entries[i].item);
    }
    speeds_finish(judge);
    find_odd_gpus(&comparison->collection);
    inventory_find_absent(&comparison->now, &comparison->baseline, &comparison->collection);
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
    }
}

struct report *compare_saved(const struct compare_request *request, struct collection collection,
                             struct error *error) {
    const struct compare_settings *settings = request->settings;
    struct fleet_comparison comparison = {.request = request, .collection = collection};
    struct report *report = collection.report;
    report->groups.listed = true;
    report->tolerance_ratio = settings->tolerance;
    report->damaged = value_list();
    struct saved_reader reader = {.visit = add_run,
                                  .context = &comparison,
                                  .brief = true,
                                  .damaged = settings->skip_damaged ? report->damaged : NULL,
                                  .outputs = request->outputs};
    struct speed_judge judge = {.collection = &comparison.collection,
                                .policy = request->policy,
                                .tolerance = settings->tolerance,
                                .has_baseline = settings->baselines.count > 0};
    bool succeeded = read_runs(&comparison, &reader, error);
    if (succeeded) {
        judge_fleet(&comparison, &judge);
    }
    groups_free(&comparison.groups);
    inventory_free(&comparison.now);
    inventory_free(&comparison.baseline);
    collection_finish(&comparison.collection, &reader, request->policy);
    saved_close(&reader);
    if (!succeeded) {
        record_free(&report_type, report);
        return NULL;
    }
    if (report->status == STATUS_PASS) {
        qualify_pass(&judge, report);
    }
    return report;
}
