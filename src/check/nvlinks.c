#include "check/nvlinks.h"

#include "check/findings.h"

// The fabric manager starts after the driver, and then has to train the links.
static const double FABRIC_START_SECONDS = 600;
// The usual limit for a link after error correction, as in InfiniBand and Ethernet.
static const double MOST_BIT_ERROR_RATIO = 1e-12;

#define NOW(sensor) (now[SENSOR_##sensor].value)

bool nvlinks_are_judged(const struct device *device) {
    return !device->sliced && !device->virtualised;
}

// Bridges reach 12 of a plug-in Hopper's 18 links, and some boards wire 4 of a V100's 6.
static bool is_wired_in_part(double links, double up) {
    return (links == 18 && up == 12) || (links == 6 && up == 4);
}

// NVML may deny that a card has links once all are down, so the kind of chip has to say. The others
// can sit in a node beside a switch, to drive a display.
static bool can_join_a_switch(const struct device *device, const struct reading *now) {
    const int capability = device->compute_capability;
    return NOW(NVLINKS) > 0 || capability == 70 || capability == 80 ||
           (capability >= 90 && capability < 110);
}

// By itself, a GPU with no link up looks like a card with no bridge. A host also turns off the
// links of a GPU that it hands to a virtual machine alone, as does confidential computing.
static void judge_no_link_up(const struct device *device, struct fabric_clues clues,
                             const struct reading *now, struct result *result) {
    const bool joined = NOW(FABRIC_STATE) == FABRIC_COMPLETED;
    const bool expected = clues.has_nvswitch || (joined && !clues.alone_in_vm);
    if (!expected || !can_join_a_switch(device, now) || device->confidential ||
        NOW(FABRIC_STATE) == FABRIC_IN_PROGRESS) {
        return;
    }
    if (!joined && clues.driver_age_seconds < FABRIC_START_SECONDS) {
        result_finding(result, FINDING_FABRIC_STARTING,
                       "its NVLinks are not up yet, so soon after the driver was loaded");
    } else {
        result_finding(result, FINDING_NVLINK_DOWN, "all its NVLinks are down, though %s",
                       clues.has_nvswitch ? "the node has an NVSwitch"
                                          : "it is part of an NVLink fabric");
    }
}

// Only behind a switch is every link surely wired.
static void judge_some_links_up(const struct reading *now, struct result *result) {
    const double down = NOW(NVLINKS) - NOW(NVLINKS_UP);
    const bool switched = NOW(NVLINKS_TO_SWITCH) > 0;
    if (down > 0 && (switched || !is_wired_in_part(NOW(NVLINKS), NOW(NVLINKS_UP)))) {
        result_finding(result, switched ? FINDING_NVLINK_DOWN : FINDING_NVLINK_UNUSED,
                       "%.0f of its %.0f NVLinks %s down", down, NOW(NVLINKS),
                       down == 1 ? "is" : "are");
    }
    if (NOW(NVLINK_BIT_ERROR_RATIO) > MOST_BIT_ERROR_RATIO) {
        result_finding(result, FINDING_NVLINK_ERRORS,
                       "an NVLink has a bit error ratio of %.0e after correction, over %.0e",
                       NOW(NVLINK_BIT_ERROR_RATIO), MOST_BIT_ERROR_RATIO);
    }
}

// With a dead fabric manager, a GPU is "in progress" for ever.
static void judge_fabric_state(struct fabric_clues clues, const struct reading *now,
                               struct result *result) {
    const bool joining = NOW(FABRIC_STATE) == FABRIC_IN_PROGRESS;
    if (joining && clues.driver_age_seconds < FABRIC_START_SECONDS) {
        result_finding(result, FINDING_FABRIC_STARTING,
                       "the GPU is still joining its NVLink fabric");
    } else if (joining || NOW(FABRIC_STATE) == FABRIC_NOT_STARTED) {
        result_finding(result, FINDING_FABRIC_DOWN,
                       "the GPU has not joined its NVLink fabric: is the fabric manager running?");
    } else if (NOW(FABRIC_STATE) == FABRIC_COMPLETED && NOW(FABRIC_STATUS) > 0) {
        result_finding(result, FINDING_FABRIC_DOWN,
                       "the GPU failed to join its NVLink fabric (NVML error %.0f)",
                       NOW(FABRIC_STATUS));
    }
}

static void judge_fabric_health(unsigned mask, struct result *result) {
    static const struct {
        enum fabric_health field;
        enum finding_code code;
        const char *text;
    } TROUBLES[] = {
        {FABRIC_ROUTE_UNHEALTHY, FINDING_FABRIC_UNHEALTHY, "has an unhealthy route"},
        {FABRIC_BANDWIDTH_DEGRADED, FINDING_FABRIC_UNHEALTHY, "has lost bandwidth"},
        {FABRIC_ROUTE_RECOVERING, FINDING_FABRIC_RECOVERY, "is recovering a route"},
        {FABRIC_TIMEOUT_RECOVERING, FINDING_FABRIC_RECOVERY, "is recovering from a timeout"},
    };
    for (size_t i = 0; i < COUNT_OF(TROUBLES); i++) {
        if ((mask >> TROUBLES[i].field & 0x3) == 1) {
            result_finding(result, TROUBLES[i].code, "the GPU's NVLink fabric %s",
                           TROUBLES[i].text);
        }
    }
    const unsigned mistake = mask >> FABRIC_MISCONFIGURED & 0xf;
    if (mistake > 1) {
        result_finding(result, FINDING_FABRIC_UNHEALTHY,
                       "the GPU's NVLink fabric is set up wrongly (NVML's cause %u): see "
                       "`nvidia-smi -q`",
                       mistake);
    }
}

void judge_nvlinks(const struct device *device, struct fabric_clues clues,
                   const struct reading *now, struct result *result) {
    judge_fabric_state(clues, now, result);
    if (NOW(FABRIC_HEALTH) > 0) {
        judge_fabric_health((unsigned)NOW(FABRIC_HEALTH), result);
    }
    if (!nvlinks_are_judged(device)) {
        return;
    }
    if (NOW(NVLINKS_UP) > 0) {
        judge_some_links_up(now, result);
    } else if (NOW(NVLINKS_UP) == 0 && !findings_have(&result->findings, FINDING_FABRIC_DOWN)) {
        judge_no_link_up(device, clues, now, result);
    }
}
