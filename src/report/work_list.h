// A report's findings as a list of things to do: one item for each code and action, worst first.
#pragma once

#include "report/index.h"

// The GPUs of one node on which a finding has the same text.
struct work_entry {
    const struct verdict *verdict; // of the first
    const char *text;
    char *indices; // "0, 1, 4"
    size_t gpus;
};

struct work_item {
    const struct finding *finding; // the first with this code and action
    const char *meaning;           // NULL for a code that this release lacks
    struct map entries;            // of struct work_entry
};

struct work_list {
    struct work_item **items;
    size_t count;
    struct map by_key;
};

// Whether the GPU has this finding only as a part of its node, whose verdict tells of it.
bool is_told_of_node(const struct report_index *index, const struct verdict *verdict,
                     const struct finding *finding);

struct work_list work_list_of(const struct report_index *index);
void work_list_free(struct work_list *list);

// "node7 GPU 3", "node7 GPUs 0, 1, 4" or "node7". Release it with free().
char *work_entry_label(const struct report_index *index, const struct work_entry *entry);

// The index's verdicts, the worst first and otherwise in their order, and then NULL. Release the
// array with free().
const struct verdict **verdicts_worst_first(const struct report_index *index);
