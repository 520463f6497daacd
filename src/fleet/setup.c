#include "fleet/setup.h"

#include "core/allocate.h"
#include "core/units.h"

#include <stdlib.h>
#include <string.h>

// Drivers reserve different amounts, and ECC takes up to an eighth of a GDDR card's memory.
static const double LEAST_SHARE_OF_MEMORY = 0.85;

enum trait { SM_COUNT, DRIVER, CUDA_VERSION, VBIOS, POWER_LIMIT, ECC_MODE, TRAIT_COUNT };

static const struct {
    enum finding_code code;
    const char *name;
} TRAITS[] = {
    [SM_COUNT] = {FINDING_ODD_SM_COUNT, "count of SMs"},
    [DRIVER] = {FINDING_ODD_DRIVER, "driver"},
    [CUDA_VERSION] = {FINDING_ODD_DRIVER, "driver's CUDA version"},
    [VBIOS] = {FINDING_ODD_VBIOS, "VBIOS"},
    [POWER_LIMIT] = {FINDING_ODD_POWER_LIMIT, "power limit"},
    [ECC_MODE] = {FINDING_ODD_ECC_MODE, "ECC mode"},
};

struct setting {
    char text[80]; // "" where it is unknown
};

// CUDA's version stands in for the driver's own where NVML gave none.
static struct setting setting_of(const struct device *device, enum trait trait) {
    struct setting setting = {""};
    const size_t size = sizeof setting.text;
    if (trait == SM_COUNT && device->sm_count > 0 && !device->sliced && !device->virtualised) {
        (void)snprintf(setting.text, size, "%d", device->sm_count);
    } else if (trait == DRIVER || trait == VBIOS) {
        (void)snprintf(setting.text, size, "%s", trait == DRIVER ? device->driver : device->vbios);
    } else if (trait == CUDA_VERSION && !device->driver[0] && device->driver_version > 0) {
        (void)snprintf(setting.text, size, "%d.%d", device->driver_version / 1000,
                       device->driver_version % 1000 / 10);
    } else if (trait == POWER_LIMIT && device->power_limit_watts > 0) {
        (void)snprintf(setting.text, size, "%.0f W", device->power_limit_watts);
    } else if (trait == ECC_MODE) {
        (void)snprintf(setting.text, size, "%s", device->ecc_enabled ? "enabled" : "disabled");
    }
    return setting;
}

static void add_change(struct value *changes, const char *name, const char *from, const char *to) {
    if (*from && *to && strcmp(from, to) != 0) {
        value_append(changes, value_format("%s %s to %s", name, from, to));
    }
}

// A card that has lost SMs has a finding for it, and no software is to blame.
struct value *setup_changes(const struct saved_card *before, const struct saved_card *now) {
    struct value *changes = value_list();
    for (enum trait trait = SM_COUNT + 1; trait < TRAIT_COUNT; trait++) {
        add_change(changes, TRAITS[trait].name, setting_of(&before->device, trait).text,
                   setting_of(&now->device, trait).text);
    }
    add_change(changes, "gpubench", before->version, now->version);
    return changes;
}

// False where it is as large as it was.
static bool note_shrinking(const struct fleet_card *card, int sms, uint64_t memory_bytes,
                           const char *when) {
    const struct device *now = &card->now.device;
    const bool lost_sms = now->sm_count > 0 && now->sm_count < sms;
    const bool lost_memory =
        now->memory_bytes > 0 &&
        (double)now->memory_bytes < LEAST_SHARE_OF_MEMORY * (double)memory_bytes;
    if (lost_sms) {
        verdict_add_finding(card->verdict, FINDING_ODD_SM_COUNT, "it has %d SMs, but had %d %s",
                            now->sm_count, sms, when);
    }
    if (lost_memory) {
        verdict_add_finding(card->verdict, FINDING_MEMORY_SHRANK,
                            "it has %s of memory, but had %s %s",
                            quantity((double)now->memory_bytes, UNIT_BYTES).text,
                            quantity((double)memory_bytes, UNIT_BYTES).text, when);
    }
    return lost_sms || lost_memory;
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

// More SMs are no fault. A slice has a narrower bus, and so is another model. Where the bus is
// unknown, half the SMs or fewer are taken for one.
static bool is_odd(const struct device *device, enum trait trait, const char *usual) {
    if (trait == SM_COUNT) {
        const double share = device->sm_count / strtod(usual, NULL);
        return share < 1 && (share > 0.5 || device->memory_bus_bits > 0);
    }
    return strcmp(setting_of(device, trait).text, usual) != 0;
}

// A card that has left the fleet keeps the settings of its day, and neither votes nor is judged.
static void find_odd_in(const struct survey *survey, enum trait trait) {
    struct map models = {0};
    MAP_EACH(const struct fleet_card, card, survey->now.cards) {
        const struct setting setting = setting_of(&card->now.device, trait);
        if (setting.text[0] && card->latest >= survey->recent) {
            count_setting(counts_for(&models, &card->now.device), setting.text);
        }
    }
    MAP_EACH(const struct fleet_card, card, survey->now.cards) {
        const struct device *device = &card->now.device;
        const struct setting setting = setting_of(device, trait);
        const struct setting_counts *counts = counts_for(&models, device);
        if (setting.text[0] && card->latest >= survey->recent &&
            !findings_have(&card->verdict->findings, TRAITS[trait].code) &&
            is_odd(device, trait, counts->usual.text)) {
            verdict_add_finding(card->verdict, TRAITS[trait].code,
                                "its %s is %s, but %s on %zu of the %zu %s", TRAITS[trait].name,
                                setting.text, counts->usual.text, counts->usual_count,
                                counts->total, device->name);
        }
    }
    MAP_EACH(struct setting_counts, counts, models) {
        map_free(&counts->by_setting, free);
    }
    map_free(&models, free);
}

void find_odd_gpus(const struct survey *survey) {
    MAP_EACH(const struct fleet_card, card, survey->now.cards) {
        const struct fleet_card *before = map_find(&survey->baseline.cards, MAP_KEY(card));
        if (!before || !note_shrinking(card, before->now.device.sm_count,
                                       before->now.device.memory_bytes, "in the baseline")) {
            note_shrinking(card, card->most_sms, card->most_memory_bytes, "in an earlier run");
        }
    }
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++) {
        find_odd_in(survey, trait);
    }
}
