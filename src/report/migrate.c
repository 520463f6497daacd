#include "report/migrate.h"

#include "check/levels.h"
#include "check/verdicts.h"
#include "core/allocate.h"
#include "core/gpu_key.h"
#include "core/map.h"
#include "gpubench/workload.h"
#include "report/wording.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// One GPU of the report. A report that merges a fleet's runs has thousands.
struct migrated_gpu {
    struct device *device;
    struct verdict *verdict;
    bool lacks_findings, lacks_power_limit;
    enum status worst_result;
};

static struct migrated_gpu *gpu_in(struct map *gpus, const char *host, const char *uuid) {
    return map_item(gpus, gpu_key(host, uuid).text, sizeof(struct migrated_gpu));
}

// Only `check` gave verdicts.
static struct verdict *add_verdict(struct report *report, const struct device *device) {
    struct verdict *verdict = LIST_APPEND(report->verdicts, record_new(&verdict_type));
    text_assign(&verdict->device, device->uuid);
    text_assign(&verdict->host, device->host);
    return verdict;
}

// A slow card failed just as one with wrong data did, and must not be sent for replacement.
static void add_findings(struct migrated_gpu *gpu, struct result *result) {
    if (result->status == STATUS_FAIL && !result->findings.first && !value_first(result->faults)) {
        text_assign(&result->reason, result->reason ? result->reason : status_name(STATUS_FAIL));
        findings_add_trouble(&result->findings, STATUS_FAIL, result->reason);
    }
    findings_add_result(&gpu->verdict->findings, result);
    gpu->worst_result = result->status > gpu->worst_result ? result->status : gpu->worst_result;
}

static void complete_findings(const struct migrated_gpu *gpu) {
    struct verdict *verdict = gpu->verdict;
    if (verdict->status > gpu->worst_result) {
        findings_add_trouble(&verdict->findings, verdict->status, verdict->reason);
    } else if (gpu->worst_result == STATUS_PASS) {
        verdict->status = STATUS_PASS;
    }
    verdict_apply_findings(verdict, NULL);
}

// The first release had no findings, and saved the power limit only among its readings.
static void migrate_first_release(struct report *report) {
    struct map gpus = {0};
    LIST_EACH(verdict, report->verdicts) {
        gpu_in(&gpus, verdict->host, verdict->device)->verdict = verdict;
    }
    LIST_EACH(device, report->devices) {
        struct migrated_gpu *gpu = gpu_in(&gpus, device->host, device->uuid);
        gpu->device = device;
        gpu->verdict = gpu->verdict ? gpu->verdict : add_verdict(report, device);
        gpu->lacks_findings = !gpu->verdict->findings.listed;
        gpu->lacks_power_limit = isnan(device->power_limit_watts);
    }
    LIST_EACH(result, report->results) {
        struct migrated_gpu *gpu = gpu_in(&gpus, result->host, result->device);
        if (gpu->lacks_findings) {
            add_findings(gpu, result);
        }
        if (gpu->lacks_power_limit) {
            double *watts = &gpu->device->power_limit_watts;
            *watts = fmin(*watts, value_get_number(result->metrics, "power_limit_watts"));
        }
    }
    MAP_EACH(const struct migrated_gpu, gpu, gpus) {
        if (gpu->lacks_findings) {
            complete_findings(gpu);
        }
    }
    map_free(&gpus, free);
}

static bool has_evidence(const struct verdict *verdict) {
    static const enum evidence NONE[SUBJECT_COUNT] = {EVIDENCE_NOT_ASKED};
    return memcmp(verdict->evidence, NONE, sizeof NONE) != 0;
}

// A pass showed what its workload shows, but for speed, which was not always judged.
static void add_evidence(struct report *report) {
    struct map lacking = {0};
    LIST_EACH(verdict, report->verdicts) {
        if (verdict->device && !has_evidence(verdict)) {
            *map_place(&lacking, gpu_key(verdict->host, verdict->device).text) = verdict;
        }
    }
    LIST_EACH(result, report->results) {
        struct verdict *verdict = map_find(&lacking, gpu_key(result->host, result->device).text);
        const unsigned shown = verdict && result->status == STATUS_PASS ? result_shows(result) : 0;
        for (size_t subject = 0; subject < SUBJECT_COUNT; subject++) {
            if (shown & SUBJECT_BIT(subject) & ~SHOWS(SPEED)) {
                verdict->evidence[subject] = EVIDENCE_SHOWN;
            }
        }
    }
    map_free(&lacking, NULL);
}

// It was saved only as a word of the command, alone or after an equals sign.
static void add_level(struct report *report) {
    text_assign(&report->level, level_names[0]);
    VALUE_EACH(word, report->command) {
        const char *equals = strchr(word->text, '=');
        for (const char *const *level = level_names; *level; level++) {
            if (text_equal(equals ? equals + 1 : word->text, *level)) {
                text_assign(&report->level, *level);
            }
        }
    }
}

// Each step leaves alone a report that has what it adds.
void report_migrate(struct report *report) {
    migrate_first_release(report);
    add_evidence(report);
    if (!report->level && text_equal(command_name(report), "check")) {
        add_level(report);
    }
}
