// The things that sensors.h reads.
#pragma once

#include "gpubench/device.h"

// In base units. On a MIG slice, all but the memory are those of the whole card.
enum sensor {
#define METRIC(sensor, ...) SENSOR_##sensor,
#include "sensors/metrics.def"
#undef METRIC
    SENSOR_SLOWDOWNS, // a set of enum slowdown
    SENSOR_COUNT,
};

#define SENSOR_BIT(sensor) (UINT64_C(1) << (sensor))
#define SENSORS_ALL (SENSOR_BIT(SENSOR_COUNT) - 1)

enum recovery_action {
    RECOVERY_NONE,
    RECOVERY_RESET,
    RECOVERY_REBOOT,
    RECOVERY_DRAIN_PEER_TRAFFIC,
    RECOVERY_DRAIN_AND_RESET,
    RECOVERY_IMEX_DOMAIN,
    RECOVERY_BUS_RESET,
    RECOVERY_SYSTEM_REBOOT,
};

enum fabric_state { FABRIC_NONE, FABRIC_NOT_STARTED, FABRIC_IN_PROGRESS, FABRIC_COMPLETED };

// The first bit of each field of the fabric's health mask. A field of two bits is 1 where its
// trouble is present. The last has four, and names a mistake from 2 on.
enum fabric_health {
    FABRIC_BANDWIDTH_DEGRADED = 0,
    FABRIC_ROUTE_RECOVERING = 2,
    FABRIC_ROUTE_UNHEALTHY = 4,
    FABRIC_TIMEOUT_RECOVERING = 6,
    FABRIC_MISCONFIGURED = 8,
};

// Why the clocks are held down.
enum slowdown {
    SLOWDOWN_POWER_CAP = 0x04, // normal under load
    SLOWDOWN_HARDWARE = 0x08,
    SLOWDOWN_SOFTWARE_THERMAL = 0x20,
    SLOWDOWN_HARDWARE_THERMAL = 0x40,
    SLOWDOWN_POWER_BRAKE = 0x80,
};

struct reading {
    double value;            // NaN when unknown
    const char *why_unknown; // NULL when valid; lasts as long as the process
};

enum { NVLINK_LIMIT = 18 };

// Those that are up.
struct nvlinks {
    bool known;
    int to_switch, direct;
    char far_ends[NVLINK_LIMIT][32]; // the PCI address at the end of each direct one
    double bytes_per_second;         // of one link, one way; NaN when unknown
};

enum { PROCESSES_KEPT = 64 };

struct gpu_process {
    unsigned pid;  // as the driver numbers it
    char name[32]; // empty where the pid belongs to another namespace
    double bytes;  // NaN when unknown
};

struct gpu_processes {
    struct gpu_process items[PROCESSES_KEPT];
    size_t count;
    double own_bytes; // what the driver charges to this process; NaN when unknown
    const char *why_unknown;
};

// "GPU 3 (NVML error 999)", or several; empty where there is none.
struct lost_gpus {
    char text[512];
};

enum { XID_LIMIT = 256, SLOWDOWN_BITS = 8 };

// What NVML has said of the card in place of an answer.
enum driver_error {
    DRIVER_ERROR_GPU_LOST = 1,
    DRIVER_ERROR_RESET_REQUIRED = 2,
    DRIVER_ERROR_CORRUPT_INFOROM = 4,
    DRIVER_ERROR_NO_POWER = 8,
    DRIVER_ERROR_INTERRUPTS = 16,
    DRIVER_ERROR_INTERNAL_ERROR = 32, // twice in a row
    DRIVER_ERROR_NO_ANSWER = 64,
};

// Counts that only grow, so that any number of watchers can compare a before with an after.
struct sensor_events {
    uint32_t xids[XID_LIMIT];          // by number, since the first call; larger ones count as 0
    uint32_t slowdowns[SLOWDOWN_BITS]; // by bit: the readings of SENSOR_SLOWDOWNS that had it
    const char *why_no_xids;
    unsigned driver_errors; // all so far
    bool alone_in_vm;       // the only GPU of a virtual machine
    int mig_instance;       // of this slice; -1 for a whole card
};
