// Where a card's NVLinks lead. It asks only about this card, since a sick one could block the call.
#include "sensors/nvml_card.h"

#include <math.h>
#include <stdio.h>

_Static_assert((int)NVML_LINK_LIMIT <= (int)NVLINK_LIMIT, "room for every link's far end");

// Newer cards give only the speed of each link.
static double read_speed(struct nvml_card *nvml, unsigned link) {
    struct nvml_field fields[] = {{.id = NVML_COMMON_LINK_SPEED},
                                  {.id = NVML_LINK_SPEED, .scope = link}};
    const unsigned code = NVML_CALL(nvml, fields, nvml->card, COUNT_OF(fields), fields);
    for (size_t i = 0; code == NVML_OK && i < COUNT_OF(fields); i++) {
        // Links of all generations run at 20 to 100 GB/s. A wild figure must not fail a pair.
        const double speed = 1e6 * fields[i].value.narrow;
        if (fields[i].code == NVML_OK && speed >= 10e9 && speed <= 250e9) {
            return speed;
        }
    }
    return NAN;
}

// A virtual machine hides the switches, whose address then reads as all ones.
static bool follow_link(struct nvml_card *nvml, unsigned link, struct nvlinks *links) {
    unsigned kind = 0;
    struct nvml_pci far = {0};
    if (NVML_CALL(nvml, far_kind, nvml->card, link, &kind) == NVML_OK &&
        kind == NVML_FAR_END_IS_SWITCH) {
        links->to_switch++;
        return true;
    }
    if (NVML_CALL(nvml, far_end, nvml->card, link, &far) != NVML_OK) {
        return false;
    }
    if (far.bus >= UINT8_MAX) {
        links->to_switch++;
        return true;
    }
    snprintf(links->far_ends[links->direct++], sizeof links->far_ends[0], "%04x:%02x:%02x.0",
             far.domain, far.bus, far.device);
    return true;
}

void nvml_nvlinks(struct nvml_card *nvml, struct nvlinks *links) {
    *links = (struct nvlinks){.known = true, .bytes_per_second = NAN};
    for (unsigned link = 0; links->known && link < NVML_LINK_LIMIT; link++) {
        unsigned active = 0;
        const unsigned code = NVML_CALL(nvml, nvlink_state, nvml->card, link, &active);
        if (code != NVML_OK) {
            links->known = code == NVML_NOT_SUPPORTED || code == NVML_BAD_ARGUMENT;
        } else if (active) {
            if (links->to_switch + links->direct == 0) {
                links->bytes_per_second = read_speed(nvml, link);
            }
            links->known = follow_link(nvml, link, links);
        }
    }
}
