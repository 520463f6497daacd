#include "fleet/groups.h"

#include "core/allocate.h"
#include "fleet/spread.h"
#include "gpubench/workload.h"
#include "report/wording.h"

#include <math.h>
#include <stdlib.h>

double group_speed(const struct peer_group *group, double figure) {
    return group->headline->better == BETTER_LOWER ? 1 / figure : figure;
}

static struct group *work_of(const struct result *result, const struct device *device) {
    struct group *work = record_new(&group_type);
    text_assign(&work->workload, result->workload);
    text_assign(&work->variant, result->variant);
    text_assign(&work->card, device->name);
    work->sm_count = device->sm_count;
    work->params = value_copy(result->params);
    struct value *seed = value_get(work->params, PARAM_SEED);
    if (seed) {
        value_remove(work->params, seed);
    }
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

struct history *group_history(const struct peer_group *group, const char *uuid,
                              const struct metric *metric) {
    return map_find(&group->histories, gpu_key(metric->name, uuid).text);
}

static void add_to_history(struct peer_group *group, const char *uuid, const struct metric *metric,
                           struct dated_figure point) {
    if (point.started == UNDATED) {
        return;
    }
    struct history *history =
        map_item(&group->histories, gpu_key(metric->name, uuid).text, sizeof *history);
    history->points = must_resize(history->points, history->count + 1, sizeof point);
    history->points[history->count++] = point;
}

static void add_error_counts(struct peer_group *group, const struct result *result,
                             time_t started) {
    for (const struct metric *metric = group->definitions; metric->name; metric++) {
        if (metric->unit == UNIT_COUNT && metric->better == BETTER_LOWER &&
            value_get_number(result->metrics, metric->name) >= 0) {
            add_to_history(group, result->device, metric,
                           (struct dated_figure){value_get_number(result->metrics, metric->name),
                                                 .started = started});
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
                      time_t started, const char *path) {
    struct dated_figure offered = {value_get_number(result->metrics, group->headline->name),
                                   .started = started};
    struct dated_figure *kept = &member->measured;
    if (!isnormal(offered.figure) || offered.figure < 0) {
        text_assign(&member->speedless_file, path);
        member->speed_is_due |= is_speed_due(group, result);
        return;
    }
    offered.spread = run_to_run_spread(result, group->headline);
    offered.held_up = held_up_by_host(result, group->headline);
    if (started > kept->started ||
        (started == kept->started &&
         group_speed(group, offered.figure) < group_speed(group, kept->figure))) {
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

// The GPU's result in the comparison.
static struct result *new_result(const struct peer_group *group, const struct verdict *verdict) {
    struct result *result = record_new(&result_type);
    text_assign(&result->workload, group->work->workload);
    text_assign(&result->variant, group->work->variant);
    text_assign(&result->device, verdict->device);
    text_assign(&result->host, verdict->host);
    result->definitions = group->definitions;
    result->judged = true;
    result->params = value_copy(group->work->params);
    result->metrics = value_record();
    result->faults = value_list();
    result->warnings = value_list();
    return result;
}

static void keep_worst(struct result *kept, const struct result *result, enum status status) {
    if (status > kept->status) {
        STATUS_SET(kept, status, status == result->status ? result->reason : NULL);
        list_clear(&finding_type, &kept->findings);
        LIST_EACH(finding, result->findings) {
            if (!finding_is_about_input(finding)) {
                findings_add_copy(&kept->findings, finding);
            }
        }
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

static void add_result(struct peer_group *group, const struct saved_run *run,
                       const struct result *result, const struct device *device,
                       enum status status) {
    const char *host = index_host(&run->index, ORIGIN_OF(result));
    struct member *member = map_item(run->collection ? &group->members : &group->baseline,
                                     gpu_key(host, device->uuid).text, sizeof *member);
    if (run->collection && !member->verdict) {
        member->verdict = run_verdict(run, device);
        member->result = new_result(group, member->verdict);
    }
    const time_t started = result_time(run, result);
    const bool is_timed = result->status == STATUS_PASS && group->headline;
    keep_later(&member->last_run, started);
    if (is_timed && !result->shared_with) {
        add_speed(group, member, result, started, run->path);
    }
    if (run->collection) {
        keep_worst(member->result, result, status);
        if (is_timed && result->shared_with) {
            text_assign(&member->result->shared_with, result->shared_with);
        }
        if (group->counts_errors) {
            add_error_counts(group, result, started);
        }
    } else if (member->measured.figure > 0) {
        void **place = map_place(&group->baseline_by_uuid, device->uuid);
        const struct member *kept = *place;
        *place = !kept || member->measured.started > kept->measured.started ? member : *place;
    }
}

void groups_add(struct map *groups, const struct saved_run *run) {
    const struct report_index *index = &run->index;
    LIST_EACH(result, index->report->results) {
        const struct device *device = index_device(index, ORIGIN_OF(result));
        const enum status status =
            device && device->name[0]
                ? status_against_gpu(result, index_verdict(index, ORIGIN_OF(result)))
                : STATUS_SKIP;
        if (status != STATUS_SKIP) {
            add_result(group_for(groups, result, device), run, result, device, status);
        }
    }
}

static struct norm norm_among(const struct peer_group *group, const struct map *members) {
    struct samples speeds = {0};
    struct samples spreads = {0};
    MAP_EACH(const struct member, member, *members) {
        if (member->measured.figure > 0) {
            samples_add(&speeds, group_speed(group, member->measured.figure));
            samples_add(&spreads, member->measured.spread);
        }
    }
    return norm_of(speeds, spreads);
}

void groups_finish(struct map *groups) {
    struct map rings = {0};
    MAP_EACH(struct peer_group, group, *groups) {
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

static void free_member(void *item) {
    struct member *member = item;
    record_free(&result_type, member->result);
    free(member->speedless_file);
    free(member);
}

void groups_free(struct map *groups) {
    MAP_EACH(struct peer_group, group, *groups) {
        MAP_EACH(struct history, history, group->histories) {
            free(history->points);
        }
        map_free(&group->histories, free);
        map_free(&group->members, free_member);
        map_free(&group->baseline, free_member);
        map_free(&group->baseline_by_uuid, NULL);
        record_free(&group_type, group->work);
    }
    map_free(groups, free);
}
