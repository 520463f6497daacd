#include "check/health.h"

#include "check/findings.h"
#include "core/clock.h"
#include "core/units.h"

#include <math.h>

// A card has 512 spare rows, and could retire about 64 pages.
static const double MANY_REMAPPED_ROWS = 128;
static const double MOST_RETIRED_PAGES = 62;
// A stuck bit that is read again and again soon passes this; chance upsets never do.
static const double MANY_CORRECTED_ERRORS = 10000;
// For a card that does not give its own limit. No NVIDIA GPU is meant to run this hot.
static const double ANY_SLOWDOWN_CELSIUS = 100;
// DCGM allows 80 replays in a test, and 62 a minute on the fastest link.
static const double PCIE_REPLAYS_ALLOWED = 80;
static const double PCIE_REPLAYS_A_MINUTE = 62;
// The readings that must show a slowdown before it is more than a moment.
enum { LASTING_SLOWDOWN_READINGS = 3 };

#define NOW(sensor) (now[SENSOR_##sensor].value)
#define GROWTH(sensor) (after[SENSOR_##sensor].value - before[SENSOR_##sensor].value)

static void judge_recovery_action(double action, struct result *result) {
    if (action == RECOVERY_REBOOT || action == RECOVERY_SYSTEM_REBOOT) {
        result_finding(result, FINDING_REBOOT_REQUIRED, "the driver asks for a reboot of the node");
    } else if (action == RECOVERY_DRAIN_PEER_TRAFFIC || action == RECOVERY_IMEX_DOMAIN) {
        result_finding(result, FINDING_FABRIC_RECOVERY,
                       "the driver asks for the traffic between GPUs to be stopped");
    } else if (action > RECOVERY_NONE) {
        result_finding(result, FINDING_RESET_REQUIRED, "the driver asks for a reset of the GPU");
    }
}

static void judge_memory(const struct reading *now, struct result *result) {
    if (NOW(REMAP_FAILED) > 0) {
        result_finding(result, FINDING_REMAP_FAILED,
                       "a row remap has failed: the GPU needs replacing");
    }
    if (NOW(MEMORY_UNREPAIRABLE) > 0) {
        result_finding(result, FINDING_MEMORY_UNREPAIRABLE,
                       "the memory has a fault that the card cannot repair");
    }
    if (NOW(SRAM_THRESHOLD_EXCEEDED) > 0) {
        result_finding(result, FINDING_SRAM_ERRORS,
                       "on-chip memory has had more uncorrectable errors than NVIDIA allows");
    }
    double pages = NOW(PAGES_RETIRED_CORRECTED) + NOW(PAGES_RETIRED_UNCORRECTABLE);
    if (pages > MOST_RETIRED_PAGES) {
        result_finding(result, FINDING_RETIRED_PAGES_FULL,
                       "%.0f memory pages have been retired, and few more can be", pages);
    }
    if (NOW(REMAP_PENDING) > 0) {
        result_finding(result, FINDING_REMAP_PENDING, "a row remap is pending: reset the GPU");
    }
    if (NOW(RETIREMENT_PENDING) > 0) {
        result_finding(result, FINDING_RETIREMENT_PENDING,
                       "a bad memory page stays in use until the GPU is reset");
    }
    if (NOW(ECC_UNCORRECTABLE) > 0) {
        result_finding(result, FINDING_ECC_UNCORRECTABLE,
                       "uncorrectable ECC errors since the driver was loaded: %.0f",
                       NOW(ECC_UNCORRECTABLE));
    }
    double rows = NOW(ROWS_REMAPPED_CORRECTED) + NOW(ROWS_REMAPPED_UNCORRECTABLE);
    if (rows >= MANY_REMAPPED_ROWS) {
        result_finding(result, FINDING_ROWS_REMAPPED_MANY,
                       "%.0f memory rows have been remapped: the memory is wearing out", rows);
    }
    if (NOW(ECC_CORRECTED) >= MANY_CORRECTED_ERRORS) {
        result_finding(result, FINDING_ECC_CORRECTED_MANY,
                       "ECC has corrected %.0f errors since the driver was loaded",
                       NOW(ECC_CORRECTED));
    }
}

// A card is meant to hold itself at its operating limit, and to slow down at the next.
static void judge_heat_and_power(const struct reading *now, struct result *result) {
    double slowdown =
        isnan(NOW(SLOWDOWN_TEMPERATURE)) ? ANY_SLOWDOWN_CELSIUS : NOW(SLOWDOWN_TEMPERATURE);
    if (NOW(TEMPERATURE) > slowdown) {
        result_finding(result, FINDING_OVERHEATED, "the GPU is at %.0f C, over its limit of %.0f C",
                       NOW(TEMPERATURE), slowdown);
    } else if (NOW(TEMPERATURE) > NOW(MAX_TEMPERATURE)) {
        result_finding(result, FINDING_TOO_WARM, "the GPU is over its operating limit of %.0f C",
                       NOW(MAX_TEMPERATURE));
    }
    if (NOW(MEMORY_TEMPERATURE) > NOW(MAX_MEMORY_TEMPERATURE)) {
        result_finding(result, FINDING_TOO_WARM, "the memory is over its operating limit of %.0f C",
                       NOW(MAX_MEMORY_TEMPERATURE));
    }
    if (NOW(POWER_LIMIT) < 0.99 * NOW(DEFAULT_POWER_LIMIT)) {
        result_finding(result, FINDING_POWER_LIMIT_LOWERED,
                       "the power limit is set to %s, under the card's default of %s",
                       quantity(NOW(POWER_LIMIT), UNIT_WATTS).text,
                       quantity(NOW(DEFAULT_POWER_LIMIT), UNIT_WATTS).text);
    }
}

static bool too_many_replays(double replays, double seconds) {
    return replays > PCIE_REPLAYS_ALLOWED + PCIE_REPLAYS_A_MINUTE * seconds / 60;
}

void judge_card_state(const struct reading *now, struct result *result) {
    judge_memory(now, result);
    judge_recovery_action(NOW(RECOVERY_ACTION), result);
    judge_heat_and_power(now, result);
    // The clock counts from boot, and the replays from no earlier.
    if (too_many_replays(NOW(PCIE_REPLAYS), clock_seconds())) {
        result_finding(result, FINDING_PCIE_REPLAYS, "the PCIe link has had to resend %.0f packets",
                       NOW(PCIE_REPLAYS));
    }
}

// Warnings carry no counts, so that judging again repeats them and adds none.
void judge_card_changes(const struct reading *before, const struct reading *after, double seconds,
                        struct result *result) {
    if (GROWTH(ECC_UNCORRECTABLE) > 0) {
        result_finding(result, FINDING_ECC_UNCORRECTABLE,
                       "new uncorrectable ECC errors during the work");
    }
    if (GROWTH(REMAP_FAILED) > 0) {
        result_finding(result, FINDING_REMAP_FAILED,
                       "a memory row went bad and could not be remapped");
    }
    if (GROWTH(REMAP_PENDING) > 0 || GROWTH(ROWS_REMAPPED_UNCORRECTABLE) > 0) {
        result_finding(result, FINDING_REMAP_PENDING,
                       "a memory row went bad: reset the GPU to remap it");
    }
    if (GROWTH(ECC_CORRECTED) > 0) {
        result_finding(result, FINDING_ECC_CORRECTED, "ECC corrected new errors during the work");
    }
    if (GROWTH(NVLINK_RECOVERIES) > 0 || GROWTH(NVLINKS_UP) < 0) {
        result_finding(result, FINDING_NVLINK_DOWN, "an NVLink went down during the work");
    }
    if (GROWTH(NVLINK_ERRORS) > 0) {
        result_finding(result, FINDING_NVLINK_ERRORS,
                       "NVLink had to resend damaged data during the work");
    }
    if (too_many_replays(GROWTH(PCIE_REPLAYS), seconds)) {
        result_finding(result, FINDING_PCIE_REPLAYS,
                       "the PCIe link had to resend many packets during the work");
    }
}

struct bit_rule {
    unsigned bit;
    enum finding_code code;
    const char *text;
};

static void judge_slowdowns(const struct sensor_events *before, const struct sensor_events *after,
                            struct result *result) {
    static const struct bit_rule SLOWDOWNS[] = {
        {SLOWDOWN_POWER_BRAKE, FINDING_POWER_BRAKE, "the power brake slowed the GPU"},
        {SLOWDOWN_HARDWARE_THERMAL, FINDING_THERMAL_SLOWDOWN,
         "a hardware thermal slowdown cut the GPU's clocks"},
        {SLOWDOWN_HARDWARE, FINDING_HARDWARE_SLOWDOWN, "a hardware slowdown cut the GPU's clocks"},
        {SLOWDOWN_SOFTWARE_THERMAL, FINDING_THERMAL_THROTTLING,
         "a software thermal slowdown: the GPU lowered its clocks to keep cool"},
    };
    bool cause_known = false;
    for (const struct bit_rule *rule = SLOWDOWNS; rule < SLOWDOWNS + COUNT_OF(SLOWDOWNS); rule++) {
        uint32_t count = after->slowdowns[__builtin_ctz(rule->bit)];
        bool is_cause = rule->bit & (SLOWDOWN_POWER_BRAKE | SLOWDOWN_HARDWARE_THERMAL);
        if (count == before->slowdowns[__builtin_ctz(rule->bit)] ||
            (rule->bit == SLOWDOWN_HARDWARE && cause_known)) {
            continue;
        }
        cause_known |= is_cause;
        if (count >= LASTING_SLOWDOWN_READINGS) {
            result_finding(result, rule->code, "%s", rule->text);
        } else if (is_cause) {
            result_finding(result, FINDING_BRIEF_SLOWDOWN, "%s for a moment", rule->text);
        }
    }
}

void judge_events(const struct sensor_events *before, const struct sensor_events *after,
                  struct result *result) {
    static const struct bit_rule DRIVER_ERRORS[] = {
        {DRIVER_ERROR_GPU_LOST, FINDING_GPU_LOST, "NVML says that the GPU has fallen off the bus"},
        {DRIVER_ERROR_RESET_REQUIRED, FINDING_RESET_REQUIRED,
         "NVML says that the GPU needs a reset"},
        {DRIVER_ERROR_INTERRUPTS, FINDING_REBOOT_REQUIRED,
         "NVML says that the GPU's interrupts do not work"},
        {DRIVER_ERROR_NO_POWER, FINDING_POWER_CABLE,
         "NVML says that a power cable is not attached"},
        {DRIVER_ERROR_CORRUPT_INFOROM, FINDING_INFOROM_CORRUPT,
         "NVML says that the card's InfoROM is corrupt"},
        {DRIVER_ERROR_NO_ANSWER, FINDING_NVML_NO_ANSWER,
         "NVML does not answer, so the card's health is unknown"},
        {DRIVER_ERROR_INTERNAL_ERROR, FINDING_NVML_ERROR,
         "NVML gave an internal error in place of a reading"},
    };
    for (const struct bit_rule *rule = DRIVER_ERRORS;
         rule < DRIVER_ERRORS + COUNT_OF(DRIVER_ERRORS); rule++) {
        if (after->driver_errors & ~before->driver_errors & rule->bit) {
            result_finding(result, rule->code, "%s", rule->text);
        }
    }
    judge_slowdowns(before, after, result);
}
