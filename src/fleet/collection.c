#include "fleet/collection.h"

#include "check/verdicts.h"
#include "core/allocate.h"

#include <stdlib.h>
#include <string.h>

struct collected_gpu {
    struct verdict *verdict;
    struct device *device;
    time_t described; // when the run started that `device` is from
    bool judged;      // some run gave it a verdict
    struct map spans; // of the runs that gave each finding, by its code
};

struct time_span {
    time_t first, last;
};

struct collection collection_start(int argc, char *const *command) {
    struct report *report = report_new(argc, command);
    report->runs = 0;
    report->verdicts.listed = true;
    return (struct collection){.report = report};
}

// The report's `host` is the one that all runs share, and `started` is the earliest.
static void note_origin(struct report *report, const struct report *run) {
    bool first = report->runs++ == 0;
    if (first || !text_equal(run->host, report->host)) {
        text_assign(&report->host, first ? run->host : NULL);
    }
    if (run->started && (!report->started || strcmp(run->started, report->started) < 0)) {
        text_assign(&report->started, run->started);
    }
}

static struct collected_gpu *gpu_for(struct collection *collection, struct origin origin) {
    const char *place = origin.host || origin.device ? origin.host : origin.file;
    struct collected_gpu *gpu =
        map_item(&collection->gpus, gpu_key(place, origin.device).text, sizeof *gpu);
    if (!gpu->verdict) {
        gpu->verdict = LIST_APPEND(collection->report->verdicts, record_new(&verdict_type));
        record_state_field(&verdict_type, gpu->verdict, offsetof(struct verdict, host));
        text_assign(&gpu->verdict->device, origin.device);
        text_assign(&gpu->verdict->host, origin.host);
        gpu->verdict->not_tested = value_list();
    }
    return gpu;
}

struct verdict *collection_verdict(struct collection *collection, const char *host,
                                   const char *uuid) {
    return gpu_for(collection, (struct origin){uuid, host, NULL})->verdict;
}

struct verdict *run_verdict(const struct saved_run *run, const struct device *device) {
    const char *host = index_host(&run->index, (struct origin){.host = device->host});
    return run->collection ? collection_verdict(run->collection, host, device->uuid) : NULL;
}

time_t result_time(const struct saved_run *run, const struct result *result) {
    return result->started ? run_time(result->started) : run->started;
}

// A year of daily runs may repeat a finding with other figures each time, so a code that is there
// already is taken again only from the run that decides the verdict.
static void merge_findings(struct verdict *kept, const struct verdict *offered, bool decides) {
    struct finding_list fresh = {0};
    LIST_EACH(finding, offered->findings) {
        const struct finding *known = findings_find(&kept->findings, finding->code);
        if (decides || !known || (known->allowed && !finding->allowed)) {
            findings_add_copy(&fresh, finding);
        }
    }
    findings_add_all(&kept->findings, &fresh);
    list_clear(&finding_type, &fresh);
}

static void merge_verdict(struct collected_gpu *gpu, const struct verdict *offered,
                          const char *path) {
    struct verdict *kept = gpu->verdict;
    bool decides = !gpu->judged || offered->status > kept->status;
    merge_findings(kept, offered, decides);
    for (size_t subject = 0; subject < SUBJECT_COUNT; subject++) {
        if (offered->evidence[subject] > kept->evidence[subject]) {
            kept->evidence[subject] = offered->evidence[subject];
        }
    }
    if (decides) {
        gpu->judged = true;
        STATUS_SET(kept, offered->status, offered->reason);
        text_assign(&kept->file, path);
        text_assign(&kept->reproduce, offered->reproduce);
        value_clear(kept->not_tested);
        VALUE_EACH(item, offered->not_tested) {
            value_append(kept->not_tested, value_copy(item));
        }
    }
}

static void note_days(struct collected_gpu *gpu, const struct verdict *offered, time_t started) {
    LIST_EACH(finding, offered->findings) {
        struct time_span *span = map_item(&gpu->spans, finding->code, sizeof *span);
        span->first = span->first && span->first < started ? span->first : started;
        keep_later(&span->last, started);
    }
}

void collection_add(const struct saved_run *run) {
    struct collection *collection = run->collection;
    note_origin(collection->report, run->index.report);
    collection->spans_days |=
        collection->latest && collection->latest / DAY_SECONDS != run->started / DAY_SECONDS;
    keep_later(&collection->latest, run->started);
    LIST_EACH(verdict, run->index.verdicts) {
        const struct device *device = index_device(&run->index, ORIGIN_OF(verdict));
        const char *host = index_host(&run->index, ORIGIN_OF(verdict));
        struct collected_gpu *gpu =
            gpu_for(collection, (struct origin){device ? device->uuid : NULL, host, run->path});
        if (device && run->started > gpu->described) {
            record_free(&device_type, gpu->device);
            gpu->device = record_copy(&device_type, device);
            text_assign(&gpu->device->host, host);
            gpu->described = run->started;
        }
        merge_verdict(gpu, verdict, run->path);
        if (!verdict->file) { // a report of several runs has the date of its earliest
            note_days(gpu, verdict, run->started);
        }
    }
}

bool collection_node_has(const struct collection *collection, const char *host,
                         enum finding_code code) {
    const struct collected_gpu *node = map_find(&collection->gpus, gpu_key(host, NULL).text);
    return node && findings_have(&node->verdict->findings, code);
}

static void date_finding(struct verdict *verdict, struct finding *finding, struct time_span span) {
    const bool is_reason = text_equal(finding->text, verdict->reason);
    if (span.first / DAY_SECONDS == span.last / DAY_SECONDS) {
        text_append(&finding->text, " (on %s)", day_of(span.first).text);
    } else {
        text_append(&finding->text, " (first on %s, and last on %s)", day_of(span.first).text,
                    day_of(span.last).text);
    }
    if (is_reason) {
        text_assign(&verdict->reason, finding->text);
    }
}

void collection_date_findings(struct collection *collection) {
    MAP_EACH(const struct collected_gpu, gpu, collection->gpus) {
        LIST_EACH(finding, gpu->verdict->findings) {
            const struct time_span *span = map_find(&gpu->spans, finding->code);
            if (span && collection->spans_days) {
                date_finding(gpu->verdict, finding, *span);
            }
        }
    }
}

// findings_add may refuse one when the list is long, and these must never be lost.
struct finding *verdict_add_finding(struct verdict *verdict, enum finding_code code,
                                    const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = must_format_list(format, arguments);
    va_end(arguments);
    struct finding *finding = findings_add(&(struct finding_list){0}, code, "%s", text);
    free(text);
    return LIST_APPEND(verdict->findings, finding);
}

struct report *collection_finish(struct collection *collection, const struct policy *policy) {
    MAP_EACH(struct collected_gpu, gpu, collection->gpus) {
        if (gpu->device) {
            LIST_APPEND(collection->report->devices, gpu->device);
        }
        map_free(&gpu->spans, free);
    }
    map_free(&collection->gpus, free);
    report_conclude_merged(collection->report, policy);
    return collection->report;
}
