#include "fleet/inventory.h"

#include "core/allocate.h"
#include "fleet/cards.h"
#include "report/wording.h"

#include <fnmatch.h>
#include <stdlib.h>

enum { ABSENT_NODES_NAMED = 10 };

// What one command saw of a node. Commands differ: some take only the first GPU.
struct node_view {
    struct map gpus; // when it last saw each: a time_t by UUID
    bool has_unnamed_gpu;
    time_t latest;
    size_t latest_count, most; // GPUs in the latest run, and in the run that had most
};

// The command's name, and its choice of GPUs if it made one.
static char *view_key(const struct report *run) {
    char *key = must_copy_text(command_name(run) ? command_name(run) : "");
    VALUE_EACH(word, run->command) {
        if (text_equal(word->text, "-d") || text_equal(word->text, "--device")) {
            text_append(&key, " %s", word->next ? word->next->text : "");
        } else if (fnmatch("-d*", word->text, 0) == 0 ||
                   fnmatch("--device=*", word->text, 0) == 0) {
            text_append(&key, " %s", word->text);
        }
    }
    return key;
}

// A run that was told how many GPUs to expect has judged that itself, and may be a prolog that
// saw only one job's. A report of several runs or nodes does not say which GPUs ran together.
static bool shows_whole_node(const struct report *run) {
    VALUE_EACH(word, run->command) {
        if (fnmatch("--expect-g*", word->text, 0) == 0) {
            return false;
        }
    }
    return run->runs < 0 && run->devices.first && !run->devices.first->host;
}

static void add_gpu(struct inventory_node *node, const struct device *device, time_t started) {
    struct seen_gpu *gpu = map_item(&node->gpus, device->uuid, sizeof *gpu);
    keep_later(&gpu->latest, started);
    if (gpu->description[0]) {
        return;
    }
    const char *address = device->pci_address;
    (void)snprintf(gpu->description, sizeof gpu->description, "GPU %d (%s%s%s%s%s)",
                   device_number(device), device->uuid, device->serial[0] ? ", serial " : "",
                   device->serial, *address ? ", at " : "", address);
    (void)snprintf(gpu->place, sizeof gpu->place, "%d %.100s", device_number(device),
                   *address && !device->sliced ? address : device->uuid);
    (void)snprintf(gpu->model, sizeof gpu->model, "%s", device->sliced ? "" : device->name);
}

// In a report of several runs, only the results say when a node's was.
static struct map times_by_host(const struct report *report) {
    struct map times = {0};
    LIST_EACH(result, report->results) {
        if (result->host && result->started) {
            keep_later(map_item(&times, result->host, sizeof(time_t)), run_time(result->started));
        }
    }
    return times;
}

void inventory_add(struct map *nodes, const struct saved_run *run) {
    const struct report *report = run->index.report;
    char *command = view_key(report);
    const size_t count = shows_whole_node(report) ? report->devices.count : 0;
    struct map times = times_by_host(report);
    LIST_EACH(verdict, run->index.verdicts) {
        const char *host = index_host(&run->index, ORIGIN_OF(verdict));
        if (!host) {
            continue;
        }
        const time_t *own_time = map_find(&times, host);
        const time_t started = own_time ? *own_time : run->started;
        struct inventory_node *node = map_item(nodes, host, sizeof *node);
        if (started > node->latest) {
            text_assign(&node->host, host);
            text_assign(&node->file, run->path);
            node->latest = started;
        }
        const struct device *device = index_device(&run->index, ORIGIN_OF(verdict));
        if (!device) {
            continue;
        }
        add_gpu(node, device, started);
        struct node_view *view = map_item(&node->views, command, sizeof *view);
        keep_later(map_item(&view->gpus, device->uuid, sizeof(time_t)), started);
        view->has_unnamed_gpu |= !device->name[0];
        view->most = max_u64(view->most, count);
        if (count > 0 && started > view->latest) {
            view->latest = started;
            view->latest_count = count;
        }
    }
    map_free(&times, free);
    free(command);
}

void inventory_free(struct map *nodes) {
    MAP_EACH(struct inventory_node, node, *nodes) {
        MAP_EACH(struct node_view, view, node->views) {
            map_free(&view->gpus, free);
        }
        map_free(&node->views, free);
        map_free(&node->gpus, free);
        free(node->host);
        free(node->file);
    }
    map_free(nodes, free);
}

size_t node_gpu_count(const struct inventory_node *node, time_t since) {
    struct map places = {0};
    size_t count = 0;
    MAP_EACH(const struct seen_gpu, gpu, node->gpus) {
        count += gpu->latest >= since && map_add(&places, gpu->place);
    }
    map_free(&places, NULL);
    return count;
}

// A container gets a new host name each time, so a node with a new name is known by its GPUs.
static struct inventory_node *find_node(const struct survey *survey,
                                        const struct inventory_node *before) {
    struct inventory_node *node = map_find(&survey->now.nodes, before->host);
    for (size_t i = 0; !node && i < before->gpus.count; i++) {
        const struct fleet_card *card = map_find(&survey->now.cards, before->gpus.entries[i].key);
        const char *host = card ? card->verdict->host : NULL;
        if (host && !map_find(&survey->baseline.nodes, host)) {
            node = map_find(&survey->now.nodes, host);
        }
    }
    return node;
}

// Says whether the view lacks the GPU. One that never started has a verdict of its own, and stands
// for the one that is not named.
static bool note_gone_gpu(struct collection *collection, const char *host,
                          const struct node_view *view, const struct node_view *old,
                          const char *uuid, const char *description) {
    if (!view || !map_find(&old->gpus, uuid) || map_find(&view->gpus, uuid)) {
        return false;
    }
    if (view->gpus.count < old->gpus.count) {
        verdict_add_finding(
            collection_verdict(collection, host, NULL), FINDING_GPU_ABSENT,
            "%s is absent: the node has %zu of the %zu GPUs that it had in the baseline",
            description, view->gpus.count, old->gpus.count);
    } else if (!view->has_unnamed_gpu) {
        struct verdict *verdict = collection_verdict(collection, host, NULL);
        verdict->status = verdict->status == STATUS_SKIP ? STATUS_PASS : verdict->status;
        verdict_add_finding(verdict, FINDING_GPU_REPLACED,
                            "%s is absent, and another has taken its place", description);
    }
    return true;
}

static void find_absent_gpus(const struct inventory_node *node, struct collection *collection) {
    MAP_EACH(const struct seen_gpu, gpu, node->before->gpus) {
        MAP_EACH(const struct node_view, old, node->before->views) {
            if (note_gone_gpu(collection, node->host, map_find(&node->views, MAP_KEY(old)), old,
                              MAP_KEY(gpu), gpu->description)) {
                break;
            }
        }
    }
}

static void find_dropped_gpus(const struct inventory_node *node, struct collection *collection) {
    MAP_EACH(const struct seen_gpu, gpu, node->gpus) {
        MAP_EACH(const struct node_view, view, node->views) {
            const time_t *seen = map_find(&view->gpus, MAP_KEY(gpu));
            if (seen && *seen < view->latest && view->latest_count < view->most) {
                verdict_add_finding(
                    collection_verdict(collection, node->host, NULL), FINDING_GPU_ABSENT,
                    "%s was last seen on %s: on %s the node had %zu of its %zu GPUs",
                    gpu->description, day_of(*seen).text, day_of(view->latest).text,
                    view->latest_count, view->most);
                break;
            }
        }
    }
}

// A baseline may also be a reference from other machines, or the whole fleet when one rack is
// compared. Nodes are absent only when at least half of the baseline's are here.
void inventory_find_absent(struct survey *survey) {
    struct collection *collection = &survey->collection;
    MAP_EACH(const struct inventory_node, node, survey->now.nodes) {
        find_dropped_gpus(node, collection);
    }
    const struct map *nodes = &survey->baseline.nodes;
    size_t present = 0;
    MAP_EACH(const struct inventory_node, before, *nodes) {
        present += find_node(survey, before) != NULL;
    }
    char *text = must_format("%zu of the baseline's %zu nodes gave no report",
                             nodes->count - present, nodes->count);
    size_t absent = 0;
    MAP_EACH(const struct inventory_node, before, *nodes) {
        struct inventory_node *node = find_node(survey, before);
        if (node) {
            node->before = before;
            find_absent_gpus(node, collection);
        } else if (2 * present >= nodes->count) {
            verdict_add_finding(collection_verdict(collection, before->host, NULL),
                                FINDING_NODE_ABSENT,
                                "it gave no report, and is in the baseline as %s", before->file);
        } else if (absent++ < ABSENT_NODES_NAMED) {
            text_append(&text, "%s%s", absent > 1 ? ", " : ": ", before->host);
        }
    }
    if (absent > 0 && present > 0) {
        text_append(&text, "%s", absent > ABSENT_NODES_NAMED ? " and others" : "");
        findings_add(&collection->report->findings, FINDING_FLEET_PARTIAL, "%s", text);
    }
    free(text);
}
