#include "report/definitions.h"

#include "core/allocate.h"
#include "core/map.h"
#include "core/units.h"
#include "gpubench/workload.h"

#include <pthread.h>
#include <stdlib.h>

struct named_constant {
    unsigned constant;
    const char *name;
};

// The first of each table also stands for a constant or a name that the table lacks.
static const struct named_constant UNITS[] = {
    {UNIT_NUMBER, "number"},
    {UNIT_COUNT, "count"},
    {UNIT_RATIO, "ratio"},
    {UNIT_BYTES, "bytes"},
    {UNIT_SECONDS, "seconds"},
    {UNIT_BYTES_PER_SECOND, "bytes_per_second"},
    {UNIT_FLOPS_PER_SECOND, "flops_per_second"},
    {UNIT_FLOPS_PER_JOULE, "flops_per_joule"},
    {UNIT_WATTS, "watts"},
    {UNIT_JOULES, "joules"},
    {UNIT_CELSIUS, "celsius"},
    {UNIT_HERTZ, "hertz"},
    {0},
};

static const struct named_constant DIRECTIONS[] = {
    {BETTER_NEITHER, "neither"}, {BETTER_HIGHER, "higher"}, {BETTER_LOWER, "lower"}, {0}};

static const struct named_constant ROLES[] = {
    {0, ""},
    {METRIC_COLUMN, "column"},
    {METRIC_HEADLINE, "headline"},
    {METRIC_PHASE, "phase"},
    {METRIC_SPREAD, "spread"},
    {METRIC_WORKING_SET, "working-set"},
    {METRIC_INTENSITY, "intensity"},
    {METRIC_PIN_SHARE, "pin-share"},
    {METRIC_SUSTAINED, "sustained"},
    {METRIC_PEAK_SHARE, "peak-share"},
    {METRIC_ARITHMETIC_ROOF, "arithmetic-roof"},
    {METRIC_MEMORY_ROOF, "memory-roof"},
    {0},
};

static const char *name_in(const struct named_constant *table, unsigned constant) {
    const struct named_constant *row = table;
    while (row->name && row->constant != constant) {
        row++;
    }
    return (row->name ? row : table)->name;
}

static unsigned constant_in(const struct named_constant *table, const char *name) {
    const struct named_constant *row = table;
    while (row->name && !text_equal(row->name, name)) {
        row++;
    }
    return (row->name ? row : table)->constant;
}

const char *unit_name(enum unit unit) {
    return name_in(UNITS, unit);
}

static struct value *encode_metric(const struct metric *metric) {
    struct value *encoded = value_record();
    value_set(encoded, "label", value_text(metric->label));
    value_set(encoded, "unit", value_text(unit_name(metric->unit)));
    value_set(encoded, "better", value_text(name_in(DIRECTIONS, metric->better)));
    struct value *roles = metric->roles ? value_set(encoded, "roles", value_list()) : NULL;
    for (const struct named_constant *role = ROLES; role->name; role++) {
        if (metric->roles & role->constant) {
            value_append(roles, value_text(role->name));
        }
    }
    return encoded;
}

// A comparison adds ratios of speeds, which no descriptor defines.
static struct metric comparison_metric(const char *name) {
    return (struct metric){.name = name, .label = name, UNIT_RATIO, BETTER_HIGHER};
}

void definitions_encode(struct value *definitions, const struct report *report) {
    LIST_EACH(result, report->results) {
        const struct metric *known = result_definitions(result);
        struct value *table = value_get(definitions, result->workload);
        if (!table || table->kind != VALUE_RECORD) {
            table = value_set(definitions, result->workload, value_record());
        }
        VALUE_EACH(figure, result->metrics) {
            const struct metric *metric =
                value_get(table, figure->name) ? NULL : metric_find(known, figure->name);
            if (metric) {
                value_set(table, figure->name, encode_metric(metric));
            } else if (report->groups.listed && !value_get(table, figure->name)) {
                const struct metric ratio = comparison_metric(figure->name);
                value_set(table, figure->name, encode_metric(&ratio));
            }
        }
    }
}

static struct metric *decode_table(const struct value *table) {
    struct metric *metrics = must_allocate(table->count + 1, sizeof *metrics);
    struct metric *metric = metrics;
    VALUE_EACH(saved, table) {
        const char *label = value_get_text(saved, "label");
        metric->name = must_copy_text(saved->name);
        metric->label = metric->help = label ? must_copy_text(label) : metric->name;
        metric->unit = constant_in(UNITS, value_get_text(saved, "unit"));
        metric->better = constant_in(DIRECTIONS, value_get_text(saved, "better"));
        VALUE_EACH(role, value_get(saved, "roles")) {
            metric->roles |= constant_in(ROLES, role->text);
        }
        metric++;
    }
    return metrics;
}

// Like a descriptor's, these tables last as long as the process, since a comparison outlives the
// reports that it reads. A workload's first table serves for all of its results.
static struct map saved_tables;
static pthread_mutex_t saved_tables_lock = PTHREAD_MUTEX_INITIALIZER;

void definitions_attach(struct report *report) {
    LIST_EACH(result, report->results) {
        const struct value *table = value_get(report->definitions, result->workload);
        if (table && table->kind == VALUE_RECORD && !result_definitions(result)->name) {
            pthread_mutex_lock(&saved_tables_lock);
            void **place = map_place(&saved_tables, result->workload);
            *place = *place ? *place : decode_table(table);
            result->definitions = *place;
            pthread_mutex_unlock(&saved_tables_lock);
        }
    }
}
