#include "workloads/matadd_managed/summary.h"

#include "core/allocate.h"
#include "core/units.h"

#include <math.h>
#include <stdlib.h>

// A time, and the interquartile range of its repeats.
struct estimate {
    double seconds, spread;
};

// The phases from `first` to `last`. It adds their medians, so that a table's row adds up.
static struct estimate span(const struct timings *timings, enum phase first, enum phase last) {
    double sums[REPEATS_LIMIT] = {0};
    double samples[REPEATS_LIMIT];
    double seconds = 0;
    for (enum phase phase = first; phase <= last; phase++) {
        for (size_t i = 0; i < timings->repeats; i++) {
            samples[i] = phase == PHASE_RESIDENT_KERNEL ? timings->resident.median
                                                        : timings->seconds[phase][i];
            sums[i] += samples[i];
        }
        seconds += summarise(samples, timings->repeats).median;
    }
    const struct summary whole = summarise(sums, timings->repeats);
    return (struct estimate){seconds, whole.spread * whole.median};
}

static struct estimate to_first_kernel(const struct timings *timings) {
    return span(timings, PHASE_PREFETCH, PHASE_FIRST_KERNEL);
}

static struct estimate total(const struct timings *timings) {
    return span(timings, PHASE_INITIALISE, PHASE_READ_BACK);
}

void record_timings(struct result *result, const struct timings *timings) {
    static const char *const names[PHASE_COUNT] = {"initialise_seconds", "memset_seconds",
                                                   "prefetch_seconds",   "first_launch_seconds",
                                                   "kernel_seconds",     "read_back_seconds"};
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        result_metric(result, names[phase], span(timings, phase, phase).seconds);
    }
    struct estimate first = to_first_kernel(timings);
    result_metric(result, "first_kernel_seconds", first.seconds);
    result_metric(result, "spread_ratio", first.spread / first.seconds);
    result_metric(result, "total_seconds", total(timings).seconds);
}

// NaN where the two spreads cover it.
static double difference(struct estimate with, struct estimate without) {
    double seconds = with.seconds - without.seconds;
    return fabs(seconds) > with.spread + without.spread ? seconds : NAN;
}

static char *describe_effect(const char *subject, double seconds, struct estimate without) {
    if (isnan(seconds)) {
        return must_format("made no measurable difference to %s", subject);
    }
    return must_format("made %s %s (%.0f%%) %s", subject,
                       quantity(fabs(seconds), UNIT_SECONDS).text,
                       100 * fabs(seconds) / without.seconds, seconds > 0 ? "slower" : "faster");
}

void record_memset_effect(struct result *result, const struct timings *with,
                          const struct timings *without, struct block_shape block) {
    double on_first = difference(to_first_kernel(with), to_first_kernel(without));
    double on_total = difference(total(with), total(without));
    struct value *effect = value_set(result->details, "memset_effect", value_record());
    value_set(effect, "first_kernel_seconds", value_real(on_first));
    value_set(effect, "total_seconds", value_real(on_total));

    char *first_text = describe_effect("the first kernel", on_first, to_first_kernel(without));
    char *total_text = describe_effect("the whole run", on_total, total(without));
    result_note(result, "In %ux%u blocks the memset %s, and %s.", block.x, block.y, first_text,
                total_text);
    free(first_text);
    free(total_text);
}

// These name the metrics and the fields of each phase in details.migration.
static const char *const counter_names[] = {"bytes_to_device", "bytes_to_host", "gpu_page_faults",
                                            "cpu_page_faults"};

void record_migrations(struct result *result, const struct migration_ledger *ledger) {
    struct value *phases = value_set(result->details, "migration", value_record());
    uint64_t totals[COUNT_OF(counter_names)] = {0};
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        const struct migration *moved = &ledger->phases[phase];
        const uint64_t counts[] = {moved->bytes_to_device, moved->bytes_to_host, moved->gpu_faults,
                                   moved->cpu_faults};
        struct value *record = value_set(phases, phase_names[phase], value_record());
        for (size_t i = 0; i < COUNT_OF(counts); i++) {
            value_set(record, counter_names[i], value_integer((int64_t)counts[i]));
            totals[i] += counts[i];
        }
    }
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        result_metric(result, counter_names[i], (double)totals[i]);
    }
}

void record_migrations_unavailable(struct result *result, const char *why) {
    value_set(result->details, "migration_unavailable", value_text(why));
    result_note(result, "Page faults and migrations are unavailable: %s.", why);
}

#define MIGRATION_ROW "\n  %-9s  %-7s  %-15s  %10s  %10s  %10s  %10s"

static void add_row(char **table, const struct trial *trial, const struct value *phase) {
    struct quantity cells[COUNT_OF(counter_names)];
    bool eventful = false;
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        double count = value_get_number(phase, counter_names[i]);
        cells[i] = quantity(count, metric_find(trial->result.definitions, counter_names[i])->unit);
        eventful |= count > 0;
    }
    if (eventful) {
        char *block = must_format("%ux%u", block_of(trial).x, block_of(trial).y);
        text_append(table, MIGRATION_ROW, trial->result.variant, block, phase->name, cells[0].text,
                    cells[1].text, cells[2].text, cells[3].text);
        free(block);
    }
}

void note_migrations(struct trial *const *trials, size_t count) {
    char *table = must_format(
        "Migrations and page faults, in the phases that had any:" MIGRATION_ROW, "variant", "block",
        "phase", "to the GPU", "to host", "GPU faults", "CPU faults");
    bool counted = false;
    for (size_t i = 0; i < count; i++) {
        VALUE_EACH(phase, value_get(trials[i]->result.details, "migration")) {
            add_row(&table, trials[i], phase);
            counted = true;
        }
    }
    if (counted) {
        result_note(&trials[count - 1]->result, "%s", table);
    }
    free(table);
}
