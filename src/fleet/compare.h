// Finds failed, slow, absent and odd GPUs in saved runs. docs/compare.md gives the rules.
#pragma once

#include "fleet/collection.h"
#include "gpubench/options.h"

struct compare_settings {
    struct text_list baselines;
    const char *tolerance; // as it was typed, or NULL
    double max_age;        // in seconds; 0 where it was not given
    uint64_t expected_gpus;
    bool skip_damaged;
};

struct compare_request {
    const char *const *paths;
    size_t path_count;
    const struct compare_settings *settings;
    double tolerance;
    const struct policy *policy;
    const struct text_list *outputs; // files that will be written, which must not be runs
};

// A report with a result for each GPU in each group, `verdicts`, `groups` and `damaged`.
// Takes over `collection`. NULL on failure.
struct report *compare_saved(const struct compare_request *request, struct collection collection,
                             struct error *error);
