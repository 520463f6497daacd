#include "fleet/census.h"

#include "core/statistics.h"
#include "fleet/cards.h"
#include "fleet/inventory.h"
#include "fleet/norms.h"

#include <stdlib.h>

// The name of the node's first whole card, or NULL. Slices come in any number.
static const char *model_of(const struct inventory_node *node, time_t since) {
    MAP_EACH(const struct seen_gpu, gpu, node->gpus) {
        if (gpu->latest >= since && gpu->model[0]) {
            return gpu->model;
        }
    }
    return NULL;
}

// For each model of card, the counts of GPUs on its nodes, as samples in rising order.
static struct map sizes_by_model(const struct survey *survey) {
    struct map models = {0};
    MAP_EACH(const struct inventory_node, node, survey->now.nodes) {
        const char *model = model_of(node, survey->recent);
        if (model) {
            samples_add(map_item(&models, model, sizeof(struct samples)),
                        (double)node_gpu_count(node, survey->recent));
        }
    }
    MAP_EACH(struct samples, sizes, models) {
        (void)summarise(sizes->values, sizes->count);
    }
    return models;
}

// A node is held to what a quarter of the like nodes have. With half of that or less it may be
// another kind of machine, and is held to what half of them have. Where the baseline vouches for
// its count, it takes more than half.
static size_t usual_count(const struct samples *sizes, size_t count, bool is_as_before) {
    const double larger = sizes->values[sizes->count - 1 - sizes->count / 4];
    if (2 * (double)count > larger) {
        return (size_t)larger;
    }
    return (size_t)sizes->values[(sizes->count - is_as_before) / 2];
}

// Against the baseline, a GPU that another command or choice of GPUs left out is not known to be
// gone, and is only untested.
static void count_gpus(struct survey *survey, const struct inventory_node *node,
                       const struct map *models, size_t expected) {
    const size_t count = node_gpu_count(node, survey->recent);
    const char *plural = count == 1 ? "" : "s";
    const char *model = model_of(node, survey->recent);
    const size_t before =
        node->before && model_of(node->before, 0) ? node_gpu_count(node->before, 0) : 0;
    const size_t usual = model && !expected ? usual_count(map_find(models, model), count,
                                                          before > 0 && before <= count)
                                            : 0;
    struct collection *collection = &survey->collection;
    if (count < expected) {
        verdict_add_finding(collection_verdict(collection, node->host, NULL), FINDING_GPU_MISSING,
                            "its reports have %zu GPU%s, and %zu were expected", count, plural,
                            expected);
    } else if (count < usual) {
        verdict_add_finding(collection_verdict(collection, node->host, NULL), FINDING_ODD_GPU_COUNT,
                            "its reports have %zu GPU%s, but other nodes with the %s have %zu",
                            count, plural, model, usual);
    } else if (count < before && model) {
        verdict_add_finding(collection_verdict(collection, node->host, NULL), FINDING_WORK_MISSING,
                            "its reports have %zu GPU%s, and had %zu in the baseline", count,
                            plural, before);
    }
}

// A card that is now in another node, or that another has replaced, is not missed.
static void find_stale(struct survey *survey, const struct inventory_node *node) {
    const time_t recent = survey->recent;
    const bool lacks_gpus = node_gpu_count(node, recent) < node_gpu_count(node, 0);
    for (size_t i = 0; lacks_gpus && i < node->gpus.count; i++) {
        const struct fleet_card *card = map_find(&survey->now.cards, node->gpus.entries[i].key);
        if (!card || card->latest >= recent || !text_equal(card->verdict->host, node->host)) {
            continue;
        }
        if (node->latest < recent) {
            verdict_add_finding(collection_verdict(&survey->collection, node->host, NULL),
                                FINDING_STALE_REPORT,
                                "its latest report, %s, is from %s, and only runs since %s count",
                                node->file, day_of(node->latest).text, day_of(recent).text);
            return;
        }
        verdict_add_finding(card->verdict, FINDING_STALE_REPORT,
                            "it is in no report since %s, though its node is",
                            day_of(card->latest).text);
    }
}

void census_take(struct survey *survey, size_t expected_gpus) {
    const struct collection *collection = &survey->collection;
    struct map models = sizes_by_model(survey);
    MAP_EACH(const struct inventory_node, node, survey->now.nodes) {
        if (node->latest < survey->recent) {
            find_stale(survey, node);
        } else if (!collection_node_has(collection, node->host, FINDING_GPU_ABSENT) &&
                   !collection_node_has(collection, node->host, FINDING_GPU_MISSING) &&
                   !collection_node_has(collection, node->host, FINDING_COULD_NOT_RUN)) {
            find_stale(survey, node);
            count_gpus(survey, node, &models, expected_gpus);
        }
    }
    MAP_EACH(struct samples, sizes, models) {
        free(sizes->values);
    }
    map_free(&models, free);
}
