#include "fleet/groups.h"

#include "core/allocate.h"
#include "fleet/spread.h"
#include "report/findings.h"
#include "report/layout.h"
#include "report/wording.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

double group_speed(const struct peer_group *group, double figure) {
    return group->headline->better == BETTER_LOWER ? 1 / figure : figure;
}

static struct group *work_of(const struct result *result, const struct device *device) {
    struct group *work = record_new(&group_type);
    text_assign(&work->workload, result->workload);
    text_assign(&work->variant, result->variant);
    text_assign(&work->card, device->name);
    work->sm_count = device->sm_count;
    work->params = work_params(result->params);
    return work;
}

// A workload that has `auto` chooses among variants that do the same. So, as far as can be known,
// did a variant that this release lacks.
static bool is_interchangeable(const struct workload *workload, const struct result *result) {
    bool is_known = false;
    for (const struct variant *variant = workload ? workload->variants : NULL;
         variant && variant->name; variant++) {
        if (variant->stands_for_another) {
            return true;
        }
        is_known |= text_equal(variant->name, result->variant);
    }
    return workload && !is_known && !value_get(result->params, PARAM_KERNEL);
}

// Slices of a card can share a name, and differ in their SMs.
static struct peer_group *group_for(struct map *groups, const struct result *result,
                                    const struct device *device) {
    char *key = WORK_LABEL(result);
    text_append(&key, "\n%s\n%d", device->name, device->sm_count);
    struct peer_group *group = map_item(groups, key, sizeof *group);
    free(key);
    if (!group->work) {
        group->work = work_of(result, device);
        const struct workload *workload = workload_find(result->workload);
        const struct metric *headline =
            metric_with_role(result_definitions(result), METRIC_HEADLINE);
        group->definitions = result_definitions(result);
        // A slow pair would count against both its GPUs. `links` has judged which is at fault.
        const bool of_pair = value_get(result->params, PARAM_PEER);
        group->headline = result_variant(result)->on_host || of_pair ? NULL : headline;
        group->counts_errors = workload && workload->without_context;
        group->is_interchangeable = is_interchangeable(workload, result);
    }
    return group;
}

bool is_error_count(const struct metric *metric) {
    return metric->unit == UNIT_COUNT && metric->better == BETTER_LOWER;
}

struct history *group_history(const struct peer_group *group, const char *uuid,
                              const struct metric *metric) {
    return map_find(&group->histories, gpu_key(metric->name, uuid).text);
}

static void add_to_history(struct peer_group *group, const char *uuid, const struct metric *metric,
                           struct dated_figure point) {
    if (!point.started[0]) {
        return;
    }
    struct history *history =
        map_item(&group->histories, gpu_key(metric->name, uuid).text, sizeof *history);
    if ((history->count & (history->count - 1)) == 0) { // the room doubles at each power of two
        history->points =
            must_resize(history->points, max_u64(1, 2 * history->count), sizeof *history->points);
    }
    history->points[history->count++] = point;
}

static struct dated_figure measurement_of(const struct result *result, const struct metric *metric,
                                          const char *started) {
    struct dated_figure measurement = {.figure = value_get_number(result->metrics, metric->name)};
    (void)snprintf(measurement.started, sizeof measurement.started, "%s", started);
    return measurement;
}

static void add_error_counts(struct peer_group *group, const struct result *result,
                             const char *started) {
    for (const struct metric *metric = group->definitions; metric->name; metric++) {
        if (is_error_count(metric) && value_get_number(result->metrics, metric->name) >= 0) {
            add_to_history(group, result->device, metric, measurement_of(result, metric, started));
        }
    }
}

// A null is how a result says that its work has no speed, unless that work is always timed, or
// this result shows that it was.
static bool is_speed_due(const struct peer_group *group, const struct result *result) {
    const struct value *figure = value_get(result->metrics, group->headline->name);
    return !figure || figure->kind != VALUE_NULL || result_variant(result)->only_moves_memory ||
           (group->headline->roles & METRIC_SUSTAINED) || result_figure(result, METRIC_SPREAD) >= 0;
}

// Of two runs that started in the same second the slower counts, whatever their files' order.
static void add_speed(struct peer_group *group, struct member *member, const struct result *result,
                      const char *started, const char *path) {
    struct dated_figure offered = measurement_of(result, group->headline, started);
    struct dated_figure *kept = &member->measured;
    if (result->shared_with) {
        text_assign(&member->shared_with, result->shared_with);
        return;
    }
    if (!isnormal(offered.figure) || offered.figure < 0) {
        text_assign(&member->speedless_file, path);
        member->speed_is_due |= is_speed_due(group, result);
        return;
    }
    offered.spread = run_to_run_spread(result, group->headline);
    offered.held_up = held_up_by_host(result, group->headline);
    int order = strcmp(offered.started, kept->started);
    if (kept->figure == 0 || order > 0 ||
        (order == 0 && group_speed(group, offered.figure) < group_speed(group, kept->figure))) {
        *kept = offered;
    }
    if (member->verdict) {
        add_to_history(group, result->device, group->headline, offered);
    }
}

// The result's status as far as it counts against the GPU. `verdict` has been excused already.
static enum status status_against_gpu(const struct result *result, const struct verdict *verdict) {
    LIST_EACH(finding, result->findings) {
        if (finding_is_about_input(finding) && text_equal(finding->text, result->reason)) {
            return STATUS_SKIP;
        }
    }
    if (status_is_trouble(result->status) && result->status > verdict->status) {
        return result->findings.first ? STATUS_PASS : STATUS_SKIP;
    }
    return result->status;
}

static void keep_worst(struct member *member, const struct result *result, enum status status) {
    if (status > member->status) {
        STATUS_SET(member, status, status == result->status ? result->reason : NULL);
        list_clear(&finding_type, &member->findings);
        LIST_EACH(finding, result->findings) {
            if (!finding_is_about_input(finding)) {
                findings_add_copy(&member->findings, finding);
            }
        }
    }
}

static void keep_latest_by_uuid(struct peer_group *group, const char *uuid, struct member *member) {
    void **place = map_place(&group->baseline_by_uuid, uuid);
    const struct member *kept = *place;
    if (!kept || strcmp(member->measured.started, kept->measured.started) > 0) {
        *place = member;
    }
}

const struct member *group_baseline_of(const struct peer_group *group,
                                       const struct verdict *verdict) {
    const struct member *before =
        map_find(&group->baseline, gpu_key(verdict->host, verdict->device).text);
    return before && before->measured.figure > 0
               ? before
               : map_find(&group->baseline_by_uuid, verdict->device);
}

void groups_add(struct map *groups, const struct report_index *run, const char *path,
                struct collection *collection) {
    LIST_EACH(result, run->report->results) {
        const struct device *device = index_device(run, ORIGIN_OF(result));
        enum status status = device && device->name[0]
                                 ? status_against_gpu(result, index_verdict(run, ORIGIN_OF(result)))
                                 : STATUS_SKIP;
        if (status == STATUS_SKIP) {
            continue;
        }
        struct peer_group *group = group_for(groups, result, device);
        const char *host = index_host(run, ORIGIN_OF(result));
        struct member *member = map_item(collection ? &group->members : &group->baseline,
                                         gpu_key(host, device->uuid).text, sizeof *member);
        if (collection && !member->verdict) {
            member->verdict = collection_verdict(collection, host, device->uuid);
        }
        keep_worst(member, result, status);
        const char *started = index_started(run, result);
        if (strcmp(started, member->last_run) > 0) {
            (void)snprintf(member->last_run, sizeof member->last_run, "%s", started);
        }
        if (result->status == STATUS_PASS && group->headline) {
            add_speed(group, member, result, started, path);
        }
        if (!collection && member->measured.figure > 0) {
            keep_latest_by_uuid(group, device->uuid, member);
        }
        if (collection && group->counts_errors) {
            add_error_counts(group, result, started);
        }
    }
}

static struct norm norm_among(const struct peer_group *group, const struct map *members) {
    double *speeds = must_allocate(2 * members->count + 1, sizeof *speeds);
    double *spreads = speeds + members->count;
    size_t count = 0;
    for (size_t i = 0; i < members->count; i++) {
        const struct member *member = members->entries[i].item;
        if (member->measured.figure > 0) {
            speeds[count] = group_speed(group, member->measured.figure);
            spreads[count++] = member->measured.spread;
        }
    }
    const struct norm norm = norm_of(speeds, spreads, count);
    free(speeds);
    return norm;
}

void groups_finish(struct map *groups) {
    struct map rings = {0};
    for (size_t i = 0; i < groups->count; i++) {
        struct peer_group *group = groups->entries[i].item;
        const struct group *work = group->work;
        group->norm = norm_among(group, &group->members);
        group->baseline_norm = norm_among(group, &group->baseline);
        char *key = work_label(work->workload, NULL, work->params);
        text_append(&key, "\n%s\n%d", work->card, work->sm_count);
        void **place = map_place(&rings, key);
        free(key);
        struct peer_group *first = *place ? *place : group;
        *place = first;
        group->next_variant = first->next_variant;
        first->next_variant = group;
    }
    map_free(&rings, NULL);
}

static bool has_member(const struct peer_group *group, const struct verdict *verdict) {
    return map_find(&group->members, gpu_key(verdict->host, verdict->device).text);
}

// The GPU's own earlier figure is a better reference than its model's.
static int baseline_rank(const struct peer_group *group, const struct verdict *verdict) {
    return group_baseline_of(group, verdict) ? 2 : group->baseline_norm.count > 0;
}

const struct peer_group *group_in_baseline(const struct peer_group *group,
                                           const struct verdict *verdict) {
    const struct peer_group *best = group;
    for (const struct peer_group *other = group->next_variant; other != group;
         other = other->next_variant) {
        if (other->is_interchangeable && !has_member(other, verdict) &&
            baseline_rank(other, verdict) > baseline_rank(best, verdict)) {
            best = other;
        }
    }
    return best;
}

const struct peer_group *group_run_instead(const struct peer_group *group,
                                           const struct verdict *verdict) {
    const struct peer_group *best = group;
    for (const struct peer_group *other = group->next_variant; other != group;
         other = other->next_variant) {
        // As many as would count as a group's fast members, who did not run both.
        if (other->is_interchangeable && other->norm.median > best->norm.median &&
            10 * other->norm.count >= group->norm.count && !has_member(other, verdict) &&
            !map_find(&group->members, other->members.entries[0].key)) {
            best = other;
        }
    }
    return best;
}

static void free_history(void *item) {
    free(((struct history *)item)->points);
    free(item);
}

static void free_member(void *item) {
    struct member *member = item;
    list_clear(&finding_type, &member->findings);
    free(member->reason);
    free(member->shared_with);
    free(member->speedless_file);
    free(member);
}

static void free_group(void *item) {
    struct peer_group *group = item;
    map_free(&group->members, free_member);
    map_free(&group->baseline, free_member);
    map_free(&group->baseline_by_uuid, NULL);
    map_free(&group->histories, free_history);
    record_free(&group_type, group->work);
    free(group);
}

void groups_free(struct map *groups) {
    map_free(groups, free_group);
}
