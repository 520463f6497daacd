#include "fleet/census.h"

#include "core/allocate.h"
#include "core/statistics.h"
#include "fleet/cards.h"

#include <stdlib.h>

// A node's GPUs by UUID, from all of its views. Release the map alone.
static struct map gpus_of(const struct inventory_node *node, time_t since) {
    struct map gpus = {0};
    for (size_t i = 0; i < node->views.count; i++) {
        const struct map *seen = &((const struct node_view *)node->views.entries[i].item)->gpus;
        for (size_t j = 0; j < seen->count; j++) {
            if (((const struct seen_gpu *)seen->entries[j].item)->latest >= since) {
                *map_place(&gpus, seen->entries[j].key) = seen->entries[j].item;
            }
        }
    }
    return gpus;
}

size_t node_gpu_count(const struct inventory_node *node, time_t since) {
    struct map gpus = gpus_of(node, since);
    struct map places = {0};
    for (size_t i = 0; i < gpus.count; i++) {
        map_place(&places, ((const struct seen_gpu *)gpus.entries[i].item)->place);
    }
    const size_t count = places.count;
    map_free(&places, NULL);
    map_free(&gpus, NULL);
    return count;
}

// The name of the node's first whole card, or NULL. Slices come in any number.
static const char *model_of(const struct inventory_node *node, time_t since) {
    struct map gpus = gpus_of(node, since);
    const char *model = NULL;
    for (size_t i = 0; !model && i < gpus.count; i++) {
        model = ((const struct seen_gpu *)gpus.entries[i].item)->model;
    }
    map_free(&gpus, NULL);
    return model;
}

// The counts of GPUs on the nodes that have one model of card, in rising order.
struct node_sizes {
    double *counts;
    size_t nodes;
};

static struct map sizes_by_model(const struct census *census) {
    const struct map *nodes = &census->now->nodes;
    struct map models = {0};
    for (size_t i = 0; i < nodes->count; i++) {
        const char *model = model_of(nodes->entries[i].item, census->recent);
        if (model) {
            struct node_sizes *sizes = map_item(&models, model, sizeof *sizes);
            if ((sizes->nodes & (sizes->nodes - 1)) == 0) { // the room doubles at each power of two
                sizes->counts = must_resize(sizes->counts, 2 * sizes->nodes + 1, sizeof(double));
            }
            sizes->counts[sizes->nodes++] =
                (double)node_gpu_count(nodes->entries[i].item, census->recent);
        }
    }
    for (size_t i = 0; i < models.count; i++) {
        struct node_sizes *sizes = models.entries[i].item;
        (void)summarise(sizes->counts, sizes->nodes);
    }
    return models;
}

static void free_sizes(void *item) {
    free(((struct node_sizes *)item)->counts);
    free(item);
}

// A node is held to what a quarter of the like nodes have. With half of that or less it may be
// another kind of machine, and is held to what half of them have. Where the baseline vouches for
// its count, it takes more than half.
static size_t usual_count(const struct node_sizes *sizes, size_t count, bool is_as_before) {
    const double larger = sizes->counts[sizes->nodes - 1 - sizes->nodes / 4];
    if (2 * (double)count > larger) {
        return (size_t)larger;
    }
    return (size_t)sizes->counts[(sizes->nodes - is_as_before) / 2];
}

static void count_gpus(const struct census *census, const struct inventory_node *node,
                       const struct map *models) {
    const size_t count = node_gpu_count(node, census->recent);
    const char *plural = count == 1 ? "" : "s";
    const char *model = model_of(node, census->recent);
    if (count < census->expected_gpus) {
        verdict_add_finding(collection_verdict(census->collection, node->host, NULL),
                            FINDING_GPU_MISSING,
                            must_format("its reports have %zu GPU%s, and %zu were expected", count,
                                        plural, census->expected_gpus));
    } else if (census->expected_gpus == 0 && model) {
        const struct inventory_node *before = map_find(&census->baseline->nodes, node->host);
        const size_t usual = usual_count(map_find(models, model), count,
                                         before && node_gpu_count(before, 0) <= count);
        if (count < usual) {
            verdict_add_finding(collection_verdict(census->collection, node->host, NULL),
                                FINDING_ODD_GPU_COUNT,
                                must_format("its reports have %zu GPU%s, but other nodes with the "
                                            "%s have %zu",
                                            count, plural, model, usual));
        }
    }
}

// A card that is now in another node, or that another has replaced, is not missed.
static void find_stale(const struct census *census, const struct inventory_node *node) {
    const bool is_silent = node->latest < census->recent;
    if (!is_silent && node_gpu_count(node, census->recent) == node_gpu_count(node, 0)) {
        return;
    }
    struct map gpus = gpus_of(node, 0);
    bool misses_a_card = false;
    for (size_t i = 0; i < gpus.count; i++) {
        const struct fleet_card *card = map_find(census->cards, gpus.entries[i].key);
        if (card && card->latest < census->recent && text_equal(card->verdict->host, node->host)) {
            misses_a_card = true;
            if (!is_silent) {
                verdict_add_finding(card->verdict, FINDING_STALE_REPORT,
                                    must_format("it is in no report since %s, though its node is",
                                                day_of(card->latest).text));
            }
        }
    }
    map_free(&gpus, NULL);
    if (is_silent && misses_a_card) {
        verdict_add_finding(
            collection_verdict(census->collection, node->host, NULL), FINDING_STALE_REPORT,
            must_format("its latest report, %s, is from %s, and only runs since %s count",
                        node->file, day_of(node->latest).text, day_of(census->recent).text));
    }
}

static bool lacks_gpus_already(const struct verdict *verdict) {
    return verdict && (findings_have(&verdict->findings, FINDING_GPU_ABSENT) ||
                       findings_have(&verdict->findings, FINDING_GPU_MISSING) ||
                       findings_have(&verdict->findings, FINDING_COULD_NOT_RUN));
}

void census_take(const struct census *census) {
    struct map models = sizes_by_model(census);
    for (size_t i = 0; i < census->now->nodes.count; i++) {
        const struct inventory_node *node = census->now->nodes.entries[i].item;
        const bool is_silent = node->latest < census->recent;
        const bool is_named = lacks_gpus_already(collection_node(census->collection, node->host));
        if (is_silent || !is_named) {
            find_stale(census, node);
        }
        if (!is_silent && !is_named) {
            count_gpus(census, node, &models);
        }
    }
    map_free(&models, free_sizes);
}
