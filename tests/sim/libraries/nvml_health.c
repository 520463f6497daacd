// The part of the stand-in for NVML that tells of a card's health.
#include "nvml_device.h"
#include "topology.h"

struct nvmlEventSet_st {
    nvml_device device;
    unsigned waits;
};

// A counter grows by its new- setting from one reading to the next.
#define COUNTER(device, name, reads)                                                               \
    (setting(device, name, 0) + setting(device, "new-" name, 0) * (reads)++)

static bool remaps_rows(nvml_device device) {
    return !setting(device, "retires-pages", 0);
}

static bool has_nvlink_5(nvml_device device) {
    return sim_card(device->gpu)->compute_capability >= 100;
}

unsigned nvmlDeviceGetTemperature(nvml_device device, unsigned sensor, unsigned *celsius) {
    *celsius = (unsigned)setting(device, "temperature", 40 + device->gpu);
    return sensor == NVML_DIE_TEMPERATURE ? basic(device) : NVML_NOT_SUPPORTED;
}

unsigned nvmlDeviceGetTemperatureThreshold(nvml_device device, unsigned which, unsigned *celsius) {
    *celsius = which == NVML_SLOWDOWN_THRESHOLD ? 92 : which == NVML_MEMORY_THRESHOLD ? 95 : 87;
    return advanced(device);
}

// With slowdown-at=N, only the Nth reading shows the slowdown.
unsigned nvmlDeviceGetCurrentClocksThrottleReasons(nvml_device device, unsigned long long *set) {
    int64_t read = ++device->slowdown_reads;
    *set = setting(device, "slowdown-at", read) == read ? setting(device, "slowdown", 0) : 0;
    return basic(device);
}

unsigned nvmlDeviceGetTotalEccErrors(nvml_device device, unsigned kind, unsigned period,
                                     unsigned long long *count) {
    if (period == NVML_OVER_LIFETIME) {
        *count = setting(device, "ecc-lifetime", 0);
    } else if (kind == NVML_CORRECTED) {
        *count = COUNTER(device, "ecc-corrected", device->ecc_reads[kind]);
    } else {
        *count = COUNTER(device, "ecc-uncorrectable", device->ecc_reads[kind]);
    }
    return advanced(device);
}

unsigned nvmlDeviceGetRemappedRows(nvml_device device, unsigned *corrected, unsigned *uncorrectable,
                                   unsigned *pending, unsigned *failed) {
    *corrected = (unsigned)setting(device, "remapped-rows", 0);
    *uncorrectable = (unsigned)(setting(device, "new-remapped-rows", 0) * device->remap_reads++);
    *pending = (unsigned)setting(device, "remap-pending", 0);
    *failed = (unsigned)setting(device, "remap-failed", 0);
    return remaps_rows(device) ? advanced(device) : NVML_NOT_SUPPORTED;
}

unsigned nvmlDeviceGetSramEccErrorStatus(nvml_device device, struct nvml_sram *sram) {
    sram->lifetime_parity = setting(device, "sram-errors", 0);
    sram->threshold_exceeded = sram->lifetime_parity > 4;
    return sram->version == NVML_SRAM_VERSION ? advanced(device) : NVML_NOT_SUPPORTED;
}

unsigned nvmlDeviceGetUnrepairableMemoryFlag_v1(nvml_device device,
                                                struct nvml_unrepairable *memory) {
    memory->flag = (unsigned)setting(device, "unrepairable", 0);
    return advanced(device);
}

unsigned nvmlDeviceValidateInforom(nvml_device device) {
    const unsigned code = advanced(device);
    return code == NVML_OK && setting(device, "inforom-corrupt", 0) ? NVML_CORRUPT_INFOROM : code;
}

unsigned nvmlDeviceGetPcieReplayCounter(nvml_device device, unsigned *replays) {
    *replays = (unsigned)COUNTER(device, "pcie-replays", device->replay_reads);
    return basic(device);
}

// The last links are those that are down.
unsigned nvmlDeviceGetNvLinkState(nvml_device device, unsigned link, unsigned *active) {
    const int64_t links = setting(device, "nvlinks", 0);
    const unsigned code = advanced(device);
    *active = link < links - setting(device, "nvlinks-down", 0);
    return code != NVML_OK || link < links ? code : links ? NVML_BAD_ARGUMENT : NVML_NOT_SUPPORTED;
}

unsigned nvmlDeviceGetGpuFabricInfoV(nvml_device device, struct nvml_fabric *fabric) {
    const bool in_fabric =
        sim_on_nvswitch(device->gpu) && sim_card(device->gpu)->compute_capability >= 90;
    fabric->state =
        (unsigned char)setting(device, "fabric-state", in_fabric ? FABRIC_COMPLETED : FABRIC_NONE);
    fabric->health = (unsigned)setting(device, "fabric-health", 0);
    fabric->status = (unsigned)setting(device, "fabric-status", 0);
    return fabric->version == NVML_FABRIC_VERSION ? advanced(device) : NVML_NOT_SUPPORTED;
}

// NVLink 5 counts for each link. The last link that is up has the errors.
static int64_t link_field_value(nvml_device device, unsigned id, int link) {
    enum { NO_BIT_ERRORS = 15 << 8 | 255 };
    const bool last = link == sim_nvlinks_up(device->gpu) - 1;
    if (!has_nvlink_5(device) || link >= sim_nvlinks_up(device->gpu)) {
        return -1;
    }
    switch (id) {
    case NVML_LINK_SYMBOL_ERRORS:
        return last ? COUNTER(device, "nvlink-errors", device->link_error_reads) : 0;
    case NVML_LINK_RECOVERY_EVENTS:
        return last ? COUNTER(device, "nvlink-recoveries", device->recovery_reads) : 0;
    case NVML_LINK_EFFECTIVE_BER:
    case NVML_LINK_SYMBOL_BER:
        return last && setting(device, "nvlink-ber", 0) ? 1 << 8 | setting(device, "nvlink-ber", 0)
                                                        : NO_BIT_ERRORS;
    default:
        return 0;
    }
}

// Negative where the card does not have it.
static int64_t field_value(nvml_device device, unsigned id, int link) {
    const bool linked = setting(device, "nvlinks", 0);
    const bool has_totals = linked && !has_nvlink_5(device);
    if (id >= NVML_LINK_MALFORMED_PACKETS && id <= NVML_LINK_SYMBOL_BER) {
        return link_field_value(device, id, link);
    }
    switch (id) {
    case NVML_RECOVERY_ACTION:
        return setting(device, "recovery-action", 0);
    case NVML_MEMORY_TEMPERATURE:
        return setting(device, "memory-temperature", 45);
    case NVML_RETIRED_CORRECTED:
        return remaps_rows(device) ? -1 : setting(device, "retired-pages", 0);
    case NVML_RETIRED_UNCORRECTABLE:
        return remaps_rows(device) ? -1 : 0;
    case NVML_RETIREMENT_PENDING:
        return remaps_rows(device) ? -1 : setting(device, "retirement-pending", 0);
    case NVML_LINKS_TO_SWITCH:
        return setting(device, "nvswitch", 1) *
               (setting(device, "nvlinks", 0) - setting(device, "nvlinks-down", 0));
    case NVML_LINK_FLIT_ERRORS:
        return has_totals ? COUNTER(device, "nvlink-errors", device->link_error_reads) : -1;
    case NVML_LINK_RECOVERIES:
        return has_totals ? COUNTER(device, "nvlink-recoveries", device->recovery_reads) : -1;
    case NVML_LINK_SPEED:
        return linked ? SIM_NVLINK_MEGABYTES_PER_SECOND : -1;
    case NVML_LINK_DATA_ERRORS:
    case NVML_LINK_REPLAYS:
        return has_totals ? 0 : -1;
    default:
        return -1;
    }
}

unsigned nvmlDeviceGetFieldValues(nvml_device device, int count, struct nvml_field *fields) {
    for (struct nvml_field *field = fields; field < fields + count; field++) {
        const int64_t value = field_value(device, field->id, (int)field->scope);
        field->code = value < 0 ? NVML_NOT_SUPPORTED : NVML_OK;
        field->type = NVML_UNSIGNED_LONG_LONG;
        field->value.wide = (unsigned long long)value;
    }
    return advanced(device);
}

unsigned nvmlEventSetCreate(nvml_event_set *set) {
    static struct nvmlEventSet_st only;
    *set = &only;
    return NVML_OK;
}

unsigned nvmlDeviceRegisterEvents(nvml_device device, unsigned long long types,
                                  nvml_event_set set) {
    set->device = device;
    return types == NVML_XID_EVENTS ? advanced(device) : NVML_NOT_SUPPORTED;
}

// With xid=N, one arrives after each wait that found none. Our MIG slice is instance 1.
unsigned nvmlEventSetWait_v2(nvml_event_set set, struct nvml_event *event, unsigned milliseconds) {
    (void)milliseconds;
    const unsigned code = touch(set->device->gpu, __func__);
    *event = (struct nvml_event){
        .device = set->device,
        .type = NVML_XID_EVENTS,
        .data = setting(set->device, "xid", 0),
        .gpu_instance = (unsigned)setting(set->device, "xid-instance", NVML_WHOLE_CARD)};
    return code != NVML_OK || (set->waits++ % 2 && event->data) ? code : NVML_TIMED_OUT;
}
