#include "fleet/shortfalls.h"

#include "core/allocate.h"
#include "fleet/changes.h"
#include "fleet/inventory.h"
#include "report/wording.h"

#include <stdlib.h>

// Chance slows one number format at a time, and a sick card all of them. So this many sustained
// rates, or all that a GPU has, need to fall short by only half of their spreads.
enum { RATES_THAT_AGREE = 3 };

// One GPU's misses against one kind of reference.
struct shortfall {
    struct verdict *verdict;
    enum finding_code code;
    struct miss *misses;
    size_t count;
    size_t sustained, sustained_missed; // of the sustained rates that were judged
    const struct miss *worst;           // of those that count, once all are in
};

// The GPUs of one node that fell short against one kind of reference.
struct slow_node {
    size_t gpus;
    const struct shortfall *worst;
};

static struct shortfall *shortfall_of(struct map *shortfalls, struct verdict *verdict,
                                      enum finding_code code) {
    char *key = must_format("%d %s", code, gpu_key(verdict->host, verdict->device).text);
    struct shortfall *shortfall = map_item(shortfalls, key, sizeof *shortfall);
    free(key);
    shortfall->verdict = verdict;
    shortfall->code = code;
    return shortfall;
}

void shortfall_count_sustained(struct map *shortfalls, struct verdict *verdict,
                               enum finding_code code, bool missed) {
    struct shortfall *shortfall = shortfall_of(shortfalls, verdict, code);
    shortfall->sustained++;
    shortfall->sustained_missed += missed;
}

void shortfall_add(struct map *shortfalls, struct verdict *verdict, enum finding_code code,
                   struct miss miss) {
    struct shortfall *shortfall = shortfall_of(shortfalls, verdict, code);
    shortfall->misses = must_resize(shortfall->misses, shortfall->count + 1, sizeof miss);
    shortfall->misses[shortfall->count++] = miss;
}

static void drop_chance_misses(struct shortfall *shortfall) {
    const bool agree =
        shortfall->sustained_missed > 1 &&
        shortfall->sustained_missed >= min_u64(shortfall->sustained, RATES_THAT_AGREE);
    size_t kept = 0;
    for (size_t i = 0; i < shortfall->count; i++) {
        const struct miss miss = shortfall->misses[i];
        if (!miss.is_sure && !agree) {
            free(miss.text);
            continue;
        }
        shortfall->misses[kept] = miss;
        if (kept == 0 || miss.ratio < shortfall->worst->ratio) {
            shortfall->worst = &shortfall->misses[kept];
        }
        kept++;
    }
    shortfall->count = kept;
}

static bool is_slow(const struct shortfall *shortfall) {
    return shortfall->worst && finding_rows[shortfall->code].severity == SEVERITY_FAIL;
}

// A warning that the GPU may be slow, which says nothing new of one that is.
static bool is_doubt(const struct shortfall *shortfall) {
    return shortfall->code == FINDING_TOO_SCATTERED || shortfall->code == FINDING_OVER_TOLERANCE;
}

static struct slow_node *node_of(struct map *nodes, const struct shortfall *shortfall) {
    char *key = must_format("%d %s", shortfall->code, gpu_key(shortfall->verdict->host, NULL).text);
    struct slow_node *node = map_item(nodes, key, sizeof *node);
    free(key);
    return node;
}

static bool is_whole_node(const struct slow_node *node, const struct survey *survey) {
    const char *host = node->worst->verdict->host;
    const struct inventory_node *all = host ? map_find(&survey->now.nodes, host) : NULL;
    return node->gpus > 1 && all && all->latest >= survey->recent &&
           node->gpus >= node_gpu_count(all, survey->recent);
}

static void mark_results(const struct shortfall *shortfall, enum action action) {
    for (size_t i = 0; i < shortfall->count; i++) {
        const struct miss *miss = &shortfall->misses[i];
        const bool had_failed = miss->result->status == STATUS_FAIL;
        result_finding(miss->result, shortfall->code, "%s", miss->text);
        LIST_EACH(finding, miss->result->findings) {
            finding->action = text_equal(finding->text, miss->text) ? action : finding->action;
        }
        if (had_failed) {
            value_append_once(miss->result->warnings, value_text(miss->text));
        }
    }
}

// `node` is NULL unless all its GPUs are slow. They and the node then get the same finding, which
// a list of work shows once.
static void give_finding(const struct shortfall *shortfall, const struct slow_node *node,
                         struct survey *survey, const struct change_log *changes) {
    const struct shortfall *told = node ? node->worst : shortfall;
    const struct fleet_card *card = map_find(&survey->now.cards, told->verdict->device);
    enum action action = node ? ACTION_CHECK_COOLING : finding_rows[told->code].action;
    char *text = node ? must_format("all %zu GPUs of the node are slow, so look first at what they "
                                    "share; the worst is GPU %d: ",
                                    node->gpus, device_number(&card->now.device))
                      : must_copy_text("");
    // A slow card is slow at most things. Its finding tells of the worst, and counts the others.
    char *work = WORK_LABEL(told->worst->result);
    text_append(&text, "%s: %s", work, told->worst->text);
    free(work);
    if (told->count > 1) {
        text_append(&text, "; the same holds for %zu more of its results", told->count - 1);
    }
    if (is_slow(told) && (changes_explain(changes, card, told->code == FINDING_OUTLIER, &text) ||
                          told->worst->is_by_other_variant)) {
        action = ACTION_FIX_SOFTWARE;
    }
    mark_results(shortfall, action);
    if (node && shortfall == told) {
        struct verdict *whole = collection_verdict(&survey->collection, told->verdict->host, NULL);
        verdict_add_finding(whole, told->code, "%s", text)->action = action;
    }
    verdict_add_finding(shortfall->verdict, told->code, "%s", text)->action = action;
    free(text);
}

static void free_shortfall(void *item) {
    struct shortfall *shortfall = item;
    for (size_t i = 0; i < shortfall->count; i++) {
        free(shortfall->misses[i].text);
    }
    free(shortfall->misses);
    free(shortfall);
}

void shortfalls_judge(struct map *shortfalls, struct survey *survey) {
    struct map nodes = {0};
    struct map slow_gpus = {0};
    MAP_EACH(struct shortfall, shortfall, *shortfalls) {
        const struct verdict *verdict = shortfall->verdict;
        drop_chance_misses(shortfall);
        if (!is_slow(shortfall)) {
            continue;
        }
        *map_place(&slow_gpus, gpu_key(verdict->host, verdict->device).text) = shortfall;
        struct slow_node *node = node_of(&nodes, shortfall);
        if (node->gpus++ == 0 || shortfall->worst->ratio < node->worst->worst->ratio) {
            node->worst = shortfall;
        }
        struct fleet_card *card = map_find(&survey->now.cards, verdict->device);
        card->is_slower |= shortfall->code != FINDING_OUTLIER;
    }
    struct change_log changes = changes_open(survey);
    MAP_EACH(const struct shortfall, shortfall, *shortfalls) {
        const struct verdict *verdict = shortfall->verdict;
        const struct slow_node *node = is_slow(shortfall) ? node_of(&nodes, shortfall) : NULL;
        if (shortfall->worst &&
            !(is_doubt(shortfall) &&
              map_find(&slow_gpus, gpu_key(verdict->host, verdict->device).text))) {
            give_finding(shortfall, node && is_whole_node(node, survey) ? node : NULL, survey,
                         &changes);
        }
    }
    map_free(&changes.changes, free);
    map_free(&nodes, free);
    map_free(&slow_gpus, NULL);
    map_free(shortfalls, free_shortfall);
}
