#include "workloads/vecsub/verify.h"

#include "core/allocate.h"
#include "core/parallel.h"
#include "workloads/vecsub/kernels.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAP_COLUMNS = 12, MAP_CELL_WIDTH = 5 };

static unsigned count_overwritten(const float *zone) {
    uint32_t untouched = 0;
    memset(&untouched, GUARD_BYTE, sizeof untouched);
    unsigned overwritten = 0;
    for (size_t i = 0; i < GUARD_ELEMENTS; i++) {
        overwritten += memcmp((const void *)&zone[i], &untouched, sizeof untouched) != 0;
    }
    return overwritten;
}

void verify_guards(struct result *result, const float *output, uint64_t length) {
    unsigned before = count_overwritten(output - GUARD_ELEMENTS);
    unsigned after = count_overwritten(output + length);
    result_metric(result, "guard_writes", before + after);
    if (before + after > 0) {
        result_judge(result, STATUS_FAIL,
                     "elements written outside the vector: %u before its start, %u past its end",
                     before, after);
    }
}

static unsigned writes_in(uint32_t count) {
    return count % WRITE_COUNT_BLOCK;
}

struct tally {
    const uint32_t *counts;
    _Atomic uint64_t wrong;
};

static void tally_range(void *context, uint64_t begin, uint64_t end) {
    struct tally *tally = context;
    uint64_t wrong = 0;
    for (uint64_t i = begin; i < end; i++) {
        wrong += writes_in(tally->counts[i]) != 1;
    }
    tally->wrong += wrong;
}

void verify_write_counts(struct result *result, const uint32_t *counts, uint64_t length) {
    struct tally tally = {counts, 0};
    parallel_for(0, length, 1, tally_range, &tally);
    result_metric(result, "not_written_once", (double)tally.wrong);
    for (uint64_t i = 0; tally.wrong > 0 && i < length; i++) {
        if (writes_in(counts[i]) != 1) {
            result_judge(result, STATUS_FAIL, "element %" PRIu64 " was written %u times, not once",
                         i, writes_in(counts[i]));
            return;
        }
    }
}

void describe_owners(struct result *result, const uint32_t *counts, uint64_t length) {
    struct value *owners = value_set(result->details, "owners", value_list());
    char *rows = must_copy_text("");
    for (uint64_t i = 0; i < length; i++) {
        if (i % MAP_COLUMNS == 0) {
            text_append(&rows, "\n%*" PRIu64 ":", MAP_CELL_WIDTH, i);
        }
        if (writes_in(counts[i]) == 1) {
            text_append(&rows, "%*u", MAP_CELL_WIDTH, counts[i] / WRITE_COUNT_BLOCK);
            value_append(owners, value_integer(counts[i] / WRITE_COUNT_BLOCK));
        } else {
            text_append(&rows, "%*s", MAP_CELL_WIDTH, writes_in(counts[i]) == 0 ? "." : "*");
            value_append(owners, value_null());
        }
    }
    result_note(result, "The block that wrote each element in %s (. none, * several):%s",
                result->variant, rows);
    free(rows);
}
