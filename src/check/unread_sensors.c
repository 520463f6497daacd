// What a pass does not vouch for, because the card did not say.
#include "check/health.h"

#include <math.h>

enum condition { ALWAYS, WITH_ROW_REMAPPING, BEFORE_ROW_REMAPPING, WITH_NVLINK, FROM_HOPPER };

static const struct {
    enum sensor sensor;
    enum condition condition;
    const char *subject;
} SIGNS[] = {
    {SENSOR_RECOVERY_ACTION, ALWAYS, "the driver's recovery action"},
    {SENSOR_REMAP_FAILED, WITH_ROW_REMAPPING, "row remapping"},
    {SENSOR_SRAM_THRESHOLD_EXCEEDED, WITH_ROW_REMAPPING, "errors in on-chip memory"},
    {SENSOR_PAGES_RETIRED_CORRECTED, BEFORE_ROW_REMAPPING, "retired pages"},
    {SENSOR_PAGES_RETIRED_UNCORRECTABLE, BEFORE_ROW_REMAPPING, "retired pages"},
    {SENSOR_RETIREMENT_PENDING, BEFORE_ROW_REMAPPING, "retired pages"},
    {SENSOR_MEMORY_UNREPAIRABLE, FROM_HOPPER, "unrepairable memory"},
    {SENSOR_ECC_UNCORRECTABLE, ALWAYS, "ECC errors"},
    {SENSOR_ECC_CORRECTED, ALWAYS, "ECC errors"},
    {SENSOR_SLOWDOWNS, ALWAYS, "clock slowdowns"},
    {SENSOR_TEMPERATURE, ALWAYS, "temperature"},
    {SENSOR_SLOWDOWN_TEMPERATURE, ALWAYS, "the card's own temperature limit"},
    {SENSOR_NVLINKS, ALWAYS, "NVLink state"},
    {SENSOR_NVLINK_ERRORS, WITH_NVLINK, "NVLink errors"},
    {SENSOR_NVLINK_RECOVERIES, WITH_NVLINK, "NVLink errors"},
    {SENSOR_FABRIC_STATE, WITH_NVLINK, "the NVLink fabric"},
    {SENSOR_PCIE_REPLAYS, ALWAYS, "PCIe replays"},
    {SENSOR_POWER_LIMIT, ALWAYS, "the power limit"},
    {SENSOR_DEFAULT_POWER_LIMIT, ALWAYS, "the power limit"},
};

void list_unread_sensors(const struct device *device, const struct reading *readings,
                         struct value *not_tested) {
    const bool remaps_rows = device->compute_capability >= 80;
    const bool applies[] = {
        [ALWAYS] = true,
        [WITH_ROW_REMAPPING] = remaps_rows || isnan(readings[SENSOR_RETIREMENT_PENDING].value),
        [BEFORE_ROW_REMAPPING] = !remaps_rows && isnan(readings[SENSOR_REMAP_FAILED].value),
        [FROM_HOPPER] = device->compute_capability >= 90,
        [WITH_NVLINK] = readings[SENSOR_NVLINKS_UP].value > 0,
    };
    for (size_t i = 0; i < COUNT_OF(SIGNS); i++) {
        const char *why = readings[SIGNS[i].sensor].why_unknown;
        if (why && applies[SIGNS[i].condition]) {
            value_append_once(not_tested, value_format("%s: %s", SIGNS[i].subject, why));
        }
    }
}

const char *why_records_are_unread(const struct device *device, const struct reading *readings) {
    const char *why_absent = sensors_why_absent(device);
    bool any_read = false;
    for (size_t i = 0; !why_absent && i < COUNT_OF(SIGNS); i++) {
        any_read |= !readings[SIGNS[i].sensor].why_unknown;
    }
    return why_absent || any_read ? why_absent : readings[SIGNS[0].sensor].why_unknown;
}
