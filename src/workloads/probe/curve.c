#include "workloads/probe/curve.h"

#include "core/allocate.h"
#include "core/units.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    POINTS_LIMIT = 48,
    DEFAULT_L2_MULTIPLE = 32,
    MAIN_MEMORY_L2_MULTIPLE = 8, // a smaller working set still gains from the cache
    L2_FRACTION = 4, // large cards split the L2 in two, and keep a copy of shared data in each half
};

#define LARGEST_WORKING_SET (32 * GIB)

static uint64_t working_set_within(uint64_t bytes) {
    uint64_t set = SMALLEST_WORKING_SET;
    while (2 * set <= min_u64(bytes, LARGEST_WORKING_SET)) {
        set *= 2;
    }
    return set;
}

bool curve_allocate(struct curve *curve, struct extent size) {
    struct gpu *gpu = curve->run->gpu;
    uint64_t free_bytes = 0;
    TRY(gpu_usable_memory(gpu, &free_bytes));
    uint64_t bytes = size.share > 0 ? (uint64_t)(size.share * (double)free_bytes) : size.x;
    if (size.x == 0 && size.share == 0) {
        bytes = min_u64(DEFAULT_L2_MULTIPLE * gpu->device.l2_bytes, free_bytes / 2);
    }
    curve->largest = working_set_within(bytes);
    return gpu_allocate(gpu, (void *)&curve->data, curve->largest) &&
           gpu_allocate(gpu, (void *)&curve->answer, ANSWER_BYTES);
}

bool curve_reaches_main_memory(const struct curve *curve) {
    return curve->largest >= MAIN_MEMORY_L2_MULTIPLE * curve->run->gpu->device.l2_bytes;
}

struct curve_point {
    uint64_t bytes;
    const char *prefix, *level; // where it stands for a level
    double figure;
};

static struct curve_point point_at(const struct curve *curve, uint64_t bytes) {
    const uint64_t in_l2 = working_set_within(curve->run->gpu->device.l2_bytes / L2_FRACTION);
    if (bytes == SMALLEST_WORKING_SET) {
        return (struct curve_point){bytes, "l1_", .level = "L1"};
    }
    if (bytes == max_u64(in_l2, UINT64_C(2) * SMALLEST_WORKING_SET)) {
        return (struct curve_point){bytes, "l2_", .level = "L2"};
    }
    const bool in_main_memory = bytes == curve->largest && curve_reaches_main_memory(curve);
    return (struct curve_point){bytes, "", .level = in_main_memory ? "main memory" : NULL};
}

static void record(const struct curve *curve, const struct curve_point *points, size_t count) {
    struct result *result = curve->result;
    const struct metric *metric = metric_find(result->definitions, curve->metric);
    struct value *entries = value_set(result->details, DETAIL_CURVE, value_list());
    char *table = must_format("\n%11s  %s", "working set", metric->label);
    for (const struct curve_point *point = points; point < points + count; point++) {
        text_append(&table, "\n%11s  %9s%s%s", quantity((double)point->bytes, UNIT_BYTES).text,
                    quantity(point->figure, metric->unit).text, point->level ? "  " : "",
                    point->level ? point->level : "");
        if (point->level) {
            char name[64];
            snprintf(name, sizeof name, "%s%s", point->prefix, curve->metric);
            result_metric(result, name, point->figure);
        }
        if (point != points) {
            struct value *entry = value_append(entries, value_record());
            value_set(entry, "working_set_bytes", value_integer((int64_t)point->bytes));
            value_set(entry, curve->metric, value_real(point->figure));
        }
    }
    result_metric(result, "working_set_bytes", (double)curve->largest);
    result_note(result, "%s", table);
    free(table);
    if (isnan(value_get_number(result->metrics, curve->metric))) {
        result_note(result, "Main memory was not measured: that needs a working set of at least "
                            "eight times the L2. Raise --size, or free some memory.");
    }
}

bool curve_measure(const struct curve *curve) {
    struct curve_point points[POINTS_LIMIT] = {
        {SMALLEST_WORKING_SET, "shared_", .level = "shared memory"}};
    const uint64_t l2_bytes = curve->run->gpu->device.l2_bytes;
    size_t count = 1;
    for (uint64_t bytes = SMALLEST_WORKING_SET; bytes <= curve->largest; bytes *= 2) {
        points[count++] = point_at(curve, bytes);
        if (curve->fine && bytes < curve->largest && bytes >= l2_bytes / 4 && bytes <= l2_bytes) {
            points[count++].bytes = bytes + bytes / 2;
        }
    }
    for (size_t i = 0; i < count; i++) {
        TRY(run_continues(curve->run));
        TRY(curve->measure(curve, points[i].bytes, i == 0, &points[i].figure));
        if (curve->result->status == STATUS_FAIL) {
            return true;
        }
        run_progress(curve->run, (double)(i + 1) / (double)count);
    }
    record(curve, points, count);
    return true;
}
