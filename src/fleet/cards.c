#include "fleet/cards.h"

#include "check/levels.h"
#include "core/allocate.h"
#include "gpubench/workload.h"

#include <math.h>
#include <stdlib.h>

static void describe(struct fleet_card *card, const struct device *device,
                     const struct saved_run *run) {
    const char *version = run->index.report->version;
    struct saved_card state = {.device = *device};
    state.device.host = NULL;
    state.device.extras.unknown = NULL;
    (void)snprintf(state.version, sizeof state.version, "%s", version ? version : "");
    if (!card->earliest || run->started < card->earliest) {
        card->earliest = run->started;
        card->first = state;
    }
    if (run->started >= card->latest) {
        card->latest = run->started;
        card->now = state;
        card->verdict = run_verdict(run, device);
        (void)snprintf(card->model, sizeof card->model, "%s\n%d", device->name, device->sm_count);
    }
    card->most_sms = (int)max_u64(card->most_sms, device->sm_count);
    card->most_memory_bytes = max_u64(card->most_memory_bytes, device->memory_bytes);
}

// Takes over `key`.
static void note_variant(struct fleet_card *card, char *key, time_t started) {
    keep_later(map_item(&card->variants, key, sizeof(time_t)), started);
    free(key);
}

// Which pairs a GPU is in depends on its node, the commands that read a card's records differ only
// in name, and a user's own kernel is no test of the GPU.
static void note_test(struct fleet_card *card, const struct result *result, time_t started) {
    const struct workload *workload = workload_find(result->workload);
    if (result_shows(result) & SHOWS(PEER_LINKS) || (workload && workload->without_context) ||
        result_variant(result)->on_host || value_get(result->params, PARAM_KERNEL)) {
        return;
    }
    const char *precision = value_get_text(result->params, PARAM_PRECISION);
    note_variant(card,
                 must_format("%s%s%s\n%s", result->workload, precision ? " " : "",
                             precision ? precision : "", result->variant ? result->variant : ""),
                 started);
}

// A level stands for those below it too. The first is left to its workloads.
static void note_level(struct fleet_card *card, const char *level, time_t started) {
    for (size_t reached = 1; level_names[reached]; reached++) {
        for (size_t i = 1; i <= reached && text_equal(level, level_names[reached]); i++) {
            note_variant(card, must_format("check --level %s\n", level_names[i]), started);
        }
    }
}

static void note_evidence(struct fleet_card *card, const struct verdict *verdict, time_t started) {
    for (size_t subject = 0; subject < SUBJECT_COUNT; subject++) {
        if (verdict->evidence[subject] >= EVIDENCE_SHOWN) {
            keep_later(&card->shown[subject], started);
        } else if (verdict->evidence[subject] == EVIDENCE_NOT_APPLICABLE) {
            keep_later(&card->excused[subject], started);
        }
    }
}

static void note_amount(struct fleet_card *card, enum amount_kind kind, struct dated_amount done) {
    struct dated_amount *kept =
        &card->amounts[kind][(int)fmin(fmax(log2(done.amount), 0), AMOUNT_POWERS - 1)];
    if (done.amount > 0 && done.started > kept->started) {
        *kept = done;
    }
}

// A test of memory that was given no size takes all of it.
static double memory_tested(const struct fleet_card *card, const struct result *result) {
    const struct workload *workload = workload_find(result->workload);
    return workload && workload->size_kind == SIZE_BYTES && result_shows(result) & SHOWS(MEMORY)
               ? fmin(value_get_number(result->params, PARAM_SIZE),
                      (double)card->now.device.memory_bytes)
               : 0;
}

void cards_add(struct map *cards, const struct saved_run *run) {
    const struct report *report = run->index.report;
    struct map stresses = {0}; // in this report, by UUID, dated by the latest result
    LIST_EACH(device, report->devices) {
        if (device->name[0]) { // one that never started has a made-up UUID
            describe(map_item(cards, device->uuid, sizeof(struct fleet_card)), device, run);
        }
    }
    LIST_EACH(result, report->results) {
        struct fleet_card *card = result->device ? map_find(cards, result->device) : NULL;
        // Where it failed, the verdict tells whether that counts against the GPU.
        if (!card || (result->status != STATUS_PASS && result->status != STATUS_FAIL)) {
            continue;
        }
        const time_t started = result_time(run, result);
        keep_later(&card->latest, started);
        note_test(card, result, started);
        note_amount(card, MEMORY_KIB,
                    (struct dated_amount){memory_tested(card, result) / KIB, started});
        struct dated_amount *stress = map_item(&stresses, result->device, sizeof *stress);
        stress->amount += 1000 * fmax(0, result_figure(result, METRIC_TIME_UNDER_LOAD));
        keep_later(&stress->started, started);
    }
    LIST_EACH(verdict, run->index.verdicts) {
        struct fleet_card *card = verdict->device ? map_find(cards, verdict->device) : NULL;
        const struct dated_amount *stress = card ? map_find(&stresses, verdict->device) : NULL;
        if (stress) {
            note_evidence(card, verdict, stress->started);
            note_level(card, report->level, stress->started);
            note_amount(card, STRESS_MILLISECONDS, *stress);
        }
    }
    map_free(&stresses, free);
}

void cards_free(struct map *cards) {
    MAP_EACH(struct fleet_card, card, *cards) {
        map_free(&card->variants, free);
    }
    map_free(cards, free);
}
