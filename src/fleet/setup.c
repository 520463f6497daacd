#include "fleet/setup.h"

#include "core/allocate.h"

#include <stdlib.h>
#include <string.h>

struct trait {
    enum finding_code code;
    const char *name;
    struct setting (*read)(const struct device *device);
};

#define SETTING(known, ...)                                                                        \
    struct setting setting = {""};                                                                 \
    if (known) {                                                                                   \
        (void)snprintf(setting.text, sizeof setting.text, __VA_ARGS__);                            \
    }                                                                                              \
    return setting

static struct setting read_sm_count(const struct device *device) {
    SETTING(device->sm_count > 0 && !device->sliced && !device->virtualised, "%d",
            device->sm_count);
}

static struct setting read_driver(const struct device *device) {
    SETTING(true, "%.47s", device->driver);
}

// It stands in for the driver's own version where NVML gave none.
static struct setting read_cuda_version(const struct device *device) {
    SETTING(!device->driver[0] && device->driver_version > 0, "%d.%d",
            device->driver_version / 1000, device->driver_version % 1000 / 10);
}

static struct setting read_vbios(const struct device *device) {
    SETTING(true, "%s", device->vbios);
}

static struct setting read_power_limit(const struct device *device) {
    SETTING(device->power_limit_watts > 0, "%.0f W", device->power_limit_watts);
}

static struct setting read_ecc_mode(const struct device *device) {
    SETTING(true, "%s", device->ecc_enabled ? "enabled" : "disabled");
}

static const struct trait TRAITS[] = {
    {FINDING_ODD_SM_COUNT, "count of SMs", read_sm_count},
    {FINDING_ODD_DRIVER, "driver", read_driver},
    {FINDING_ODD_DRIVER, "driver's CUDA version", read_cuda_version},
    {FINDING_ODD_VBIOS, "VBIOS", read_vbios},
    {FINDING_ODD_POWER_LIMIT, "power limit", read_power_limit},
    {FINDING_ODD_ECC_MODE, "ECC mode", read_ecc_mode},
};

_Static_assert(COUNT_OF(TRAITS) == VERSION_TRAIT, "a setup holds each trait, and then the version");

struct setup setup_of(const struct device *device, const char *version) {
    struct setup setup;
    for (size_t i = 0; i < COUNT_OF(TRAITS); i++) {
        setup.settings[i] = TRAITS[i].read(device);
    }
    (void)snprintf(setup.settings[VERSION_TRAIT].text, sizeof(struct setting), "%s",
                   version ? version : "");
    return setup;
}

// A card that has lost SMs has a finding for it, and no software is to blame.
struct value *setup_changes(const struct setup *before, const struct setup *now) {
    struct value *changes = value_list();
    for (size_t i = 0; i < TRAIT_COUNT; i++) {
        const char *from = before->settings[i].text;
        const char *to = now->settings[i].text;
        if (*from && *to && strcmp(from, to) != 0 &&
            (i == VERSION_TRAIT || TRAITS[i].code != FINDING_ODD_SM_COUNT)) {
            value_append(changes,
                         value_format("%s %s to %s",
                                      i == VERSION_TRAIT ? "gpubench" : TRAITS[i].name, from, to));
        }
    }
    return changes;
}

// How many GPUs of one model have each setting of a trait.
struct setting_counts {
    struct map by_setting;
    struct setting usual;
    size_t usual_count, total;
};

// Some names cover two products, as with the RTX 3080 of 10 GB and of 12 GB. Their buses differ.
static struct setting_counts *counts_for(struct map *models, const struct device *device) {
    char *key = must_format("%d %s", device->memory_bus_bits, device->name);
    struct setting_counts *counts = map_item(models, key, sizeof *counts);
    free(key);
    return counts;
}

// Of two settings that are equally common the greater is the usual one: the newer version, the
// higher limit, and ECC enabled.
static void count_setting(struct setting_counts *counts, const char *setting) {
    size_t count = ++*(size_t *)map_item(&counts->by_setting, setting, sizeof count);
    counts->total++;
    if (count > counts->usual_count ||
        (count == counts->usual_count && strverscmp(setting, counts->usual.text) > 0)) {
        (void)snprintf(counts->usual.text, sizeof counts->usual.text, "%s", setting);
        counts->usual_count = count;
    }
}

// More SMs are no fault. With half or fewer it is a slice that its report does not mark.
static bool is_odd(const struct trait *trait, const char *setting, const char *usual) {
    if (trait->code == FINDING_ODD_SM_COUNT) {
        double share = strtod(setting, NULL) / strtod(usual, NULL);
        return share > 0.5 && share < 1;
    }
    return strcmp(setting, usual) != 0;
}

static void free_counts(void *item) {
    map_free(&((struct setting_counts *)item)->by_setting, free);
    free(item);
}

static struct setting setting_of(const struct trait *trait, const struct device *device) {
    return device && device->name[0] ? trait->read(device) : (struct setting){""};
}

static void find_odd_in(struct collection *collection, const struct trait *trait) {
    struct map models = {0};
    LIST_EACH(verdict, collection->report->verdicts) {
        const struct device *device = collection_device(collection, verdict);
        struct setting setting = setting_of(trait, device);
        if (setting.text[0]) {
            count_setting(counts_for(&models, device), setting.text);
        }
    }
    LIST_EACH(verdict, collection->report->verdicts) {
        const struct device *device = collection_device(collection, verdict);
        struct setting setting = setting_of(trait, device);
        const struct setting_counts *counts = setting.text[0] ? counts_for(&models, device) : NULL;
        if (counts && !findings_have(&verdict->findings, trait->code) &&
            is_odd(trait, setting.text, counts->usual.text)) {
            verdict_add_finding(verdict, trait->code,
                                must_format("its %s is %s, but %s on %zu of the %zu %s",
                                            trait->name, setting.text, counts->usual.text,
                                            counts->usual_count, counts->total, device->name));
        }
    }
    map_free(&models, free_counts);
}

void find_odd_gpus(struct collection *collection) {
    for (size_t i = 0; i < COUNT_OF(TRAITS); i++) {
        find_odd_in(collection, &TRAITS[i]);
    }
}
