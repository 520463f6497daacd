// Finds the GPUs and reads their attributes.
#include "gpu/gpu.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool gpu_count(struct gpu *gpu, int *count) {
    return GPU_OK(gpu, cudaGetDeviceCount(count));
}

static void name_device(struct device *device, const struct cudaDeviceProp *properties) {
    snprintf(device->name, sizeof device->name, "%s", properties->name);
    snprintf(device->pci_address, sizeof device->pci_address, "%04x:%02x:%02x.0",
             (unsigned)properties->pciDomainID, (unsigned)properties->pciBusID,
             (unsigned)properties->pciDeviceID);
    device->sliced = strstr(device->name, " MIG ") != NULL;
    char *end = stpcpy(device->uuid, device->sliced ? "MIG" : "GPU");
    for (int i = 0; i < 16; i++) {
        bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        end += snprintf(end, 4, "%s%02x", starts_group ? "-" : "",
                        (unsigned char)properties->uuid.bytes[i]);
    }
}

static bool read_clocks(struct gpu *gpu) {
    struct device *device = &gpu->device;
    int sm_kilohertz = 0;
    int memory_kilohertz = 0;
    GPU_TRY(gpu, cudaDeviceGetAttribute(&sm_kilohertz, cudaDevAttrClockRate, device->index));
    GPU_TRY(gpu,
            cudaDeviceGetAttribute(&memory_kilohertz, cudaDevAttrMemoryClockRate, device->index));
    device->sm_clock_hertz = sm_kilohertz > 0 ? sm_kilohertz * 1e3 : NAN;
    device->memory_clock_hertz = memory_kilohertz > 0 ? memory_kilohertz * 1e3 : NAN;
    // Each pin moves two bits a clock. On an integrated GPU the reported clock and bus do not give
    // the rate: they come to twice the truth on a GB10, and to a fifth of it on an Orin.
    const bool known = device->memory_bus_bits > 0 && !device->integrated;
    device->peak_bytes_per_second =
        known ? device->memory_clock_hertz * 2 * device->memory_bus_bits / 8 : NAN;
    return true;
}

bool gpu_describe(struct gpu *gpu, int index) {
    struct cudaDeviceProp properties;
    GPU_TRY(gpu, cudaGetDeviceProperties(&properties, index));
    struct device *device = &gpu->device;
    *device = (struct device){
        .index = index,
        .node_index = -1,
        .power_limit_watts = NAN,
        .compute_capability = properties.major * 10 + properties.minor,
        .sm_count = properties.multiProcessorCount,
        .memory_bytes = properties.totalGlobalMem,
        .l2_bytes = (uint64_t)properties.l2CacheSize,
        .memory_bus_bits = properties.memoryBusWidth,
        .max_threads_per_block = properties.maxThreadsPerBlock,
        .max_threads_per_sm = properties.maxThreadsPerMultiProcessor,
        .max_shared_bytes_per_block = properties.sharedMemPerBlockOptin,
        .shared_bytes_per_sm = properties.sharedMemPerMultiprocessor,
        .integrated = properties.integrated,
        .wsl = access("/dev/dxg", F_OK) == 0,
        .ecc_enabled = properties.ECCEnabled,
        .managed_memory = properties.managedMemory,
        .concurrent_managed_access = properties.concurrentManagedAccess,
    };
    memcpy(device->max_block, properties.maxThreadsDim, sizeof device->max_block);
    memcpy(device->max_grid, properties.maxGridSize, sizeof device->max_grid);
    name_device(device, &properties);
    GPU_TRY(gpu, cudaDriverGetVersion(&device->driver_version));
    GPU_TRY(gpu, cudaRuntimeGetVersion(&device->runtime_version));
    return read_clocks(gpu);
}
