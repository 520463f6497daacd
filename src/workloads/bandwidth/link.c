#include "workloads/bandwidth/link.h"

#include "check/pcie.h"
#include "sensors/paths.h"
#include "sensors/pcie_slot.h"

#include <math.h>

enum {
    LOOKS = 5, // a link takes some milliseconds to train up from idle
    LOAD_COPIES_LIMIT = 64,
};

static const double LOAD_SECONDS = 0.01;

static const enum sensor link_sensors[] = {SENSOR_PCIE_GENERATION, SENSOR_PCIE_WIDTH,
                                           SENSOR_PCIE_MAX_GENERATION, SENSOR_PCIE_MAX_WIDTH};

static bool read_under_load(struct gpu *gpu, const struct timed_work *copy, double seconds,
                            struct reading *link, bool *slot_assumed) {
    uint64_t wanted = 0;
    for (size_t i = 0; i < COUNT_OF(link_sensors); i++) {
        wanted |= SENSOR_BIT(link_sensors[i]);
    }
    int copies = (int)fmin(ceil(LOAD_SECONDS / seconds), LOAD_COPIES_LIMIT);
    for (int look = 0; look < LOOKS; look++) {
        for (int i = 0; i < copies; i++) {
            TRY(copy->queue(gpu, copy->context));
        }
        sensors_read(&gpu->device, wanted, link);
        TRY(gpu_wait(gpu));
        *slot_assumed = pcie_limit_to_slot(&gpu->device, link);
        if (!pcie_link_is_reduced(link)) {
            break;
        }
    }
    return true;
}

static void describe(const struct reading *link, struct value *details) {
    for (size_t i = 0; i < COUNT_OF(link_sensors); i++) {
        const struct reading *reading = &link[link_sensors[i]];
        value_set(details, sensor_name(link_sensors[i]),
                  reading->why_unknown ? value_null() : value_integer((int64_t)reading->value));
        if (reading->why_unknown) {
            value_set(details, "unavailable", value_text(reading->why_unknown));
        }
    }
}

bool link_judge(struct gpu *gpu, const struct timed_work *copy, double seconds,
                struct result *result) {
    struct value *details = value_set(result->details, "link", value_record());
    const char *why_absent = sensors_why_absent(&gpu->device);
    if (why_absent) {
        value_set(details, "unavailable", value_text(why_absent));
        return true;
    }
    struct reading link[SENSOR_COUNT];
    bool slot_assumed = false;
    TRY(read_under_load(gpu, copy, seconds, link, &slot_assumed));
    if (slot_assumed) {
        result_note(result, "The PCIe link has 8 lanes, and the card has more. The slot cannot be "
                            "seen from here, so it is taken to have 8.");
    }
    describe(link, details);

    double ratio = value_get_number(result->metrics, "bytes_per_second") /
                   pcie_bytes_per_second(link[SENSOR_PCIE_MAX_GENERATION].value,
                                         link[SENSOR_PCIE_MAX_WIDTH].value);
    if (ratio > 1) {
        value_set(details, "unavailable",
                  value_text("the copies are faster than PCIe, so they take another path"));
        return true;
    }
    result_metric(result, "link_ratio", ratio);
    judge_pcie_link(link, result);
    return true;
}
