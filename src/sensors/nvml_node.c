#include "sensors/nvml_node.h"

#include "core/clock.h"
#include "gpubench/report.h"

#include <stdio.h>

static unsigned answered(struct nvml_card *nvml, unsigned code) {
    nvml->last_answer = clock_seconds();
    return code;
}

// Unlike NVML_CALL, it does not hold the code against the card that this process watches.
#define NODE_CALL(nvml, name, ...)                                                                 \
    ((nvml)->calls.name ? answered(nvml, (nvml)->calls.name(__VA_ARGS__))                          \
                        : (unsigned)NVML_NO_FUNCTION)

int nvml_count(struct nvml_card *nvml) {
    unsigned count = 0;
    return NODE_CALL(nvml, count, &count) == NVML_OK ? (int)count : 0;
}

bool nvml_describe(struct nvml_card *nvml, int node_index, struct device *device) {
    nvml_device card = NULL;
    record_init(&device_type, device);
    device->extras.absent = ~UINT64_C(1); // what only CUDA knows is left out, but for its index
    device->node_index = node_index;
    if (NODE_CALL(nvml, by_index, (unsigned)node_index, &card) != NVML_OK ||
        NODE_CALL(nvml, uuid, card, device->uuid, sizeof device->uuid) != NVML_OK) {
        return false;
    }
    if (NODE_CALL(nvml, model, card, device->name, sizeof device->name) != NVML_OK) {
        device->name[0] = '\0';
    }
    struct nvml_pci pci = {0};
    if (NODE_CALL(nvml, pci, card, &pci) == NVML_OK) {
        snprintf(device->pci_address, sizeof device->pci_address, "%04x:%02x:%02x.0", pci.domain,
                 pci.bus, pci.device);
    }
    int major = 0;
    int minor = 0;
    if (NODE_CALL(nvml, capability, card, &major, &minor) == NVML_OK) {
        device->compute_capability = 10 * major + minor;
    }
    unsigned mig_on = 0;
    unsigned mig_pending = 0;
    device->sliced = NODE_CALL(nvml, mig_mode, card, &mig_on, &mig_pending) == NVML_OK && mig_on;
    return true;
}

// A sick card gives many codes, 999 as often as 15. These few are about the machine's settings.
static bool is_fault_of_card(unsigned code) {
    return code != NVML_OK && code != NVML_NOT_SUPPORTED && code != NVML_NO_PERMISSION &&
           code != NVML_NO_DRIVER && code != NVML_NO_FUNCTION && code != NVML_BLOCKED &&
           code != NVML_VERSION_MISMATCH && code != NVML_NOT_READY;
}

unsigned nvml_lost_code(struct nvml_card *nvml, int node_index) {
    enum { TRIES = 2 };
    nvml_device card = NULL;
    unsigned code = NVML_INTERNAL_ERROR;
    for (int i = 0; i < TRIES && is_fault_of_card(code); i++) {
        code = NODE_CALL(nvml, by_index, (unsigned)node_index, &card);
    }
    return is_fault_of_card(code) ? code : NVML_OK;
}

bool nvml_finds_none_at(struct nvml_card *nvml, const char *pci_address) {
    nvml_device card = NULL;
    return is_fault_of_card(NODE_CALL(nvml, by_pci_address, pci_address, &card));
}
