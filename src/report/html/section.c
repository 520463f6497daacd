#include "report/html/section.h"

#include "core/allocate.h"
#include "report/layout.h"
#include "report/work_list.h"

#include <stdlib.h>
#include <string.h>

double size_of_result(const struct result *result) {
    return value_get_number(result ? result->params : NULL, PARAM_SIZE);
}

static void append_work(char **label, const struct section *section, const struct result *result,
                        bool whole_sweep) {
    if (!section->work || !**label) {
        const char *variant = result->variant;
        text_append(label, "%s%s", **label ? " " : "", variant ? variant : section->workload);
    }
    VALUE_EACH(param, result->params) {
        if (param->kind == VALUE_NULL || !map_find(&section->varying, param->name) ||
            (whole_sweep && strcmp(param->name, PARAM_SIZE) == 0)) {
            continue;
        }
        char *text = param_to_text(result, param);
        bool named = strcmp(param->name, PARAM_PRECISION) != 0;
        text_append(label, " %s%s%s", named ? param->name : "", named ? "=" : "", text);
        free(text);
    }
}

static char *label_of(const struct section *section, const struct result *result, bool names_gpu,
                      bool whole_sweep) {
    char *label = names_gpu && section->several_gpus
                      ? index_gpu_label(section->index, ORIGIN_OF(result))
                      : must_copy_text("");
    append_work(&label, section, result, whole_sweep);
    if (names_gpu && section->several_runs && !whole_sweep) {
        text_append(&label, " %s", index_started(section->index, result));
    }
    return label;
}

char *section_label(const struct section *section, const struct result *result, bool whole_sweep) {
    return label_of(section, result, !section->pools_gpus, whole_sweep);
}

char *section_title(const struct section *section, char *title) {
    if (section->work) {
        text_append(&title, ": %s", section->work);
    }
    return title;
}

bool section_ends_sweep(const struct section *section, const struct result *result) {
    char *label = label_of(section, result, true, true);
    const struct result *largest = map_find(&section->sweep_ends, label);
    free(label);
    return !(size_of_result(result) < size_of_result(largest));
}

// A param that only some variants have does not tell results apart, unless its values differ.
static void find_differences(struct section *section) {
    for (size_t i = 0; i < section->count; i++) {
        const struct result *result = section->results[i];
        section->several_gpus |= !text_equal(result->device, section->results[0]->device) ||
                                 !text_equal(result->host, section->results[0]->host);
        section->several_runs |= !text_equal(result->started, section->results[0]->started);
        VALUE_EACH(param, result->params) {
            void **first =
                param->kind == VALUE_NULL ? NULL : map_place(&section->params, param->name);
            if (first && !*first) {
                *first = param;
            } else if (first && !value_equal(*first, param)) {
                *map_place(&section->varying, param->name) = param;
            }
        }
    }
}

static void find_sweeps(struct section *section) {
    for (size_t i = 0; i < section->count; i++) {
        const struct result *result = section->results[i];
        if (result->status != STATUS_PASS) {
            continue;
        }
        char *label = section_label(section, result, true);
        void **largest = map_place(&section->sweep_ends, label);
        free(label);
        double growth = size_of_result(result) - size_of_result(*largest);
        section->is_sweep |= growth > 0 || growth < 0;
        if (!*largest || growth > 0) {
            *largest = (void *)result;
        }
    }
}

static void free_section(void *item) {
    struct section *section = item;
    map_free(&section->params, NULL);
    map_free(&section->varying, NULL);
    map_free(&section->sweep_ends, NULL);
    free((void *)section->results);
    free(section->work);
    free(section);
}

void sections_free(struct map *sections) {
    map_free(sections, free_section);
}

static struct section *add_result(struct map *sections, const char *key,
                                  const struct report_index *index, const struct result *result) {
    struct section *section = map_item(sections, key, sizeof *section);
    section->index = index;
    section->workload = result->workload;
    section->definitions = result_definitions(result);
    if ((section->count & (section->count - 1)) == 0) { // the room doubles at each power of two
        section->results = (const struct result **)must_resize(
            (void *)section->results, 2 * section->count + 1, sizeof(void *));
    }
    section->results[section->count++] = result;
    return section;
}

static struct map finished(struct map sections) {
    MAP_EACH(struct section, section, sections) {
        find_differences(section);
        find_sweeps(section);
    }
    return sections;
}

// The first loop only fixes the order of the GPUs. A section stands in for each one's list.
static struct map results_by_gpu(const struct report_index *index) {
    struct map gpus = {0};
    const struct verdict **verdicts = verdicts_worst_first(index);
    for (const struct verdict **verdict = verdicts; *verdict; verdict++) {
        map_item(&gpus, gpu_key((*verdict)->host, (*verdict)->device).text, sizeof(struct section));
    }
    free((void *)verdicts);
    LIST_EACH(result, index->report->results) {
        add_result(&gpus, gpu_key(result->host, result->device).text, index, result);
    }
    return gpus;
}

struct map sections_of(const struct report_index *index) {
    struct map sections = {0};
    if (index->verdicts.count <= CHARTED_GPUS) {
        LIST_EACH(result, index->report->results) {
            add_result(&sections, result->workload, index, result);
        }
        return finished(sections);
    }
    struct map gpus = results_by_gpu(index);
    MAP_EACH(const struct section, gpu, gpus) {
        for (size_t i = 0; i < gpu->count; i++) {
            add_result(&sections, gpu->results[i]->workload, index, gpu->results[i]);
        }
    }
    sections_free(&gpus);
    return finished(sections);
}

struct map section_of_first_gpus(const struct section *section, size_t count) {
    struct map only = {0};
    struct map gpus = {0};
    for (size_t i = 0; i < section->count && gpus.count <= count; i++) {
        const struct result *result = section->results[i];
        map_add(&gpus, gpu_key(result->host, result->device).text);
        if (gpus.count <= count) {
            add_result(&only, section->workload, section->index, result);
        }
    }
    map_free(&gpus, NULL);
    return finished(only);
}

struct map section_parts(const struct section *section) {
    struct map parts = {0};
    for (size_t i = 0; i < section->count; i++) {
        char *work = label_of(section, section->results[i], false, section->is_sweep);
        text_assign(&add_result(&parts, work, section->index, section->results[i])->work, work);
        free(work);
    }
    return finished(parts);
}
