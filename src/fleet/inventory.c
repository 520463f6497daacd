#include "fleet/inventory.h"

#include "core/allocate.h"
#include "fleet/cards.h"
#include "report/wording.h"

#include <fnmatch.h>
#include <stdlib.h>

enum { ABSENT_NODES_NAMED = 10 };

static char *describe_gpu(const struct device *device) {
    char *text = must_format("GPU %d (%s", device_number(device), device->uuid);
    if (device->serial[0]) {
        text_append(&text, ", serial %s", device->serial);
    }
    if (device->pci_address[0]) {
        text_append(&text, ", at %s", device->pci_address);
    }
    text_append(&text, ")");
    return text;
}

static struct inventory_node *node_for(struct inventory *inventory, const char *host,
                                       const char *path, time_t started) {
    struct inventory_node *node = map_item(&inventory->nodes, host, sizeof *node);
    if (!node->host || started > node->latest) {
        text_assign(&node->host, host);
        text_assign(&node->file, path);
        node->latest = started;
    }
    return node;
}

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

static void add_to_view(struct node_view *view, const struct device *device, time_t started) {
    struct seen_gpu *gpu = map_item(&view->gpus, device->uuid, sizeof *gpu);
    view->has_unnamed_gpu |= !device->name[0];
    if (!gpu->description) {
        gpu->description = describe_gpu(device);
        gpu->place = device->pci_address[0] && !device->sliced
                         ? must_format("%d %s", device_number(device), device->pci_address)
                         : must_copy_text(device->uuid);
        text_assign(&gpu->model, device->name[0] && !device->sliced ? device->name : NULL);
    }
    gpu->latest = started > gpu->latest ? started : gpu->latest;
}

// In a report of several runs, only the results say when a node's was.
static struct map times_by_host(const struct report *report) {
    struct map times = {0};
    LIST_EACH(result, report->results) {
        if (result->host && result->started) {
            time_t *latest = map_item(&times, result->host, sizeof *latest);
            *latest = (time_t)max_u64(*latest, run_time(result->started));
        }
    }
    return times;
}

void inventory_add(struct inventory *inventory, const struct report_index *run, const char *path) {
    char *command = view_key(run->report);
    const time_t run_started = run_time(index_started(run, NULL));
    const size_t count = shows_whole_node(run->report) ? run->report->devices.count : 0;
    struct map times = times_by_host(run->report);
    LIST_EACH(verdict, run->verdicts) {
        const char *host = index_host(run, ORIGIN_OF(verdict));
        if (!host) {
            continue;
        }
        const time_t *own_time = map_find(&times, host);
        const time_t started = own_time ? *own_time : run_started;
        const struct device *device = index_device(run, ORIGIN_OF(verdict));
        struct inventory_node *node = node_for(inventory, host, path, started);
        if (!device) {
            continue;
        }
        if (device->name[0]) { // one that never started has a made-up UUID
            *map_place(&inventory->uuids, device->uuid) = node;
        }
        struct node_view *view = map_item(&node->views, command, sizeof *view);
        add_to_view(view, device, started);
        view->most = max_u64(view->most, count);
        if (count > 0 && started > view->latest) {
            view->latest = started;
            view->latest_count = count;
        }
    }
    map_free(&times, free);
    free(command);
}

static void free_gpu(void *item) {
    struct seen_gpu *gpu = item;
    free(gpu->description);
    free(gpu->place);
    free(gpu->model);
    free(gpu);
}

static void free_view(void *item) {
    map_free(&((struct node_view *)item)->gpus, free_gpu);
    free(item);
}

static void free_node(void *item) {
    struct inventory_node *node = item;
    map_free(&node->views, free_view);
    free(node->host);
    free(node->file);
    free(node);
}

void inventory_free(struct inventory *inventory) {
    map_free(&inventory->nodes, free_node);
    map_free(&inventory->uuids, NULL);
}

// A container gets a new host name each time, so a node with a new name is known by its GPUs.
static const struct inventory_node *find_node(const struct inventory *now,
                                              const struct inventory *baseline,
                                              const struct inventory_node *before) {
    const struct inventory_node *node = map_find(&now->nodes, before->host);
    for (size_t i = 0; !node && i < before->views.count; i++) {
        const struct node_view *view = before->views.entries[i].item;
        for (size_t j = 0; !node && j < view->gpus.count; j++) {
            node = map_find(&now->uuids, view->gpus.entries[j].key);
            node = node && !map_find(&baseline->nodes, node->host) ? node : NULL;
        }
    }
    return node;
}

// A GPU that never started has a verdict of its own, and stands for the one that is not named.
static void note_gone_gpu(const struct inventory_node *node, const struct node_view *view,
                          const struct node_view *old, const char *gpu,
                          struct collection *collection) {
    if (view->gpus.count < old->gpus.count) {
        verdict_add_finding(collection_verdict(collection, node->host, NULL), FINDING_GPU_ABSENT,
                            must_format("%s is absent: the node has %zu of the %zu GPUs that it "
                                        "had in the baseline",
                                        gpu, view->gpus.count, old->gpus.count));
    } else if (!view->has_unnamed_gpu) {
        struct verdict *verdict = collection_verdict(collection, node->host, NULL);
        verdict->status = verdict->status == STATUS_SKIP ? STATUS_PASS : verdict->status;
        verdict_add_finding(verdict, FINDING_GPU_REPLACED,
                            must_format("%s is absent, and another has taken its place", gpu));
    }
}

static void find_absent_gpus(const struct inventory_node *node, const struct inventory_node *before,
                             struct collection *collection) {
    struct map named = {0};
    for (size_t i = 0; i < before->views.count; i++) {
        const struct node_view *old = before->views.entries[i].item;
        const struct node_view *view = map_find(&node->views, before->views.entries[i].key);
        for (size_t j = 0; view && j < old->gpus.count; j++) {
            const struct map_entry *gpu = &old->gpus.entries[j];
            if (!map_find(&view->gpus, gpu->key) && map_add(&named, gpu->key)) {
                note_gone_gpu(node, view, old, ((const struct seen_gpu *)gpu->item)->description,
                              collection);
            }
        }
    }
    map_free(&named, NULL);
}

static void find_dropped_gpus(const struct inventory_node *node, struct collection *collection) {
    struct map named = {0};
    for (size_t i = 0; i < node->views.count; i++) {
        const struct node_view *view = node->views.entries[i].item;
        for (size_t j = 0; view->latest_count < view->most && j < view->gpus.count; j++) {
            const struct seen_gpu *gpu = view->gpus.entries[j].item;
            if (gpu->latest < view->latest && map_add(&named, view->gpus.entries[j].key)) {
                verdict_add_finding(
                    collection_verdict(collection, node->host, NULL), FINDING_GPU_ABSENT,
                    must_format("%s was last seen on %s: on %s the node had %zu of its %zu GPUs",
                                gpu->description, day_of(gpu->latest).text,
                                day_of(view->latest).text, view->latest_count, view->most));
            }
        }
    }
    map_free(&named, NULL);
}

// A baseline may also be a reference from other machines, or the whole fleet when one rack is
// compared. Nodes are absent only when at least half of the baseline's are here.
void inventory_find_absent(const struct inventory *now, const struct inventory *baseline,
                           struct collection *collection) {
    for (size_t i = 0; i < now->nodes.count; i++) {
        find_dropped_gpus(now->nodes.entries[i].item, collection);
    }
    const struct map *nodes = &baseline->nodes;
    size_t present = 0;
    for (size_t i = 0; i < nodes->count; i++) {
        present += find_node(now, baseline, nodes->entries[i].item) != NULL;
    }
    bool same_fleet = 2 * present >= nodes->count;
    char *examples = must_copy_text("");
    size_t absent = 0;
    for (size_t i = 0; i < nodes->count; i++) {
        const struct inventory_node *before = nodes->entries[i].item;
        const struct inventory_node *node = find_node(now, baseline, before);
        if (node) {
            find_absent_gpus(node, before, collection);
        } else if (same_fleet) {
            verdict_add_finding(
                collection_verdict(collection, before->host, NULL), FINDING_NODE_ABSENT,
                must_format("it gave no report, and is in the baseline as %s", before->file));
        } else if (absent++ < ABSENT_NODES_NAMED) {
            text_append(&examples, "%s%s", absent > 1 ? ", " : "", before->host);
        }
    }
    if (absent > 0 && present > 0) {
        findings_add(&collection->report->findings, FINDING_FLEET_PARTIAL,
                     "%zu of the baseline's %zu nodes gave no report: %s%s", absent, nodes->count,
                     examples, absent > ABSENT_NODES_NAMED ? " and others" : "");
    }
    free(examples);
}
