// The simulated cards, and which of them CUDA_VISIBLE_DEVICES shows.
#include "runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int current_gpu = -1;
static bool has_context;

int sim_gpu(void) {
    return current_gpu;
}

int sim_sm_count(void) {
    return (int)sim_setting("sms", current_gpu, 4);
}

uint64_t sim_memory_bytes(int gpu) {
    return (uint64_t)sim_setting("memory-mib", gpu, 64) * MIB;
}

static bool names_gpu(const char *entry, size_t length, int gpu) {
    char name[64];
    if (entry[0] != 'G' && entry[0] != 'M') {
        return (size_t)snprintf(name, sizeof name, "%d", gpu) == length &&
               memcmp(entry, name, length) == 0;
    }
    snprintf(name, sizeof name, "%s-510000%02x-0000-4000-8000-0000000000%02x",
             sim_setting("mig", gpu, 0) ? "MIG" : "GPU", (unsigned)gpu, (unsigned)gpu);
    return strncmp(entry, name, length) == 0;
}

// The physical GPU behind a CUDA index, or -1. As in CUDA, the list ends at its first bad entry.
static int physical_gpu(int index) {
    int count = (int)min_u64((uint64_t)sim_setting("gpus", -1, 1), SIM_MAX_GPUS);
    const char *entry = getenv("CUDA_VISIBLE_DEVICES");
    if (!entry) {
        return index < count ? index : -1;
    }
    for (int place = 0;; place++) {
        size_t length = strcspn(entry, ",");
        int gpu = count - 1;
        while (gpu >= 0 && !names_gpu(entry, length, gpu)) {
            gpu--;
        }
        if (gpu < 0 || place == index) {
            return gpu;
        }
        entry += length + (entry[length] == ',');
    }
}

static cudaError_t device_call(const char *name, int index) {
    if (!has_context) {
        current_gpu = physical_gpu(index);
    }
    SIM_CHECK(sim_call(name));
    return physical_gpu(index) < 0 ? sim_misuse("no such device") : cudaSuccess;
}

cudaError_t sim_context_call(const char *name) {
    SIM_CHECK(sim_call(name));
    return has_context ? cudaSuccess : sim_misuse("a call before cudaSetDevice would touch GPU 0");
}

cudaError_t cudaGetDeviceCount(int *count) {
    SIM_CHECK(sim_call(__func__));
    if (sim_setting("no-driver", -1, 0)) {
        return sim_refuse(cudaErrorInsufficientDriver);
    }
    for (*count = 0; physical_gpu(*count) >= 0;) {
        ++*count;
    }
    return *count ? cudaSuccess : sim_refuse(cudaErrorNoDevice);
}

cudaError_t cudaSetDevice(int device) {
    SIM_CHECK(device_call(__func__, device));
    if (sim_setting("exclusive", current_gpu, 0)) {
        return sim_refuse(cudaErrorDevicesUnavailable);
    }
    has_context = true;
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *driverVersion) {
    *driverVersion = sim_setting("no-driver", -1, 0) ? 0 : CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *runtimeVersion) {
    *runtimeVersion = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device) {
    SIM_CHECK(device_call(__func__, device));
    int gpu = physical_gpu(device);
    *prop = (struct cudaDeviceProp){
        .major = 7,
        .minor = 5,
        .multiProcessorCount = (int)sim_setting("sms", gpu, 4),
        .totalGlobalMem = sim_memory_bytes(gpu),
        .l2CacheSize = 16 * KIB,
        .memoryBusWidth = SIM_BUS_BITS,
        .maxThreadsPerBlock = 1024,
        .maxThreadsPerMultiProcessor = 1024,
        .maxThreadsDim = {1024, 1024, 64},
        .maxGridSize = {INT32_MAX, 65535, 65535},
        .sharedMemPerBlockOptin = 64 * KIB,
        .sharedMemPerMultiprocessor = 64 * KIB,
        .integrated = (int)sim_setting("integrated", gpu, 0),
        .ECCEnabled = 1,
        .managedMemory = (int)sim_setting("managed", gpu, 1),
        .concurrentManagedAccess = (int)sim_setting("concurrent-managed", gpu, 1),
        .pciBusID = gpu + 1,
    };
    snprintf(prop->name, sizeof prop->name, "Simulated GPU%s",
             sim_setting("mig", gpu, 0) ? " MIG 1g.64mb" : "");
    sim_uuid(gpu, (unsigned char *)prop->uuid.bytes);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device) {
    SIM_CHECK(device_call(__func__, device));
    if (attr != cudaDevAttrClockRate && attr != cudaDevAttrMemoryClockRate) {
        return sim_misuse("an attribute that the simulator lacks; struct device may have it");
    }
    *value = attr == cudaDevAttrClockRate ? 1500000 : SIM_MEMORY_KILOHERTZ;
    return cudaSuccess;
}
