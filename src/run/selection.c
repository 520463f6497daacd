#include "run/selection.h"

#include "core/lists.h"
#include "gpu/gpu.h"
#include "sensors/sensors.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { UUID_KIND_LENGTH = 4, MAX_INDEX_DIGITS = 3 };

static bool is_index(const char *entry) {
    return strlen(entry) <= MAX_INDEX_DIGITS && !entry[strspn(entry, "0123456789")];
}

// nvidia-smi and CUDA disagree on the prefix of a MIG slice, so it is not compared.
static const char *without_kind(const char *uuid) {
    bool has_kind = strncasecmp(uuid, "GPU-", UUID_KIND_LENGTH) == 0 ||
                    strncasecmp(uuid, "MIG-", UUID_KIND_LENGTH) == 0;
    return uuid + (has_kind ? UUID_KIND_LENGTH : 0);
}

bool selection_check(const char *list, struct error *error) {
    struct split_list entries = {0};
    bool valid = strcasecmp(list, "all") == 0 || list_split(list, &entries, error);
    for (size_t i = 0; valid && i < entries.count; i++) {
        const char *digits = without_kind(entries.items[i]);
        if (!digits[0] || digits[0] == '-' || digits[strspn(digits, "0123456789abcdefABCDEF-")]) {
            valid = FAIL(error, ERROR_INPUT, "'%s' is not an index or a UUID; `all` stands alone",
                         entries.items[i]);
        }
    }
    if (!valid) {
        error_prefix(error, "--device");
    }
    return valid;
}

// The GPUs to choose from: CUDA's, or with `node_indices` those of NVML.
struct gpu_choice {
    struct gpu *gpu;
    const int *node_indices;
    int count;
};

static bool describe(struct gpu_choice from, int place) {
    return from.node_indices ? sensors_describe(from.node_indices[place], &from.gpu->device)
                             : gpu_describe(from.gpu, place);
}

static bool find_uuid(struct gpu_choice from, const char *entry, int *index) {
    const char *prefix = without_kind(entry);
    for (int i = 0; i < from.count; i++) {
        // One GPU that cannot be described must not keep another from being found.
        if (describe(from, i) &&
            strncasecmp(without_kind(from.gpu->device.uuid), prefix, strlen(prefix)) == 0) {
            if (*index >= 0) {
                return FAIL(&from.gpu->error, ERROR_INPUT,
                            "--device: '%s' fits both device %d and device %d", entry, *index, i);
            }
            *index = i;
        }
    }
    return true;
}

static void add_index(struct selection *selection, int index) {
    for (size_t i = 0; i < selection->count; i++) {
        if (selection->indices[i] == index) {
            return;
        }
    }
    selection->indices[selection->count++] = index;
}

static bool choose(struct gpu_choice from, const char *list, struct selection *selection) {
    struct gpu *gpu = from.gpu;
    *selection = (struct selection){.visible = from.count};
    if (strcasecmp(list, "all") == 0) {
        if (selection->visible > MAX_GPUS) {
            return FAIL(&gpu->error, ERROR_CANNOT_RUN,
                        "more than %d GPUs are visible; choose with --device", MAX_GPUS);
        }
        for (int index = 0; index < selection->visible; index++) {
            add_index(selection, index);
        }
        return true;
    }
    struct split_list entries;
    TRY(list_split(list, &entries, &gpu->error));
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        int index = is_index(entry) ? (int)strtol(entry, NULL, 10) : -1;
        TRY(index >= 0 || find_uuid(from, entry, &index));
        if (index < 0 || index >= selection->visible) {
            return FAIL(&gpu->error, ERROR_CANNOT_RUN,
                        "no GPU '%s' among the %d visible; `gpubench info` lists them", entry,
                        selection->visible);
        }
        add_index(selection, index);
    }
    return true;
}

bool selection_resolve(struct gpu *gpu, const char *list, struct selection *selection) {
    *selection = (struct selection){0};
    return gpu_count(gpu, &selection->visible) &&
           choose((struct gpu_choice){gpu, NULL, selection->visible}, list, selection);
}

// Leaves in `selection` those of its GPUs that the list names.
static bool narrow(struct gpu *scratch, const char *list, struct selection *selection) {
    const struct selection from = *selection;
    TRY(choose((struct gpu_choice){scratch, from.indices, (int)from.count}, list, selection));
    for (size_t i = 0; i < selection->count; i++) {
        selection->indices[i] = from.indices[selection->indices[i]];
    }
    return true;
}

bool selection_resolve_by_nvml(const char *list, struct selection *selection) {
    struct gpu scratch = {0};
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    const int count = sensors_count_gpus();
    *selection = (struct selection){0};
    for (int index = 0; index < count && selection->count < MAX_GPUS; index++) {
        if (sensors_describe(index, &scratch.device)) {
            add_index(selection, index);
        }
    }
    return (!visible || narrow(&scratch, visible, selection)) &&
           narrow(&scratch, list, selection) && selection->count > 0;
}

int selection_listed_index(int index) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    struct split_list entries;
    return visible && list_split(visible, &entries, &(struct error){0}) &&
                   (size_t)index < entries.count && is_index(entries.items[index])
               ? (int)strtol(entries.items[index], NULL, 10)
               : -1;
}
