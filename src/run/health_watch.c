#include "run/health_watch.h"

#include "check/busy.h"
#include "check/health.h"
#include "check/xids.h"
#include "core/clock.h"
#include "core/thread.h"
#include "sensors/locality.h"
#include "sensors/values.h"

#include <math.h>
#include <string.h>

static const double SAMPLE_SECONDS = 0.25;
// Where NVML is slow, readings during the work are spaced out so that they take a small share of
// the time. The last reading still sees every counter and event.
static const double SLOW_READ_SECONDS = 0.2;
static const double REST_FACTOR = 10;

static const uint64_t COUNTERS =
    SENSOR_BIT(SENSOR_ECC_CORRECTED) | SENSOR_BIT(SENSOR_ECC_UNCORRECTABLE) |
    SENSOR_BIT(SENSOR_ROWS_REMAPPED_CORRECTED) | SENSOR_BIT(SENSOR_ROWS_REMAPPED_UNCORRECTABLE) |
    SENSOR_BIT(SENSOR_REMAP_PENDING) | SENSOR_BIT(SENSOR_REMAP_FAILED);
static const uint64_t CHANGED_BY_WORK =
    COUNTERS | SENSOR_BIT(SENSOR_SLOWDOWNS) | SENSOR_BIT(SENSOR_TEMPERATURE);
static const uint64_t JUDGED_ON_REQUEST = SENSOR_BIT(SENSOR_INFOROM_CORRUPT); // it is slow
// No rule needs the rest, and the energy counter is slow to read.
static const uint64_t JUDGED =
    SENSORS_ALL & ~(JUDGED_ON_REQUEST | SENSOR_BIT(SENSOR_ENERGY) | SENSOR_BIT(SENSOR_POWER) |
                    SENSOR_BIT(SENSOR_SM_CLOCK) | SENSOR_BIT(SENSOR_MEMORY_CLOCK));

void health_watch_init(struct health_watch *watch, const struct device *device, bool has_twin) {
    *watch = (struct health_watch){.device = device,
                                   .has_twin = has_twin,
                                   .verdict = record_new(&verdict_type),
                                   .lock = PTHREAD_MUTEX_INITIALIZER};
    watch->verdict->not_tested = value_list();
}

void health_watch_free(struct health_watch *watch) {
    record_free(&verdict_type, watch->verdict);
}

// A reading that failed leaves the one before it, so that growth across the gap still shows.
static void keep_known(struct reading *kept, const struct reading *readings, bool first) {
    for (int sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        if (first || !readings[sensor].why_unknown) {
            kept[sensor] = readings[sensor];
        }
    }
}

static void note_raised(struct health_watch *watch, const struct result *result) {
    for (int code = 0; code < FINDING_COUNT; code++) {
        watch->raised[code] |= findings_have(&result->findings, code);
    }
}

// A state that has been reported once is not reported again in other words.
static void report_new_findings(struct health_watch *watch, struct result *scratch,
                                struct result *result) {
    for (int code = 0; code < FINDING_COUNT; code++) {
        LIST_EACH(finding, scratch->findings) {
            if (watch->raised[code] || !text_equal(finding->code, finding_rows[code].code)) {
                continue;
            }
            if (result) {
                result_finding(result, code, "%s", finding->text);
            } else {
                findings_add_copy(&watch->verdict->findings, finding);
            }
        }
    }
    note_raised(watch, scratch);
    result_free(scratch);
}

static struct result scratch_result(void) {
    struct result scratch;
    result_init(&scratch, "", NULL, NULL, NULL);
    return scratch;
}

static void note_sharing(struct health_watch *watch) {
    if (watch->has_twin) {
        return;
    }
    struct gpu_processes others;
    sensors_other_processes(watch->device, watch->has_context, &others);
    struct process_text who =
        who_shares_it(watch->device, watch->before_context, &others, &watch->idle);
    pthread_mutex_lock(&watch->lock);
    watch->shared_with = who.text[0] ? who : watch->shared_with;
    pthread_mutex_unlock(&watch->lock);
}

static struct process_text shared_with(struct health_watch *watch) {
    pthread_mutex_lock(&watch->lock);
    struct process_text who = watch->shared_with;
    pthread_mutex_unlock(&watch->lock);
    return who;
}

static void judge_new_events(struct health_watch *watch, struct result *result) {
    const struct sensor_events before = watch->events;
    sensors_events(watch->device, &watch->events);
    bool others_to_blame =
        watch->ran_user_code || !watch->has_context || shared_with(watch).text[0];
    judge_new_xids(&before, &watch->events, others_to_blame, result);
    judge_events(&before, &watch->events, result);
}

static void list_unread(struct health_watch *watch, const struct reading *readings) {
    struct value *not_tested = watch->verdict->not_tested;
    const char *why_absent = sensors_why_absent(watch->device);
    if (why_absent) {
        value_append_once(not_tested, value_format("the sensors cannot be read: %s", why_absent));
        return;
    }
    list_unread_sensors(watch->device, readings, not_tested);
    if (watch->events.why_no_xids) {
        value_append_once(not_tested, value_format("new Xids: %s", watch->events.why_no_xids));
    }
}

// The Xids that arrive during the work come as events, but those do not say which were fatal.
static void judge_kernel_log(struct health_watch *watch, const struct reading *readings, bool first,
                             struct result *result) {
    struct kernel_log log;
    kernel_log_read(watch->device->pci_address, watch->events.mig_instance, &log);
    judge_logged_link_errors(&log, readings[SENSOR_RECOVERY_ACTION], result);
    if (!first) {
        return;
    }
    judge_logged_xids(&log, readings[SENSOR_RECOVERY_ACTION], result);
    watch->clues = (struct fabric_clues){node_has_nvswitch(), watch->events.alone_in_vm,
                                         log.driver_age_seconds};
    if (log.why_unknown) {
        value_append_once(watch->verdict->not_tested,
                          value_format("earlier Xids: %s", log.why_unknown));
    }
}

void health_watch_read_all(struct health_watch *watch, struct result *result) {
    const bool first = watch->full_read_at == 0;
    const double began = clock_seconds();
    struct result scratch = scratch_result();
    struct reading now[SENSOR_COUNT];
    sensors_read(watch->device, result ? JUDGED | JUDGED_ON_REQUEST : JUDGED, now);
    if (!first) {
        judge_card_changes(watch->last_full, now, clock_seconds() - watch->full_read_at, &scratch);
    }
    judge_card_state(now, &scratch);
    // Events are judged only once, so another Xid of a kind already seen is news.
    struct result events = scratch_result();
    judge_new_events(watch, result ? result : &events);
    LIST_EACH(finding, events.findings) {
        findings_add_copy(&watch->verdict->findings, finding);
    }
    result_free(&events);
    judge_kernel_log(watch, now, first, &scratch);
    judge_nvlinks(watch->device, watch->clues, now, &scratch);
    if (first) {
        keep_known(watch->last_counters, now, true);
    }
    report_new_findings(watch, &scratch, result);
    list_unread(watch, now);
    keep_known(watch->last_full, now, first);
    watch->full_read_at = clock_seconds();
    watch->full_due_at = watch->full_read_at + REST_FACTOR * (watch->full_read_at - began);
}

void health_watch_read_all_if_due(struct health_watch *watch) {
    if (clock_seconds() >= watch->full_due_at) {
        health_watch_read_all(watch, NULL);
    }
}

void health_watch_prepare(struct health_watch *watch) {
    if (watch->full_read_at == 0) {
        health_watch_read_all(watch, NULL);
    }
    sensors_read(watch->device, SENSOR_BIT(SENSOR_UTILIZATION) | SENSOR_BIT(SENSOR_MEMORY_USED),
                 watch->before_context);
    sensors_other_processes(watch->device, 0, &watch->idle);
    if (who_keeps_it_busy(watch->device, watch->before_context, &watch->idle).text[0]) {
        watch->idle.count = 0;
    }
    note_sharing(watch);
}

// It runs until the process ends. Reading the slowdowns counts them in the events.
static void *keep_sampling(void *context) {
    struct health_watch *watch = context;
    for (double took = 0;;) {
        clock_sleep(fmax(SAMPLE_SECONDS, REST_FACTOR * took));
        const double began = clock_seconds();
        sensor_read(watch->device, SENSOR_SLOWDOWNS);
        note_sharing(watch);
        took = clock_seconds() - began;
    }
    return NULL;
}

void health_watch_start_sampling(struct health_watch *watch) {
    pthread_t thread;
    watch->has_context = true;
    if (thread_start(&thread, keep_sampling, watch)) {
        pthread_detach(thread);
    }
}

struct process_text health_watch_shared_with(struct health_watch *watch) {
    note_sharing(watch);
    return shared_with(watch);
}

void health_watch_next_work(struct health_watch *watch) {
    pthread_mutex_lock(&watch->lock);
    watch->shared_with.text[0] = '\0';
    pthread_mutex_unlock(&watch->lock);
}

static struct value *counters_value(struct result *result, const struct reading *readings) {
    struct value *record = value_record();
    for (int sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        if (COUNTERS & SENSOR_BIT(sensor)) {
            value_set(record, sensor_name(sensor), reading_value(result, sensor, readings[sensor]));
        }
    }
    return record;
}

// A result that is judged again keeps its `before`, and gathers the events.
static void record_counters(const struct health_watch *watch, const struct sensor_events *before,
                            const struct reading *now, struct result *result) {
    struct value *health = value_get(result->details, "health");
    if (!health) {
        health = value_set(result->details, "health", value_record());
        value_set(health, "before", counters_value(result, watch->last_counters));
    }
    value_set(health, "after", counters_value(result, now));
    add_event_values(result, health, before, &watch->events, now[SENSOR_SLOWDOWNS]);
}

static void name_sharer(struct health_watch *watch, struct result *result) {
    const struct process_text who = shared_with(watch);
    if (who.text[0]) {
        text_assign(&result->shared_with, who.text);
    }
}

void health_watch_read_counters(struct health_watch *watch, struct result *result,
                                bool keeps_counters) {
    if (!watch->has_context) {
        return;
    }
    const double began = clock_seconds();
    const struct sensor_events before = watch->events;
    struct reading now[SENSOR_COUNT];
    sensors_read(watch->device, CHANGED_BY_WORK, now);
    note_sharing(watch);
    judge_card_changes(watch->last_counters, now, 0, result);
    judge_new_events(watch, result);
    note_raised(watch, result);
    if (keeps_counters) {
        record_counters(watch, &before, now, result);
    }
    keep_known(watch->last_counters, now, false);

    // The card's limits are those of the last full reading.
    struct result scratch = scratch_result();
    memcpy(now, watch->last_full, sizeof now);
    now[SENSOR_TEMPERATURE] = watch->last_counters[SENSOR_TEMPERATURE];
    judge_card_state(now, &scratch);
    report_new_findings(watch, &scratch, result);
    name_sharer(watch, result);
    const double took = clock_seconds() - began;
    watch->counters_due_at = took > SLOW_READ_SECONDS ? clock_seconds() + REST_FACTOR * took : 0;
}

void health_watch_read_counters_if_due(struct health_watch *watch, struct result *result,
                                       bool keeps_counters) {
    if (clock_seconds() >= watch->counters_due_at) {
        health_watch_read_counters(watch, result, keeps_counters);
        return;
    }
    note_sharing(watch);
    name_sharer(watch, result);
    if (keeps_counters && !value_get(result->details, "health")) {
        struct reading unread[SENSOR_COUNT];
        for (int sensor = 0; sensor < SENSOR_COUNT; sensor++) {
            unread[sensor] = (struct reading){NAN, "NVML is slow, so it was read later"};
        }
        record_counters(watch, &watch->events, unread, result);
    }
}
