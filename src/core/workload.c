// Finds a workload's descriptor, and what it says about a result.
#include "gpubench/workload.h"

#include <math.h>

static const struct workload *const *registered;

void workloads_register(const struct workload *const *list) {
    registered = list;
}

const struct workload *workload_find(const char *name) {
    for (const struct workload *const *entry = registered; entry && *entry; entry++) {
        if (text_equal((*entry)->name, name)) {
            return *entry;
        }
    }
    return NULL;
}

static const struct workload *descriptor_of(const struct result *result) {
    const struct workload *workload = workload_find(result->workload);
    return workload && value_get(result->params, PARAM_KERNEL) ? workload->with_kernel : workload;
}

const struct metric *result_definitions(const struct result *result) {
    static const struct metric NONE[] = {{0}};
    const struct workload *workload = descriptor_of(result);
    // A saved result of a workload that this release lacks has those that were saved with it.
    const struct metric *metrics = workload ? workload->metrics : result->definitions;
    return metrics ? metrics : NONE;
}

const struct variant *result_variant(const struct result *result) {
    static const struct variant UNKNOWN = {0};
    const struct workload *workload = descriptor_of(result);
    for (const struct variant *variant = workload ? workload->variants : &UNKNOWN; variant->name;
         variant++) {
        if (text_equal(variant->name, result->variant)) {
            return variant;
        }
    }
    return &UNKNOWN;
}

unsigned result_shows(const struct result *result) {
    const struct workload *workload = descriptor_of(result);
    const struct variant *variant = result_variant(result);
    if (!workload || variant->on_host) {
        return 0;
    }
    return variant->shows ? variant->shows : workload->shows;
}

double result_figure(const struct result *result, enum metric_role role) {
    const struct metric *metric =
        result ? metric_with_role(result_definitions(result), role) : NULL;
    return metric ? value_get_number(result->metrics, metric->name) : NAN;
}
