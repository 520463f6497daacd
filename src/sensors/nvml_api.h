// The few parts of NVML that we use, declared here because some toolkits lack nvml.h.
// tests/unit/test_declarations.c holds them against NVIDIA's header.
#pragma once

#include "gpubench/base.h"

enum nvml_code {
    NVML_OK = 0,
    NVML_BAD_ARGUMENT = 2,
    NVML_NOT_SUPPORTED = 3,
    NVML_NO_PERMISSION = 4,
    NVML_NOT_FOUND = 6,
    NVML_NO_POWER = 8,
    NVML_NO_DRIVER = 9,
    NVML_TIMED_OUT = 10,
    NVML_INTERRUPT_TROUBLE = 11,
    NVML_NO_FUNCTION = 13,
    NVML_CORRUPT_INFOROM = 14,
    NVML_GPU_LOST = 15,
    NVML_RESET_REQUIRED = 16,
    NVML_BLOCKED = 17, // by the operating system, as by a cgroup
    NVML_VERSION_MISMATCH = 18,
    NVML_NOT_READY = 27,
    NVML_INTERNAL_ERROR = 999,
};

enum {
    NVML_DIE_TEMPERATURE = 0,
    NVML_SM_CLOCK = 1,
    NVML_MEMORY_CLOCK = 2,
    NVML_CORRECTED = 0,
    NVML_UNCORRECTABLE = 1,
    NVML_SINCE_DRIVER_LOAD = 0,
    NVML_OVER_LIFETIME = 1,
    NVML_SLOWDOWN_THRESHOLD = 1,
    NVML_MEMORY_THRESHOLD = 2,
    NVML_OPERATING_THRESHOLD = 3,
    NVML_PASSED_THROUGH = 1,
    NVML_VGPU_GUEST = 2,
    NVML_XID_EVENTS = 8,
    NVML_UUID_BYTES = 96,
    NVML_LINK_LIMIT = 18,
    NVML_FAR_END_IS_SWITCH = 2,
};

enum nvml_field_id {
    NVML_RETIRED_CORRECTED = 29,
    NVML_RETIRED_UNCORRECTABLE = 30,
    NVML_RETIREMENT_PENDING = 31,
    NVML_LINK_FLIT_ERRORS = 38,
    NVML_LINK_DATA_ERRORS = 45,
    NVML_LINK_REPLAYS = 52,
    NVML_LINK_RECOVERIES = 59,
    NVML_MEMORY_TEMPERATURE = 82,
    NVML_COMMON_LINK_SPEED = 90,
    NVML_LINKS_TO_SWITCH = 147,
    NVML_LINK_SPEED = 164,
    // From NVLink 5 on, for each link.
    NVML_LINK_MALFORMED_PACKETS = 206,
    NVML_LINK_OVERRUNS = 207,
    NVML_LINK_RECEIVE_ERRORS = 208,
    NVML_LINK_REMOTE_ERRORS = 209,
    NVML_LINK_HEADER_ERRORS = 210,
    NVML_LINK_INTEGRITY_ERRORS = 211,
    NVML_LINK_RECOVERY_EVENTS = 215,
    NVML_LINK_EFFECTIVE_ERRORS = 219,
    NVML_LINK_EFFECTIVE_BER = 220,
    NVML_LINK_SYMBOL_ERRORS = 221,
    NVML_LINK_SYMBOL_BER = 222,
    NVML_RECOVERY_ACTION = 230,
};

enum nvml_value_type { NVML_DOUBLE, NVML_UNSIGNED, NVML_UNSIGNED_LONG, NVML_UNSIGNED_LONG_LONG };

#define NVML_UNKNOWN_BYTES (~0ULL)
#define NVML_MEMORY_VERSION ((unsigned)sizeof(struct nvml_memory) | 2U << 24)
#define NVML_SRAM_VERSION ((unsigned)sizeof(struct nvml_sram) | 1U << 24)
#define NVML_FABRIC_VERSION ((unsigned)sizeof(struct nvml_fabric) | 2U << 24)
#define NVML_WHOLE_CARD 0xffffffffU // in place of a MIG instance

// Opaque handles, under NVIDIA's tags.
typedef struct nvmlDevice_st *nvml_device;
typedef struct nvmlEventSet_st *nvml_event_set;

struct nvml_memory {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

struct nvml_utilization {
    unsigned gpu, memory;
};

struct nvml_process {
    unsigned pid;
    unsigned long long bytes;
    unsigned gpu_instance, compute_instance;
};

struct nvml_event {
    nvml_device device;
    unsigned long long type, data;
    unsigned gpu_instance, compute_instance;
};

struct nvml_field {
    unsigned id, scope;
    long long timestamp, latency;
    unsigned type, code;
    union {
        double real;
        unsigned narrow;
        unsigned long long wide;
    } value;
};

struct nvml_sram {
    unsigned version;
    unsigned long long lifetime_parity, lifetime_sec_ded, other_counts[9];
    unsigned threshold_exceeded;
};

struct nvml_fabric {
    unsigned version;
    unsigned char cluster[16];
    unsigned status, clique;
    unsigned char state;
    unsigned health;
};

struct nvml_unrepairable {
    unsigned flag;
};

struct nvml_pci {
    char short_address[16];
    unsigned domain, bus, device, ids[2];
    char address[32];
};

struct nvml_confidential {
    unsigned environment, enabled, tools_mode;
};

// Each is X(our name, NVIDIA's name, parameters). All return an enum nvml_code.
// clang-format off
#define NVML_REQUIRED_CALLS(X)                                                                     \
    X(init, nvmlInit_v2, (void))                                                                   \
    X(by_uuid, nvmlDeviceGetHandleByUUID, (const char *, nvml_device *))                           \
    X(by_pci_address, nvmlDeviceGetHandleByPciBusId_v2, (const char *, nvml_device *))             \
    X(uuid, nvmlDeviceGetUUID, (nvml_device, char *, unsigned))

#define NVML_OPTIONAL_CALLS(X)                                                                     \
    X(card_of_slice, nvmlDeviceGetDeviceHandleFromMigDeviceHandle, (nvml_device, nvml_device *))   \
    X(driver, nvmlSystemGetDriverVersion, (char *, unsigned))                                      \
    X(serial, nvmlDeviceGetSerial, (nvml_device, char *, unsigned))                                \
    X(count, nvmlDeviceGetCount_v2, (unsigned *))                                                  \
    X(by_index, nvmlDeviceGetHandleByIndex_v2, (unsigned, nvml_device *))                          \
    X(index, nvmlDeviceGetIndex, (nvml_device, unsigned *))                                        \
    X(model, nvmlDeviceGetName, (nvml_device, char *, unsigned))                                   \
    X(pci, nvmlDeviceGetPciInfo_v3, (nvml_device, struct nvml_pci *))                              \
    X(capability, nvmlDeviceGetCudaComputeCapability, (nvml_device, int *, int *))                 \
    X(mig_mode, nvmlDeviceGetMigMode, (nvml_device, unsigned *, unsigned *))                       \
    X(validate_inforom, nvmlDeviceValidateInforom, (nvml_device))                                  \
    X(unrepairable, nvmlDeviceGetUnrepairableMemoryFlag_v1,                                        \
      (nvml_device, struct nvml_unrepairable *))                                                   \
    X(instance_of_slice, nvmlDeviceGetGpuInstanceId, (nvml_device, unsigned *))                    \
    X(part_number, nvmlDeviceGetBoardPartNumber, (nvml_device, char *, unsigned))                  \
    X(vbios, nvmlDeviceGetVbiosVersion, (nvml_device, char *, unsigned))                           \
    X(module, nvmlDeviceGetModuleId, (nvml_device, unsigned *))                                    \
    X(virtualisation, nvmlDeviceGetVirtualizationMode, (nvml_device, unsigned *))                  \
    X(confidential, nvmlSystemGetConfComputeState, (struct nvml_confidential *))                   \
    X(default_power_limit, nvmlDeviceGetPowerManagementDefaultLimit, (nvml_device, unsigned *))    \
    X(threshold, nvmlDeviceGetTemperatureThreshold, (nvml_device, unsigned, unsigned *))           \
    X(fields, nvmlDeviceGetFieldValues, (nvml_device, int, struct nvml_field *))                   \
    X(sram, nvmlDeviceGetSramEccErrorStatus, (nvml_device, struct nvml_sram *))                    \
    X(nvlink_state, nvmlDeviceGetNvLinkState, (nvml_device, unsigned, unsigned *))                 \
    X(far_kind, nvmlDeviceGetNvLinkRemoteDeviceType, (nvml_device, unsigned, unsigned *))          \
    X(far_end, nvmlDeviceGetNvLinkRemotePciInfo_v2, (nvml_device, unsigned, struct nvml_pci *))    \
    X(fabric, nvmlDeviceGetGpuFabricInfoV, (nvml_device, struct nvml_fabric *))                    \
    X(replays, nvmlDeviceGetPcieReplayCounter, (nvml_device, unsigned *))                          \
    X(power, nvmlDeviceGetPowerUsage, (nvml_device, unsigned *))                                   \
    X(power_limit, nvmlDeviceGetEnforcedPowerLimit, (nvml_device, unsigned *))                     \
    X(energy, nvmlDeviceGetTotalEnergyConsumption, (nvml_device, unsigned long long *))            \
    X(temperature, nvmlDeviceGetTemperature, (nvml_device, unsigned, unsigned *))                  \
    X(clock, nvmlDeviceGetClockInfo, (nvml_device, unsigned, unsigned *))                          \
    X(slowdowns, nvmlDeviceGetCurrentClocksThrottleReasons, (nvml_device, unsigned long long *))   \
    X(utilization, nvmlDeviceGetUtilizationRates, (nvml_device, struct nvml_utilization *))        \
    X(ecc, nvmlDeviceGetTotalEccErrors, (nvml_device, unsigned, unsigned, unsigned long long *))   \
    X(remaps, nvmlDeviceGetRemappedRows,                                                           \
      (nvml_device, unsigned *, unsigned *, unsigned *, unsigned *))                               \
    X(link_generation, nvmlDeviceGetCurrPcieLinkGeneration, (nvml_device, unsigned *))             \
    X(link_width, nvmlDeviceGetCurrPcieLinkWidth, (nvml_device, unsigned *))                       \
    X(link_max_generation, nvmlDeviceGetMaxPcieLinkGeneration, (nvml_device, unsigned *))          \
    X(link_max_width, nvmlDeviceGetMaxPcieLinkWidth, (nvml_device, unsigned *))                    \
    X(memory, nvmlDeviceGetMemoryInfo_v2, (nvml_device, struct nvml_memory *))                     \
    X(processes, nvmlDeviceGetComputeRunningProcesses_v3,                                          \
      (nvml_device, unsigned *, struct nvml_process *))                                            \
    X(make_event_set, nvmlEventSetCreate, (nvml_event_set *))                                      \
    X(register_events, nvmlDeviceRegisterEvents,                                                   \
      (nvml_device, unsigned long long, nvml_event_set))                                           \
    X(next_event, nvmlEventSetWait_v2, (nvml_event_set, struct nvml_event *, unsigned))
// clang-format on

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator cannot be bracketed
#define NVML_POINTER(name, symbol, parameters) unsigned(*name) parameters;

struct nvml_calls {
    NVML_REQUIRED_CALLS(NVML_POINTER)
    NVML_OPTIONAL_CALLS(NVML_POINTER)
};
