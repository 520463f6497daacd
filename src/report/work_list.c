#include "report/work_list.h"

#include "check/verdicts.h"
#include "core/allocate.h"

#include <stdlib.h>
#include <string.h>

static void add_finding(struct work_list *list, const struct report_index *index,
                        const struct verdict *verdict, const struct finding *finding) {
    char *key = must_format("%d %d %d %s", finding->allowed, finding->severity, finding->action,
                            finding->code);
    struct work_item *item = map_item(&list->by_key, key, sizeof *item);
    free(key);
    if (!item->finding) {
        item->finding = finding;
        item->meaning = finding_meaning(finding);
    }
    const struct device *device = index_device(index, ORIGIN_OF(verdict));
    const char *place = verdict->host ? verdict->host : verdict->file;
    key = must_format("%d %s\n%s", device != NULL, place ? place : "", finding->text);
    struct work_entry *entry = map_item(&item->entries, key, sizeof *entry);
    free(key);
    if (!entry->verdict) {
        *entry = (struct work_entry){verdict, finding->text, must_copy_text(""), 0};
    }
    if (device) {
        text_append(&entry->indices, "%s%d", entry->gpus++ > 0 ? ", " : "", device_number(device));
    }
}

static int worst_item_first(const void *a, const void *b) {
    const struct finding *one = (*(struct work_item *const *)a)->finding;
    const struct finding *other = (*(struct work_item *const *)b)->finding;
    int order = finding_rank(other) - finding_rank(one);
    return order ? order : strcmp(one->code, other->code);
}

bool is_told_of_node(const struct report_index *index, const struct verdict *verdict,
                     const struct finding *finding) {
    const struct verdict *node = verdict->device && verdict->host
                                     ? index_verdict(index, (struct origin){.host = verdict->host})
                                     : NULL;
    const struct finding *its = node ? findings_find(&node->findings, finding->code) : NULL;
    return its && text_equal(its->text, finding->text);
}

struct work_list work_list_of(const struct report_index *index) {
    struct work_list list = {0};
    LIST_EACH(verdict, index->verdicts) {
        LIST_EACH(finding, verdict->findings) {
            if (!is_told_of_node(index, verdict, finding)) {
                add_finding(&list, index, verdict, finding);
            }
        }
    }
    list.items = (struct work_item **)must_allocate(list.by_key.count + 1, sizeof(void *));
    MAP_EACH(struct work_item, item, list.by_key) {
        list.items[list.count++] = item;
    }
    qsort((void *)list.items, list.count, sizeof(void *), worst_item_first);
    return list;
}

static void free_entry(void *item) {
    free(((struct work_entry *)item)->indices);
    free(item);
}

static void free_item(void *item) {
    map_free(&((struct work_item *)item)->entries, free_entry);
    free(item);
}

void work_list_free(struct work_list *list) {
    map_free(&list->by_key, free_item);
    free((void *)list->items);
}

char *work_entry_label(const struct report_index *index, const struct work_entry *entry) {
    const char *host = entry->verdict->host;
    return entry->gpus > 1
               ? must_format("%s%sGPUs %s", host ? host : "", host ? " " : "", entry->indices)
               : index_gpu_label(index, ORIGIN_OF(entry->verdict));
}

struct ranked_verdict {
    const struct verdict *verdict;
    int status, finding_rank;
    size_t position;
};

static int worst_verdict_first(const void *a, const void *b) {
    const struct ranked_verdict *one = a;
    const struct ranked_verdict *other = b;
    int order = other->status - one->status;
    order = order ? order : other->finding_rank - one->finding_rank;
    return order ? order : (one->position > other->position) - (one->position < other->position);
}

const struct verdict **verdicts_worst_first(const struct report_index *index) {
    struct ranked_verdict *ranked = must_allocate(index->verdicts.count + 1, sizeof *ranked);
    size_t count = 0;
    LIST_EACH(verdict, index->verdicts) {
        ranked[count] = (struct ranked_verdict){
            verdict, (int)verdict->status, finding_rank(verdict_leading_finding(verdict)), count};
        count++;
    }
    qsort(ranked, count, sizeof *ranked, worst_verdict_first);
    const struct verdict **verdicts =
        (const struct verdict **)must_allocate(count + 1, sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        verdicts[i] = ranked[i].verdict;
    }
    free(ranked);
    return verdicts;
}
