#include "sensors/nvml_node.h"

#include "core/clock.h"
#include "sensors/kernel_log.h"

#include <stdio.h>
#include <string.h>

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

static unsigned lost_code(struct nvml_card *nvml, int node_index) {
    enum { TRIES = 2 };
    nvml_device card = NULL;
    unsigned code = NVML_INTERNAL_ERROR;
    for (int i = 0; i < TRIES && is_fault_of_card(code); i++) {
        code = NODE_CALL(nvml, by_index, (unsigned)node_index, &card);
    }
    return is_fault_of_card(code) ? code : NVML_OK;
}

struct lost_gpus nvml_lost_gpus(struct nvml_card *nvml, int visible) {
    struct lost_gpus lost = {""};
    const int count = nvml_count(nvml);
    for (int index = 0; count > visible && index < count; index++) {
        const unsigned code = lost_code(nvml, index);
        const size_t used = strlen(lost.text);
        if (code) {
            snprintf(lost.text + used, sizeof lost.text - used, "%sGPU %d (NVML error %u)",
                     used ? ", " : "", index, code);
        }
    }
    if (lost.text[0]) {
        return lost;
    }
    // One that was lost before the driver loaded is not counted at all.
    struct kernel_log log;
    kernel_log_read("", -1, &log);
    for (size_t i = 0; i < log.fallen_count; i++) {
        nvml_device card = NULL;
        const size_t used = strlen(lost.text);
        if (is_fault_of_card(NODE_CALL(nvml, by_pci_address, log.fallen[i], &card))) {
            snprintf(lost.text + used, sizeof lost.text - used, "%sthe GPU at %s (kernel log)",
                     used ? ", " : "", log.fallen[i]);
        }
    }
    return lost;
}
