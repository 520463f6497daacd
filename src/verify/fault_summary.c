#include "verify/fault_summary.h"

#include "core/allocate.h"

#include <inttypes.h>
#include <stdlib.h>

size_t faults_logged(const struct fault_log *log) {
    return min_u64(log->count, FAULTS_LOGGED);
}

static int by_offset(const void *a, const void *b) {
    uint64_t left = ((const struct word_fault *)a)->offset;
    uint64_t right = ((const struct word_fault *)b)->offset;
    return (left > right) - (left < right);
}

void faults_sort(struct fault_log *log) {
    qsort(log->first, faults_logged(log), sizeof log->first[0], by_offset);
}

static const char *fault_kind(const struct word_fault *fault) {
    if (fault->second_read == fault->actual) {
        return "storage";
    }
    return fault->second_read == fault->expected ? "transfer" : "unstable";
}

struct value *word_fault_record(const struct word_fault *fault) {
    struct value *record = value_record();
    value_set(record, "offset", value_integer((int64_t)fault->offset));
    value_set(record, "expected", value_format("0x%08" PRIx32, fault->expected));
    value_set(record, "actual", value_format("0x%08" PRIx32, fault->actual));
    return record;
}

static void keep(struct fault_summary *faults, const struct word_fault *fault,
                 struct result *result) {
    for (size_t i = 0; i < faults->kept; i++) {
        if (faults->total.first[i].offset == fault->offset) {
            return;
        }
    }
    faults->total.first[faults->kept++] = *fault;
    struct value *record = word_fault_record(fault);
    value_set(record, "second_read", value_format("0x%08" PRIx32, fault->second_read));
    value_set(record, "kind", value_text(fault_kind(fault)));
    result_fault(result, record);
}

static void judge(const struct fault_log *total, struct result *result) {
    result_metric(result, "mismatches", (double)total->count);
    struct value *summary = value_set(result->details, "fault_summary", value_record());
    value_set(summary, "lowest_offset", value_integer((int64_t)~total->lowest_complement));
    value_set(summary, "highest_offset", value_integer((int64_t)total->highest));
    struct value *bits = value_set(summary, "bit_histogram", value_list());
    for (int bit = 0; bit < WORD_BITS; bit++) {
        value_append(bits, value_integer((int64_t)total->bits[bit]));
    }
    const struct word_fault *first = &total->first[0];
    result_judge(result, STATUS_FAIL,
                 "wrong data in memory: the word at offset %" PRIu64 " read 0x%08" PRIx32
                 " for 0x%08" PRIx32,
                 first->offset, first->actual, first->expected);
}

void fault_summary_add(struct fault_summary *faults, struct fault_log *log, struct run *run,
                       struct trial *trial) {
    struct fault_log *total = &faults->total;
    if (!log->count) {
        return;
    }
    total->count += log->count;
    total->lowest_complement = max_u64(total->lowest_complement, log->lowest_complement);
    total->highest = max_u64(total->highest, log->highest);
    for (int bit = 0; bit < WORD_BITS; bit++) {
        total->bits[bit] += log->bits[bit];
    }
    faults_sort(log);
    for (size_t i = 0; i < faults_logged(log) && faults->kept < FAULTS_LOGGED; i++) {
        keep(faults, &log->first[i], &trial->result);
    }
    judge(total, &trial->result);
    if (total->count == log->count) {
        run_publish(run, trial);
    }
}

void fault_summary_finish(const struct fault_summary *faults, struct result *result) {
    const struct fault_log *total = &faults->total;
    result_metric(result, "mismatches", (double)total->count);
    if (!total->count) {
        return;
    }
    char *bits = must_copy_text("");
    for (int bit = 0; bit < WORD_BITS; bit++) {
        if (total->bits[bit]) {
            text_append(&bits, "%s%d (%llu)", *bits ? ", " : "", bit, total->bits[bit]);
        }
    }
    result_note(result, "%s: wrong words lie from offset %llu to %llu. Wrong bits (times): %s.",
                result->variant, ~total->lowest_complement, total->highest, bits);
    free(bits);
}
