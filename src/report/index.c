#include "report/index.h"

#include "check/verdicts.h"
#include "core/allocate.h"
#include "report/findings.h"
#include "report/layout.h"
#include "report/wording.h"

#include <stdlib.h>
#include <string.h>

struct indexed_gpu {
    const struct device *device; // NULL for the run itself, or a node that found no GPU
    const struct result *worst_result;
    struct finding_list shown; // the findings that its results show
    bool is_recorded;          // its verdict came with findings
    struct verdict *verdict;
};

// A fleet needs millions of these, for which snprintf is too slow.
struct gpu_key gpu_key(const char *host, const char *uuid) {
    enum { LONGEST_HOST = 255 };
    struct gpu_key key;
    char *end = host ? mempcpy(key.text, host, strnlen(host, LONGEST_HOST)) : key.text;
    *end++ = '\n';
    end = uuid ? mempcpy(end, uuid, strnlen(uuid, sizeof key.text - LONGEST_HOST - 2)) : end;
    *end = '\0';
    return key;
}

static struct indexed_gpu *gpu_of(const struct report_index *index, struct origin origin) {
    return map_find(&index->gpus, gpu_key(origin.host, origin.device).text);
}

// Trouble that names no known GPU is that of its host, or of the run.
static struct indexed_gpu *subject_of(struct report_index *index, struct origin origin) {
    struct indexed_gpu *gpu = gpu_of(index, origin);
    return gpu ? gpu
               : map_item(&index->gpus, gpu_key(origin.host ? origin.host : origin.file, NULL).text,
                          sizeof *gpu);
}

static enum status worst_status(const struct indexed_gpu *gpu) {
    return gpu->worst_result ? gpu->worst_result->status : STATUS_SKIP;
}

static bool is_unexplained(enum status status, enum status explanation) {
    return status_is_trouble(status) && status > explanation;
}

static struct verdict *verdict_of(struct report_index *index, struct indexed_gpu *gpu) {
    if (!gpu->verdict) {
        gpu->verdict = LIST_APPEND(index->verdicts, record_new(&verdict_type));
        if (gpu->device) {
            text_assign(&gpu->verdict->device, gpu->device->uuid);
            text_assign(&gpu->verdict->host, gpu->device->host);
        }
    }
    return gpu->verdict;
}

static void add_verdict(struct report_index *index, const struct verdict *verdict) {
    struct indexed_gpu *gpu = subject_of(index, ORIGIN_OF(verdict));
    if (!gpu->verdict) {
        gpu->verdict = LIST_APPEND(index->verdicts, record_copy(&verdict_type, verdict));
        gpu->is_recorded = verdict->findings.listed;
        return;
    }
    findings_add_all(&gpu->verdict->findings, &verdict->findings);
    if (verdict->status > gpu->verdict->status) {
        STATUS_SET(gpu->verdict, verdict->status, verdict->reason);
    }
}

// No verdict is better than its worst result, and all trouble has a finding.
static void complete_verdict(struct indexed_gpu *gpu) {
    struct verdict *verdict = gpu->verdict;
    const struct result *worst = gpu->worst_result;
    bool understates = is_unexplained(worst_status(gpu), verdict->status);
    if (!gpu->is_recorded || understates) {
        findings_add_all(&verdict->findings, &gpu->shown);
    }
    if (understates) {
        char *reason = gpu->device ? WORK_LABEL(worst) : must_copy_text("");
        text_append(&reason, "%s%s", gpu->device ? ": " : "",
                    worst->reason ? worst->reason : status_name(worst->status));
        STATUS_SET(verdict, worst->status, reason);
        free(reason);
    } else if (verdict->status == STATUS_SKIP) {
        verdict->status = worst_status(gpu);
    }
    if (!verdict->findings.first ||
        (!gpu->is_recorded && is_unexplained(verdict->status, worst_status(gpu)))) {
        findings_add_trouble(&verdict->findings, verdict->status, verdict->reason);
    }
    verdict_apply_findings(verdict, NULL);
}

// A row for what the verdict says and no result shows, if there is any such thing.
static void add_unexplained(struct report_index *index, const struct indexed_gpu *gpu) {
    const struct verdict *verdict = gpu->verdict;
    struct result row;
    record_init(&result_type, &row);
    row.status = STATUS_PASS;
    if (is_unexplained(verdict->status, worst_status(gpu))) {
        STATUS_SET(&row, verdict->status, verdict->reason);
    }
    LIST_EACH(finding, verdict->findings) {
        bool is_reason = row.reason && text_equal(row.reason, finding->text);
        if (is_reason || !findings_find(&gpu->shown, finding->code)) {
            findings_add_copy(&row.findings, finding);
            STATUS_RAISE(&row, finding_status(finding, NULL), "%s", finding->text);
        }
    }
    if (row.findings.first || row.status != STATUS_PASS) {
        text_assign(&row.device, verdict->device);
        text_assign(&row.host, verdict->host);
        text_assign(&row.file, verdict->file);
        *(struct result *)LIST_APPEND(index->unexplained, must_allocate(1, sizeof row)) = row;
    }
}

// The run's own findings, and any status of its own that nothing else explains.
static void add_run_verdict(struct report_index *index, enum status explained) {
    const struct report *report = index->report;
    LIST_EACH(finding, report->findings) {
        struct indexed_gpu *run = subject_of(index, (struct origin){0});
        struct verdict *verdict = verdict_of(index, run);
        findings_add_copy(&verdict->findings, finding);
        verdict->status = verdict->status == STATUS_SKIP ? STATUS_PASS : verdict->status;
        // With no GPU to run on, every result repeats this finding, and once is enough.
        if (run->worst_result && text_equal(run->worst_result->reason, finding->text)) {
            STATUS_RAISE(verdict, run->worst_result->status, "%s", finding->text);
            run->is_recorded = true;
        }
    }
    if (is_unexplained(report->status, explained)) {
        struct indexed_gpu *run = subject_of(index, (struct origin){0});
        struct verdict *verdict = verdict_of(index, run);
        STATUS_SET(verdict, report->status, report->reason);
        LIST_EACH(finding, report->findings) {
            run->is_recorded |= text_equal(finding->text, report->reason);
        }
    }
}

static const struct group **numbered_groups(const struct report *report) {
    const struct group **groups =
        (const struct group **)must_allocate(report->groups.count + 1, sizeof(void *));
    size_t count = 0;
    LIST_EACH(group, report->groups) {
        groups[count++] = group;
    }
    return groups;
}

struct report_index index_open(const struct report *report) {
    struct report_index index = {.report = report};
    LIST_EACH(device, report->devices) {
        struct indexed_gpu *gpu =
            map_item(&index.gpus, gpu_key(device->host, device->uuid).text, sizeof *gpu);
        gpu->device = device;
    }
    enum status worst = STATUS_SKIP;
    LIST_EACH(verdict, report->verdicts) {
        add_verdict(&index, verdict);
        worst = verdict->status > worst ? verdict->status : worst;
    }
    LIST_EACH(result, report->results) {
        struct indexed_gpu *gpu = subject_of(&index, ORIGIN_OF(result));
        if (result->status > worst_status(gpu)) {
            gpu->worst_result = result;
        }
        findings_of_result(&gpu->shown, result, gpu->verdict);
        worst = result->status > worst ? result->status : worst;
    }
    add_run_verdict(&index, worst);
    index.groups = numbered_groups(report);
    for (size_t i = 0; i < index.gpus.count; i++) {
        struct indexed_gpu *gpu = index.gpus.entries[i].item;
        if (gpu->device || gpu->verdict || status_is_trouble(worst_status(gpu))) {
            verdict_of(&index, gpu);
            complete_verdict(gpu);
            add_unexplained(&index, gpu);
        }
    }
    return index;
}

static void free_gpu(void *item) {
    struct indexed_gpu *gpu = item;
    list_clear(&finding_type, &gpu->shown);
    free(gpu);
}

void index_close(struct report_index *index) {
    map_free(&index->gpus, free_gpu);
    free((void *)index->groups);
    list_clear(&verdict_type, &index->verdicts);
    list_clear(&result_type, &index->unexplained);
}

const struct verdict *index_verdict(const struct report_index *index, struct origin origin) {
    const struct indexed_gpu *gpu = gpu_of(index, origin);
    return gpu ? gpu->verdict : NULL;
}

const struct device *index_device(const struct report_index *index, struct origin origin) {
    const struct indexed_gpu *gpu = gpu_of(index, origin);
    return gpu ? gpu->device : NULL;
}

const char *index_device_name(const struct report_index *index, struct origin origin) {
    const struct device *device = index_device(index, origin);
    return device && device->name[0] ? device->name : NULL;
}

const struct group *index_group(const struct report_index *index, const struct result *result) {
    return (size_t)result->group < index->report->groups.count ? index->groups[result->group]
                                                               : NULL;
}

const char *index_host(const struct report_index *index, struct origin origin) {
    return origin.host ? origin.host : index->report->host;
}

const char *index_started(const struct report_index *index, const struct result *result) {
    const char *started = result && result->started ? result->started : index->report->started;
    return started ? started : "";
}

char *index_gpu_label(const struct report_index *index, struct origin origin) {
    const struct device *device = index_device(index, origin);
    const char *place = origin.host ? origin.host : origin.file;
    return device ? device_label(device) : must_copy_text(place ? place : "run");
}
