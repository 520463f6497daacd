#include "fleet/inventory.h"

#include "core/allocate.h"
#include "report/wording.h"

#include <fnmatch.h>
#include <stdlib.h>

enum { ABSENT_NODES_NAMED = 10 };

// What one command saw of a node. Commands differ: some take only the first GPU.
struct node_view {
    struct map gpus; // by UUID, each with the words that tell where it was
    bool has_unnamed_gpu;
};

struct inventory_node {
    struct map views; // by command
    char *host;
    char *file; // one of its reports
};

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
                                       const char *path) {
    struct inventory_node *node = map_item(&inventory->nodes, host, sizeof *node);
    if (!node->host) {
        node->host = must_copy_text(host);
        node->file = must_copy_text(path);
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

void inventory_add(struct inventory *inventory, const struct report_index *run, const char *path) {
    char *command = view_key(run->report);
    LIST_EACH(verdict, run->verdicts) {
        const char *host = index_host(run, ORIGIN_OF(verdict));
        const struct device *device = index_device(run, ORIGIN_OF(verdict));
        struct inventory_node *node = host ? node_for(inventory, host, path) : NULL;
        if (node && device && device->name[0]) { // one that never started has a made-up UUID
            *map_place(&inventory->uuids, device->uuid) = node;
        }
        if (node && device) {
            struct node_view *view = map_item(&node->views, command, sizeof *view);
            view->has_unnamed_gpu |= !device->name[0];
            void **place = map_place(&view->gpus, device->uuid);
            *place = *place ? *place : describe_gpu(device);
        }
    }
    free(command);
}

static void free_view(void *item) {
    map_free(&((struct node_view *)item)->gpus, free);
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
                note_gone_gpu(node, view, old, gpu->item, collection);
            }
        }
    }
    map_free(&named, NULL);
}

// A baseline may also be a reference from other machines, or the whole fleet when one rack is
// compared. Nodes are absent only when at least half of the baseline's are here.
void inventory_find_absent(const struct inventory *now, const struct inventory *baseline,
                           struct collection *collection) {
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
        char *text =
            must_format("%zu of the baseline's %zu nodes gave no report: %s%s", absent,
                        nodes->count, examples, absent > ABSENT_NODES_NAMED ? " and others" : "");
        findings_add(&collection->report->findings, FINDING_FLEET_PARTIAL, text);
        free(text);
    }
    free(examples);
}
