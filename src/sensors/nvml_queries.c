#include "sensors/nvml_queries.h"

#include "core/clock.h"
#include "sensors/nvml_links.h"

#include <math.h>

// A query's function leaves a value for each of its sensors, and returns NVML's code.
struct nvml_query {
    enum sensor first;
    unsigned (*read)(struct nvml_card *nvml, unsigned which, double *values);
    unsigned which;
    double scale;       // to base units
    double least, most; // what a real card can give; anything else is unknown
    int more;           // sensors after the first
};

#define READER(name)                                                                               \
    static unsigned name(struct nvml_card *nvml, __attribute__((unused)) unsigned which,           \
                         double *values)

#define NUMBER_READER(call, type, ...)                                                             \
    READER(read_##call) {                                                                          \
        type number = 0;                                                                           \
        unsigned code = NVML_CALL(nvml, call, __VA_ARGS__, &number);                               \
        values[0] = (double)number;                                                                \
        return code;                                                                               \
    }

NUMBER_READER(power, unsigned, nvml->card)
NUMBER_READER(power_limit, unsigned, nvml->card)
NUMBER_READER(default_power_limit, unsigned, nvml->card)
NUMBER_READER(energy, unsigned long long, nvml->card)
NUMBER_READER(temperature, unsigned, nvml->card, which)
NUMBER_READER(threshold, unsigned, nvml->card, which)
NUMBER_READER(clock, unsigned, nvml->card, which)
NUMBER_READER(replays, unsigned, nvml->card)
NUMBER_READER(link_generation, unsigned, nvml->card)
NUMBER_READER(link_width, unsigned, nvml->card)
NUMBER_READER(link_max_generation, unsigned, nvml->card)
NUMBER_READER(link_max_width, unsigned, nvml->card)
NUMBER_READER(ecc, unsigned long long, nvml->card, which % 2, which / 2)

#define ECC(kind, period) ((period) * 2 + (kind))

READER(read_remaps) {
    unsigned fields[4] = {0};
    unsigned code =
        NVML_CALL(nvml, remaps, nvml->card, &fields[0], &fields[1], &fields[2], &fields[3]);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        values[i] = fields[i];
    }
    return code;
}

READER(read_sram) {
    struct nvml_sram sram = {.version = NVML_SRAM_VERSION};
    unsigned code = NVML_CALL(nvml, sram, nvml->card, &sram);
    values[0] = (double)sram.lifetime_parity + (double)sram.lifetime_sec_ded;
    values[1] = sram.threshold_exceeded;
    return code;
}

// A sign of trouble is read a few more times, so that the counts tell a moment from a state. The
// bare hardware bit also shows while a healthy card changes its clocks, so at first it is ignored.
READER(read_slowdowns) {
    enum { READS = 4 };
    const double pause_seconds = 0.01;
    const unsigned hardware = SLOWDOWN_HARDWARE | SLOWDOWN_HARDWARE_THERMAL | SLOWDOWN_POWER_BRAKE;
    const unsigned trouble = hardware | SLOWDOWN_SOFTWARE_THERMAL;
    unsigned seen = 0;
    unsigned long long reasons = trouble;
    for (int read = 0; read < READS && (reasons & trouble); read++) {
        clock_sleep(read ? pause_seconds : 0);
        if (NVML_CALL(nvml, slowdowns, nvml->card, &reasons) != NVML_OK) {
            reasons = seen; // what has been seen is worth asking about again
            continue;
        }
        unsigned counted = (unsigned)reasons & (trouble | SLOWDOWN_POWER_CAP);
        counted &= read == 0 && (counted & hardware) == SLOWDOWN_HARDWARE ? ~hardware : ~0U;
        for (int bit = 0; bit < SLOWDOWN_BITS; bit++) {
            nvml->events.slowdowns[bit] += counted >> bit & 1;
        }
        seen |= counted;
    }
    values[0] = seen;
    return seen ? NVML_OK : nvml->code;
}

READER(read_unrepairable) {
    struct nvml_unrepairable memory = {0};
    unsigned code = NVML_CALL(nvml, unrepairable, nvml->card, &memory);
    values[0] = memory.flag != 0;
    return code;
}

// It takes 70 ms, so a process reads it only once.
READER(read_inforom) {
    if (!nvml->inforom_read) {
        nvml->inforom_read = true;
        nvml->inforom_code = NVML_CALL(nvml, validate_inforom, nvml->card);
    }
    values[0] = nvml->inforom_code == NVML_CORRUPT_INFOROM;
    return values[0] > 0 ? NVML_OK : nvml->inforom_code;
}

READER(read_fabric) {
    struct nvml_fabric fabric = {.version = NVML_FABRIC_VERSION};
    unsigned code = NVML_CALL(nvml, fabric, nvml->card, &fabric);
    values[0] = fabric.state;
    values[1] = fabric.status;
    values[2] = fabric.health;
    return code;
}

READER(read_utilization) {
    struct nvml_utilization percent = {0};
    unsigned code = NVML_CALL(nvml, utilization, nvml->card, &percent);
    values[0] = percent.gpu / 100.0;
    return code;
}

READER(read_memory) {
    struct nvml_memory memory = {.version = NVML_MEMORY_VERSION};
    unsigned code = NVML_CALL(nvml, memory, nvml->slice, &memory);
    values[0] = (double)memory.used;
    values[1] = (double)memory.reserved;
    return code;
}

// All bits set is how a card that has stopped answering reads.
#define COUNT_32 1, 0, UINT32_MAX - 1
#define COUNT_64 1, 0, 0x1p53
#define CELSIUS 1, 0, 150
// Some drivers give a margin in place of a limit.
#define CELSIUS_LIMIT 1, 60, 130
#define WATTS 1e-3, 0, 5000
#define HERTZ 1e6, 0, 5e10

// They are read in this order, so that the gravest signs are known even if NVML hangs later.
static const struct nvml_query QUERIES[] = {
    {SENSOR_ROWS_REMAPPED_CORRECTED, read_remaps, 0, COUNT_32, 3},
    {SENSOR_RECOVERY_ACTION, nvml_read_field, NVML_RECOVERY_ACTION, 1, 0, 255, 0},
    {SENSOR_ECC_UNCORRECTABLE, read_ecc, ECC(NVML_UNCORRECTABLE, NVML_SINCE_DRIVER_LOAD), COUNT_64,
     0},
    {SENSOR_ECC_CORRECTED, read_ecc, ECC(NVML_CORRECTED, NVML_SINCE_DRIVER_LOAD), COUNT_64, 0},
    {SENSOR_ECC_UNCORRECTABLE_EVER, read_ecc, ECC(NVML_UNCORRECTABLE, NVML_OVER_LIFETIME), COUNT_64,
     0},
    {SENSOR_SRAM_UNCORRECTABLE_EVER, read_sram, 0, COUNT_32, 1},
    {SENSOR_MEMORY_UNREPAIRABLE, read_unrepairable, 0, 1, 0, 1, 0},
    {SENSOR_PAGES_RETIRED_CORRECTED, nvml_read_field, NVML_RETIRED_CORRECTED, COUNT_32, 0},
    {SENSOR_PAGES_RETIRED_UNCORRECTABLE, nvml_read_field, NVML_RETIRED_UNCORRECTABLE, COUNT_32, 0},
    {SENSOR_RETIREMENT_PENDING, nvml_read_field, NVML_RETIREMENT_PENDING, 1, 0, 1, 0},
    {SENSOR_SLOWDOWNS, read_slowdowns, 0, COUNT_32, 0},
    {SENSOR_TEMPERATURE, read_temperature, NVML_DIE_TEMPERATURE, CELSIUS, 0},
    {SENSOR_SLOWDOWN_TEMPERATURE, read_threshold, NVML_SLOWDOWN_THRESHOLD, CELSIUS_LIMIT, 0},
    {SENSOR_MAX_TEMPERATURE, read_threshold, NVML_OPERATING_THRESHOLD, CELSIUS_LIMIT, 0},
    {SENSOR_MEMORY_TEMPERATURE, nvml_read_field, NVML_MEMORY_TEMPERATURE, CELSIUS, 0},
    {SENSOR_MAX_MEMORY_TEMPERATURE, read_threshold, NVML_MEMORY_THRESHOLD, CELSIUS_LIMIT, 0},
    {SENSOR_NVLINKS, nvml_count_nvlinks, 0, COUNT_32, 1},
    {SENSOR_NVLINKS_TO_SWITCH, nvml_read_field, NVML_LINKS_TO_SWITCH, COUNT_32, 0},
    {SENSOR_NVLINK_ERRORS, nvml_nvlink_errors, 0, COUNT_64, 0},
    {SENSOR_NVLINK_RECOVERIES, nvml_nvlink_recoveries, 0, COUNT_64, 0},
    {SENSOR_NVLINK_BIT_ERROR_RATIO, nvml_nvlink_bit_errors, 0, 1, 0, 1, 0},
    {SENSOR_FABRIC_STATE, read_fabric, 0, COUNT_32, 2},
    {SENSOR_PCIE_REPLAYS, read_replays, 0, COUNT_32, 0},
    {SENSOR_PCIE_GENERATION, read_link_generation, 0, 1, 1, 10, 0},
    {SENSOR_PCIE_WIDTH, read_link_width, 0, 1, 1, 32, 0},
    {SENSOR_PCIE_MAX_GENERATION, read_link_max_generation, 0, 1, 1, 10, 0},
    {SENSOR_PCIE_MAX_WIDTH, read_link_max_width, 0, 1, 1, 32, 0},
    {SENSOR_POWER, read_power, 0, WATTS, 0},
    {SENSOR_POWER_LIMIT, read_power_limit, 0, WATTS, 0},
    {SENSOR_DEFAULT_POWER_LIMIT, read_default_power_limit, 0, WATTS, 0},
    {SENSOR_ENERGY, read_energy, 0, 1e-3, 0, 1e13, 0},
    {SENSOR_SM_CLOCK, read_clock, NVML_SM_CLOCK, HERTZ, 0},
    {SENSOR_MEMORY_CLOCK, read_clock, NVML_MEMORY_CLOCK, HERTZ, 0},
    {SENSOR_UTILIZATION, read_utilization, 0, 1, 0, 1, 0},
    {SENSOR_MEMORY_USED, read_memory, 0, COUNT_64, 1},
    {SENSOR_INFOROM_CORRUPT, read_inforom, 0, 1, 0, 1, 0},
};

uint64_t nvml_query_sensors(size_t index) {
    return index < COUNT_OF(QUERIES)
               ? (SENSOR_BIT(QUERIES[index].more + 1) - 1) << QUERIES[index].first
               : 0;
}

void nvml_read(struct nvml_card *nvml, size_t index, struct reading readings[SENSOR_COUNT]) {
    const struct nvml_query *query = &QUERIES[index];
    double values[SENSOR_COUNT] = {0};
    const char *why = nvml_why(query->read(nvml, query->which, values));
    for (int i = 0; i <= query->more; i++) {
        // Dividing keeps 300,000 mW exactly 300 W.
        double value =
            query->scale < 1 ? values[i] / round(1 / query->scale) : values[i] * query->scale;
        bool possible = value >= query->least && value <= query->most;
        readings[query->first + i] =
            !why && possible ? (struct reading){value, NULL}
                             : (struct reading){NAN, why ? why : "NVML gave an impossible value"};
    }
}
