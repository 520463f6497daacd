#include "report/index.h"

#include "check/verdicts.h"
#include "core/allocate.h"
#include "report/findings.h"
#include "report/layout.h"

#include <stdlib.h>

// A GPU, or with no `device` the run itself or a node that found no GPU.
struct indexed_gpu {
    const struct device *device;
    const struct verdict *verdict;
    enum status worst_result;
    struct finding_list in_results;
};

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

static void add_verdict(struct report_index *index, struct verdict *verdict) {
    struct indexed_gpu *gpu = subject_of(index, ORIGIN_OF(verdict));
    LIST_APPEND(index->verdicts, verdict);
    if (!gpu->verdict || verdict->status > gpu->verdict->status) {
        gpu->verdict = verdict;
    }
}

// A row for what the verdict says and no result shows, if there is any such thing.
static void add_unexplained(struct report_index *index, const struct verdict *verdict) {
    const struct indexed_gpu *gpu = subject_of(index, ORIGIN_OF(verdict));
    struct result row;
    record_init(&result_type, &row);
    row.status = STATUS_PASS;
    if (status_is_trouble(verdict->status) && verdict->status > gpu->worst_result) {
        STATUS_SET(&row, verdict->status, verdict->reason);
    }
    LIST_EACH(finding, verdict->findings) {
        bool is_reason = row.reason && text_equal(row.reason, finding->text);
        if (is_reason || !findings_find(&gpu->in_results, finding->code)) {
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
    LIST_EACH(verdict, report->verdicts) {
        add_verdict(&index, record_copy(&verdict_type, verdict));
    }
    struct verdict *own = verdict_of_run(report);
    if (own) {
        add_verdict(&index, own);
    }
    LIST_EACH(result, report->results) {
        struct indexed_gpu *gpu = subject_of(&index, ORIGIN_OF(result));
        gpu->worst_result = result->status > gpu->worst_result ? result->status : gpu->worst_result;
        findings_of_result(&gpu->in_results, result, gpu->verdict);
    }
    LIST_EACH(verdict, index.verdicts) {
        add_unexplained(&index, verdict);
    }
    index.groups = numbered_groups(report);
    return index;
}

static void free_gpu(void *item) {
    struct indexed_gpu *gpu = item;
    list_clear(&finding_type, &gpu->in_results);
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
