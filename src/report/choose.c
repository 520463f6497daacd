#include "report/choose.h"

#include "check/verdicts.h"
#include "core/gpu_key.h"
#include "core/lists.h"
#include "core/map.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool starts_with(const char *text, const char *start) {
    return strncasecmp(text, start, strlen(start)) == 0;
}

static bool is_named(const struct device *device, const char *entry) {
    enum { MOST_INDEX_DIGITS = 3 };
    if (strlen(entry) <= MOST_INDEX_DIGITS && !entry[strspn(entry, "0123456789")]) {
        return strtol(entry, NULL, 10) == device_number(device);
    }
    const char *dash = strchr(device->uuid, '-');
    return strcasecmp(entry, device->serial) == 0 || starts_with(device->uuid, entry) ||
           (dash && starts_with(dash + 1, entry));
}

// A card that has moved is in the report once for each of its hosts.
static bool add_named(struct map *chosen, const struct report *report, const char *entry,
                      struct error *error) {
    const struct device *found = NULL;
    LIST_EACH(device, report->devices) {
        if (!is_named(device, entry)) {
            continue;
        }
        if (found && !text_equal(found->uuid, device->uuid)) {
            return FAIL(error, ERROR_INPUT, "'%s' fits both %s and %s; give a whole UUID", entry,
                        found->uuid, device->uuid);
        }
        found = device;
        *map_place(chosen, gpu_key(device->host, device->uuid).text) = chosen;
    }
    return found ||
           FAIL(error, ERROR_INPUT,
                "no GPU in these reports has the number, UUID or serial number '%s'", entry);
}

// `uuid` is the member of each item that names its GPU.
#define KEEP_CHOSEN(list, type, uuid, chosen)                                                      \
    do {                                                                                           \
        __typeof__((list).first) rest = (list).first;                                              \
        (list) = (__typeof__(list)){.listed = (list).listed};                                      \
        while (rest) {                                                                             \
            __typeof__(rest) item = rest;                                                          \
            rest = item->next;                                                                     \
            if (map_find(chosen, gpu_key(item->host, item->uuid).text)) {                          \
                LIST_APPEND(list, item);                                                           \
            } else {                                                                               \
                record_free(&(type), item);                                                        \
            }                                                                                      \
        }                                                                                          \
    } while (0)

bool report_choose_gpus(struct report *report, const char *list, struct error *error) {
    if (strcasecmp(list, "all") == 0) {
        return true;
    }
    struct split_list entries;
    struct map chosen = {0};
    bool found = list_split(list, &entries, error);
    for (size_t i = 0; found && i < entries.count; i++) {
        found = add_named(&chosen, report, entries.items[i], error);
    }
    if (found) {
        KEEP_CHOSEN(report->devices, device_type, uuid, &chosen);
        KEEP_CHOSEN(report->results, result_type, device, &chosen);
        KEEP_CHOSEN(report->verdicts, verdict_type, device, &chosen);
        list_clear(&finding_type, &report->findings);
        value_free(report->as_saved);
        report->as_saved = NULL;
        report_conclude_again(report);
    } else {
        error_prefix(error, "--device");
    }
    map_free(&chosen, NULL);
    return found;
}
