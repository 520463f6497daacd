#include "fleet/cards.h"

#include "check/levels.h"
#include "core/allocate.h"
#include "core/units.h"
#include "gpubench/workload.h"

#include <math.h>
#include <stdlib.h>

// Drivers reserve different amounts, and ECC takes up to an eighth of a GDDR card's memory.
static const double LEAST_SHARE_OF_MEMORY = 0.85;

time_t run_time(const char *started) {
    struct tm parts = {0};
    return strptime(started, "%Y-%m-%dT%H:%M:%S", &parts) ? timegm(&parts) : time(NULL);
}

struct day day_of(time_t time) {
    struct day day = {""};
    struct tm parts;
    if (gmtime_r(&time, &parts)) {
        (void)strftime(day.text, sizeof day.text, "%F", &parts);
    }
    return day;
}

static void keep_later(time_t *kept, time_t offered) {
    *kept = offered > *kept ? offered : *kept;
}

static void describe(struct fleet_card *card, const struct device *device,
                     const struct report_index *run, time_t started,
                     struct collection *collection) {
    const bool is_new = !card->model;
    if (is_new || started < card->earliest) {
        card->earliest = started;
        card->first_setup = setup_of(device, run->report->version);
    }
    if (is_new || started >= card->latest) {
        card->latest = started;
        card->setup = setup_of(device, run->report->version);
        card->size = (struct card_size){device->sm_count, device->memory_bytes};
        free(card->model);
        card->model = must_format("%s\n%d", device->name, device->sm_count);
        const char *host = index_host(run, (struct origin){.host = device->host});
        card->verdict = collection ? collection_verdict(collection, host, device->uuid) : NULL;
    }
    card->largest.sm_count = (int)fmax(card->largest.sm_count, device->sm_count);
    card->largest.memory_bytes = max_u64(card->largest.memory_bytes, device->memory_bytes);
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
    bool is_reached = false;
    size_t count = 0;
    while (level_names[count]) {
        count++;
    }
    while (--count > 0) {
        is_reached |= text_equal(level, level_names[count]);
        if (is_reached) {
            note_variant(card, must_format("check --level %s\n", level_names[count]), started);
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

static void note_stress(struct fleet_card *card, struct dated_stress stress) {
    const int length = (int)fmin(fmax(log2(1000 * stress.seconds), 0), STRESS_LENGTHS - 1);
    if (stress.seconds > 0 && stress.started > card->stresses[length].started) {
        card->stresses[length] = stress;
    }
}

void cards_add(struct map *cards, const struct report_index *run, struct collection *collection) {
    const time_t run_started = run_time(index_started(run, NULL));
    struct map stresses = {0}; // in this report, by UUID, dated by the latest result
    LIST_EACH(device, run->report->devices) {
        if (device->name[0]) { // one that never started has a made-up UUID
            describe(map_item(cards, device->uuid, sizeof(struct fleet_card)), device, run,
                     run_started, collection);
        }
    }
    LIST_EACH(result, run->report->results) {
        struct fleet_card *card = result->device ? map_find(cards, result->device) : NULL;
        // Where it failed, the verdict tells whether that counts against the GPU.
        if (!card || (result->status != STATUS_PASS && result->status != STATUS_FAIL)) {
            continue;
        }
        const time_t started = result->started ? run_time(result->started) : run_started;
        keep_later(&card->latest, started);
        note_test(card, result, started);
        struct dated_stress *stress = map_item(&stresses, result->device, sizeof *stress);
        stress->seconds += fmax(0, result_figure(result, METRIC_TIME_UNDER_LOAD));
        keep_later(&stress->started, started);
    }
    LIST_EACH(verdict, run->verdicts) {
        struct fleet_card *card = verdict->device ? map_find(cards, verdict->device) : NULL;
        const struct dated_stress *stress = card ? map_find(&stresses, verdict->device) : NULL;
        if (stress) {
            note_evidence(card, verdict, stress->started);
            note_level(card, run->report->level, stress->started);
            note_stress(card, *stress);
        }
    }
    map_free(&stresses, free);
}

static void free_card(void *item) {
    struct fleet_card *card = item;
    map_free(&card->variants, free);
    free(card->model);
    free(card);
}

void cards_free(struct map *cards) {
    map_free(cards, free_card);
}

// False where it is as large as it was.
static bool note_shrinking(const struct fleet_card *card, struct card_size before,
                           const char *when) {
    const struct card_size now = card->size;
    const bool lost_sms = now.sm_count > 0 && now.sm_count < before.sm_count;
    const bool lost_memory =
        now.memory_bytes > 0 &&
        (double)now.memory_bytes < LEAST_SHARE_OF_MEMORY * (double)before.memory_bytes;
    if (lost_sms) {
        verdict_add_finding(
            card->verdict, FINDING_ODD_SM_COUNT,
            must_format("it has %d SMs, but had %d %s", now.sm_count, before.sm_count, when));
    }
    if (lost_memory) {
        verdict_add_finding(card->verdict, FINDING_MEMORY_SHRANK,
                            must_format("it has %s of memory, but had %s %s",
                                        quantity((double)now.memory_bytes, UNIT_BYTES).text,
                                        quantity((double)before.memory_bytes, UNIT_BYTES).text,
                                        when));
    }
    return lost_sms || lost_memory;
}

void find_shrunken_cards(const struct map *cards, const struct map *baseline) {
    for (size_t i = 0; i < cards->count; i++) {
        const struct fleet_card *card = cards->entries[i].item;
        const struct fleet_card *before = map_find(baseline, cards->entries[i].key);
        if (!before || !note_shrinking(card, before->size, "in the baseline")) {
            note_shrinking(card, card->largest, "in an earlier run");
        }
    }
}
