#include "fleet/collection.h"

#include "check/verdicts.h"
#include "core/allocate.h"

#include <stdlib.h>
#include <string.h>

struct collected_gpu {
    struct verdict *verdict;
    struct device *device;
    char described[24]; // when the run started that `device` is from
    bool judged;        // some run gave it a verdict
    // The latest day on which a run gave each finding: by its code, and by its code and text.
    struct map days;
};

enum { DAY_LENGTH = sizeof "2026-01-31" - 1 };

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

static void keep_latest_device(struct collected_gpu *gpu, const struct device *device,
                               const struct report_index *run) {
    const char *started = index_started(run, NULL);
    if (!gpu->device || strcmp(started, gpu->described) > 0) {
        record_free(&device_type, gpu->device);
        gpu->device = record_copy(&device_type, device);
        text_assign(&gpu->device->host, gpu->verdict->host);
        (void)snprintf(gpu->described, sizeof gpu->described, "%s", started);
    }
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

static char *finding_key(const struct finding *finding) {
    return must_format("%s\n%s", finding->code, finding->text);
}

static void keep_later_day(struct map *days, const char *key, const char *started) {
    char *day = map_item(days, key, DAY_LENGTH + 1);
    if (strncmp(started, day, DAY_LENGTH) > 0) {
        (void)snprintf(day, DAY_LENGTH + 1, "%.*s", DAY_LENGTH, started);
    }
}

static void note_days(struct collected_gpu *gpu, const struct verdict *offered,
                      const char *started) {
    LIST_EACH(finding, offered->findings) {
        keep_later_day(&gpu->days, finding->code, started);
        char *key = finding_key(finding);
        keep_later_day(&gpu->days, key, started);
        free(key);
    }
}

void collection_add(struct collection *collection, const struct report_index *run,
                    const char *path) {
    note_origin(collection->report, run->report);
    const char *started = index_started(run, NULL);
    if (strcmp(started, collection->latest) > 0) {
        (void)snprintf(collection->latest, sizeof collection->latest, "%s", started);
    }
    LIST_EACH(verdict, run->verdicts) {
        const struct device *device = index_device(run, ORIGIN_OF(verdict));
        struct collected_gpu *gpu =
            gpu_for(collection, (struct origin){device ? device->uuid : NULL,
                                                index_host(run, ORIGIN_OF(verdict)), path});
        if (device) {
            keep_latest_device(gpu, device, run);
        }
        merge_verdict(gpu, verdict, path);
        if (!verdict->file) { // a report of several runs has the date of its earliest
            note_days(gpu, verdict, started);
        }
    }
}

const struct verdict *collection_node(const struct collection *collection, const char *host) {
    const struct collected_gpu *node = map_find(&collection->gpus, gpu_key(host, NULL).text);
    return node ? node->verdict : NULL;
}

bool collection_spans_days(const struct collection *collection) {
    const char *earliest = collection->report->started;
    return earliest && strncmp(earliest, collection->latest, DAY_LENGTH) != 0;
}

static void date_finding(const struct collected_gpu *gpu, struct finding *finding) {
    char *key = finding_key(finding);
    const char *day = map_find(&gpu->days, key);
    const char *last_day = map_find(&gpu->days, finding->code);
    free(key);
    if (!day || !*day) {
        return;
    }
    const bool is_reason = text_equal(finding->text, gpu->verdict->reason);
    const bool came_again = strcmp(day, last_day) != 0;
    text_append(&finding->text, " (on %s%s%s)", day, came_again ? ", and last on " : "",
                came_again ? last_day : "");
    if (is_reason) {
        text_assign(&gpu->verdict->reason, finding->text);
    }
}

void collection_date_findings(struct collection *collection) {
    for (size_t i = 0; i < collection->gpus.count; i++) {
        const struct collected_gpu *gpu = collection->gpus.entries[i].item;
        LIST_EACH(finding, gpu->verdict->findings) {
            date_finding(gpu, finding);
        }
    }
}

static void free_gpu(void *item) {
    map_free(&((struct collected_gpu *)item)->days, free);
    free(item);
}

const struct device *collection_device(const struct collection *collection,
                                       const struct verdict *verdict) {
    const struct collected_gpu *gpu =
        map_find(&collection->gpus, gpu_key(verdict->host, verdict->device).text);
    return gpu ? gpu->device : NULL;
}

// findings_add may refuse one when the list is long, and these must never be lost.
struct finding *verdict_add_finding(struct verdict *verdict, enum finding_code code, char *text) {
    struct finding_list alone = {0};
    struct finding *finding = findings_add(&alone, code, "%s", text);
    free(text);
    return LIST_APPEND(verdict->findings, finding);
}

struct report *collection_finish(struct collection *collection, const struct saved_reader *reader,
                                 const struct policy *policy) {
    struct report *report = collection->report;
    for (size_t i = 0; i < collection->gpus.count; i++) {
        const struct collected_gpu *gpu = collection->gpus.entries[i].item;
        if (gpu->device) {
            LIST_APPEND(report->devices, gpu->device);
        }
    }
    report_conclude_merged(report, policy);
    report->simulated = reader->simulated;
    report->injected = reader->injected;
    map_free(&collection->gpus, free_gpu);
    return report;
}
