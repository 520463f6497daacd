// A stand-in libnvidia-ml.so.1, which the real loader finds. docs/simulator.md lists its settings.
#include "nvml_device.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { POWER_WATTS = 250, LIMIT_WATTS = 300 };

static struct nvmlDevice_st cards[SIM_MAX_GPUS], slices[SIM_MAX_GPUS];

static int64_t milliseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

unsigned touch(int gpu, const char *call) {
    static int64_t calls[SIM_MAX_GPUS];
    const int64_t number = ++calls[gpu];
    if (sim_setting("nvml-trace", gpu, 0)) {
        fprintf(stderr, "simulator: NVML call %lld on GPU %d: %s\n", (long long)number, gpu, call);
    }
    while (number == sim_setting("nvml-hang", gpu, 0)) {
        pause();
    }
    if (sim_setting("nvml-delay-at", gpu, number) == number) {
        usleep((useconds_t)sim_setting("nvml-delay-ms", gpu, 0) * 1000);
    }
    const bool refused = sim_setting("nvml-code-at", gpu, number) == number &&
                         sim_setting("nvml-code-from", gpu, 0) <= number;
    return refused ? (unsigned)sim_setting("nvml-code", gpu, NVML_OK) : NVML_OK;
}

unsigned query(nvml_device device, const char *call, bool of_data_centres) {
    unsigned code = touch(device->gpu, call);
    bool lacks_it = device->slice || (of_data_centres && setting(device, "nvml-partial", 0));
    return code == NVML_OK && lacks_it ? NVML_NOT_SUPPORTED : code;
}

static nvml_device handle(int gpu, bool slice) {
    nvml_device device = slice ? &slices[gpu] : &cards[gpu];
    device->gpu = gpu;
    device->slice = slice;
    return device;
}

// On a sliced GPU the simulator's UUID is the slice's, and the card has another.
static void write_uuid(nvml_device device, char *text, size_t size) {
    unsigned char bytes[16];
    sim_uuid(device->gpu, bytes);
    bytes[8] ^= !device->slice && setting(device, "mig", 0);
    size_t length = (size_t)snprintf(text, size, device->slice ? "MIG" : "GPU");
    for (int i = 0; i < 16; i++) {
        bool dash = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        length +=
            (size_t)snprintf(text + length, size - length, "%s%02x", dash ? "-" : "", bytes[i]);
    }
}

unsigned nvmlInit_v2(void) {
    return sim_setting("nvml-missing", 0, 0) || sim_setting("no-driver", 0, 0)
               ? NVML_NO_DRIVER
               : (unsigned)sim_setting("nvml-start-code", 0, NVML_OK);
}

// Like the real one, this search touches the GPUs that it passes.
unsigned nvmlDeviceGetHandleByUUID(const char *uuid, nvml_device *device) {
    for (int gpu = 0; gpu < sim_setting("gpus", 0, 1); gpu++) {
        const unsigned code = touch(gpu, __func__);
        for (int slice = 0; slice <= (sim_setting("mig", gpu, 0) != 0); slice++) {
            char text[NVML_UUID_BYTES];
            *device = handle(gpu, slice);
            write_uuid(*device, text, sizeof text);
            if (strcmp(text, uuid) == 0) {
                return code;
            }
        }
    }
    return NVML_NOT_FOUND;
}

// GPU N is on bus N + 1. With nvml-other-bus, as in some virtual machines, NVML's differ.
unsigned nvmlDeviceGetHandleByPciBusId_v2(const char *address, nvml_device *device) {
    int gpus = (int)sim_setting("gpus", 0, 1);
    for (int gpu = 0; gpu < gpus; gpu++) {
        char text[32];
        (void)snprintf(text, sizeof text, "0000:%02x:00.0", gpu + 1);
        if (strcasecmp(text, address) == 0) {
            *device = handle((gpu + (int)sim_setting("nvml-other-bus", gpu, 0)) % gpus, false);
            return basic(*device);
        }
    }
    return NVML_NOT_FOUND;
}

// With lost-gpus=N, it also counts N that CUDA does not.
unsigned nvmlDeviceGetCount_v2(unsigned *count) {
    *count = (unsigned)(sim_setting("gpus", 0, 1) + sim_setting("lost-gpus", 0, 0));
    return NVML_OK;
}

unsigned nvmlDeviceGetHandleByIndex_v2(unsigned index, nvml_device *device) {
    *device = handle((int)index, false);
    return index < sim_setting("gpus", 0, 1) ? NVML_OK
                                             : (unsigned)sim_setting("lost-code", 0, NVML_GPU_LOST);
}

// The library keeps these from when it made the handle, so they do not touch the card.
unsigned nvmlDeviceGetIndex(nvml_device device, unsigned *index) {
    *index = (unsigned)device->gpu;
    return NVML_OK;
}

unsigned nvmlDeviceGetName(nvml_device device, char *name, unsigned size) {
    (void)snprintf(name, size, "Simulated %s", sim_card(device->gpu)->model);
    return NVML_OK;
}

unsigned nvmlDeviceGetPciInfo_v3(nvml_device device, struct nvml_pci *pci) {
    *pci = (struct nvml_pci){.bus = (unsigned)device->gpu + 1};
    return NVML_OK;
}

unsigned nvmlDeviceGetCudaComputeCapability(nvml_device device, int *major, int *minor) {
    *major = sim_card(device->gpu)->compute_capability / 10;
    *minor = sim_card(device->gpu)->compute_capability % 10;
    return NVML_OK;
}

unsigned nvmlDeviceGetMigMode(nvml_device device, unsigned *now, unsigned *pending) {
    *now = *pending = (unsigned)setting(device, "mig", 0);
    return NVML_OK;
}

unsigned nvmlDeviceGetGpuInstanceId(nvml_device slice, unsigned *instance) {
    *instance = 1;
    return slice->slice ? NVML_OK : NVML_BAD_ARGUMENT;
}

unsigned nvmlDeviceGetUUID(nvml_device device, char *uuid, unsigned size) {
    write_uuid(device, uuid, size);
    return NVML_OK;
}

unsigned nvmlDeviceGetDeviceHandleFromMigDeviceHandle(nvml_device slice, nvml_device *card) {
    *card = handle(slice->gpu, false);
    return NVML_OK;
}

unsigned nvmlSystemGetDriverVersion(char *version, unsigned size) {
    (void)snprintf(version, size, "580.%02d.00", (int)sim_setting("driver", -1, 0));
    return NVML_OK;
}

unsigned nvmlDeviceGetSerial(nvml_device device, char *serial, unsigned size) {
    (void)snprintf(serial, size, "51000000000%02d", device->gpu);
    return advanced(device);
}

unsigned nvmlDeviceGetBoardPartNumber(nvml_device device, char *number, unsigned size) {
    (void)snprintf(number, size, "900-00000-0000-000");
    return advanced(device);
}

unsigned nvmlDeviceGetVbiosVersion(nvml_device device, char *version, unsigned size) {
    (void)snprintf(version, size, "96.00.00.00.%02d", (int)setting(device, "vbios", 1));
    return basic(device);
}

unsigned nvmlDeviceGetModuleId(nvml_device device, unsigned *module) {
    *module = (unsigned)setting(device, "module", device->gpu + 1);
    return advanced(device);
}

unsigned nvmlDeviceGetVirtualizationMode(nvml_device device, unsigned *mode) {
    *mode = setting(device, "vgpu", 0)          ? NVML_VGPU_GUEST
            : setting(device, "passthrough", 0) ? NVML_PASSED_THROUGH
                                                : 0;
    return basic(device);
}

unsigned nvmlSystemGetConfComputeState(struct nvml_confidential *mode) {
    *mode = (struct nvml_confidential){.enabled = (unsigned)sim_setting("confidential", -1, 0)};
    return NVML_OK;
}

unsigned nvmlDeviceGetPowerUsage(nvml_device device, unsigned *milliwatts) {
    *milliwatts = POWER_WATTS * 1000;
    return basic(device);
}

unsigned nvmlDeviceGetEnforcedPowerLimit(nvml_device device, unsigned *milliwatts) {
    *milliwatts = (unsigned)setting(device, "power-limit", LIMIT_WATTS) * 1000;
    return basic(device);
}

unsigned nvmlDeviceGetPowerManagementDefaultLimit(nvml_device device, unsigned *milliwatts) {
    *milliwatts = LIMIT_WATTS * 1000;
    return basic(device);
}

unsigned nvmlDeviceGetTotalEnergyConsumption(nvml_device device, unsigned long long *millijoules) {
    *millijoules = POWER_WATTS * (unsigned long long)milliseconds_now();
    return advanced(device);
}

unsigned nvmlDeviceGetClockInfo(nvml_device device, unsigned clock, unsigned *megahertz) {
    *megahertz = clock == NVML_SM_CLOCK ? (unsigned)setting(device, "sm-mhz", 1500) : 5000;
    return basic(device);
}

// With busy-ms, the process ends that long after it is first seen.
static bool is_busy(nvml_device device) {
    static int64_t first_seen;
    first_seen = first_seen ? first_seen : milliseconds_now();
    return setting(device, "busy", 0) &&
           milliseconds_now() - first_seen < setting(device, "busy-ms", INT64_MAX);
}

unsigned nvmlDeviceGetUtilizationRates(nvml_device device, struct nvml_utilization *percent) {
    percent->gpu = percent->memory =
        (unsigned)setting(device, "utilization", is_busy(device) ? 100 : 0);
    return basic(device);
}

unsigned nvmlDeviceGetCurrPcieLinkGeneration(nvml_device device, unsigned *generation) {
    *generation = (unsigned)setting(device, "pcie-generation", 4);
    return basic(device);
}

unsigned nvmlDeviceGetCurrPcieLinkWidth(nvml_device device, unsigned *lanes) {
    *lanes = (unsigned)setting(device, "pcie-width", 16);
    return basic(device);
}

unsigned nvmlDeviceGetMaxPcieLinkGeneration(nvml_device device, unsigned *generation) {
    *generation = (unsigned)setting(device, "pcie-max-generation", 4);
    return basic(device);
}

unsigned nvmlDeviceGetMaxPcieLinkWidth(nvml_device device, unsigned *lanes) {
    *lanes = (unsigned)setting(device, "pcie-max-width", 16);
    return basic(device);
}

static unsigned long long busy_bytes(nvml_device device) {
    return is_busy(device) ? setting(device, "busy-mib", 16) * MIB : 0;
}

unsigned nvmlDeviceGetMemoryInfo_v2(nvml_device device, struct nvml_memory *memory) {
    memory->reserved = 2 * MIB;
    memory->used = busy_bytes(device);
    return memory->version == NVML_MEMORY_VERSION ? touch(device->gpu, __func__)
                                                  : NVML_NOT_SUPPORTED;
}

// busy=PID puts that process on the card, and own-mib=N this one, under own-pid where a container
// hides its number. With hidden-processes none is listed.
unsigned nvmlDeviceGetComputeRunningProcesses_v3(nvml_device device, unsigned *count,
                                                 struct nvml_process *processes) {
    const struct nvml_process present[] = {
        {.pid = (unsigned)setting(device, "busy", 0), .bytes = busy_bytes(device)},
        {.pid = (unsigned)setting(device, "own-pid", getpid()),
         .bytes = sim_has_context() ? setting(device, "own-mib", 0) * MIB : 0},
    };
    *count = 0;
    for (size_t i = 0; i < COUNT_OF(present); i++) {
        if (present[i].bytes && !setting(device, "hidden-processes", 0)) {
            processes[(*count)++] = present[i];
        }
    }
    return touch(device->gpu, __func__);
}
