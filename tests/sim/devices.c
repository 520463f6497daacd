// The simulated cards, and which of them CUDA_VISIBLE_DEVICES shows.
#include "cards.h"
#include "runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int current_gpu = -1;
static bool has_context;

int sim_gpu(void) {
    return current_gpu;
}

// The card where none is named. It has Turing's limits.
static const struct card PLAIN_CARD = {.name = "plain",
                                       .model = "GPU",
                                       .compute_capability = 75,
                                       .memory_megahertz = 1000,
                                       .memory_bus_bits = 256,
                                       .pin_gigabytes_per_second = 64,
                                       .fp64_lanes = 2,
                                       .pcie_generation = 4};

const struct card *sim_card(int gpu) {
    const char *name = sim_setting_text("card", gpu);
    const struct card *card = name ? card_find(name, strcspn(name, ",")) : &PLAIN_CARD;
    if (!card) {
        fprintf(stderr, "simulator: there is no card '%.*s'; the cards are",
                (int)strcspn(name, ","), name);
        for (card = CARDS; card->name; card++) {
            fprintf(stderr, " %s", card->name);
        }
        fputs("\n", stderr);
        _Exit(2);
    }
    return card;
}

// A misspelt card ends the program before it forks, so that it is not taken for a crashed worker.
__attribute__((constructor)) static void validate_cards(void) {
    for (int gpu = 0; gpu < SIM_MAX_GPUS; gpu++) {
        sim_card(gpu);
    }
}

double sim_copy_rate(void) {
    const struct card *card = sim_card(current_gpu);
    int64_t percent =
        sim_setting("copy-percent", current_gpu, card->copy_percent ? card->copy_percent : 90);
    return card->pin_gigabytes_per_second * 1e9 * (double)percent / 100;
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
    snprintf(name, sizeof name, "%s-510000%02x-%04x-4000-8000-0000000000%02x",
             sim_setting("mig", gpu, 0) ? "MIG" : "GPU", (unsigned)gpu,
             (uint16_t)(sim_setting("node", -1, -1) + 1), (unsigned)gpu);
    return strncmp(entry, name, length) == 0;
}

// As in CUDA, the list ends at its first bad entry.
int sim_physical_gpu(int index) {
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
        current_gpu = sim_physical_gpu(index);
    }
    SIM_CHECK(sim_call(name));
    return sim_physical_gpu(index) < 0 ? sim_misuse("no such device") : cudaSuccess;
}

cudaError_t sim_context_call(const char *name) {
    SIM_CHECK(sim_call(name));
    return has_context ? cudaSuccess : sim_misuse("a call before cudaSetDevice would touch GPU 0");
}

bool sim_has_context(void) {
    return has_context;
}

cudaError_t cudaGetDeviceCount(int *count) {
    SIM_CHECK(sim_call(__func__));
    if (sim_setting("no-driver", -1, 0)) {
        return sim_refuse(cudaErrorInsufficientDriver);
    }
    for (*count = 0; sim_physical_gpu(*count) >= 0;) {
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

// A named card has its own limits and pins, but few SMs and little memory, which cost host time.
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device) {
    SIM_CHECK(device_call(__func__, device));
    int gpu = sim_physical_gpu(device);
    const struct device card = card_device(sim_card(gpu));
    *prop = (struct cudaDeviceProp){
        .major = card.compute_capability / 10,
        .minor = card.compute_capability % 10,
        .multiProcessorCount = (int)sim_setting("sms", gpu, 4),
        .totalGlobalMem = sim_memory_bytes(gpu),
        .l2CacheSize = 16 * KIB,
        .memoryBusWidth = card.memory_bus_bits,
        .maxThreadsPerBlock = card.max_threads_per_block,
        .maxThreadsPerMultiProcessor = card.max_threads_per_sm,
        .maxBlocksPerMultiProcessor = card_limits(sim_card(gpu))->blocks_per_sm,
        .regsPerMultiprocessor = CARD_REGISTERS_PER_SM,
        .sharedMemPerBlock = CARD_SHARED_BYTES_WITHOUT_OPT_IN,
        .sharedMemPerBlockOptin = card.max_shared_bytes_per_block,
        .sharedMemPerMultiprocessor = card.shared_bytes_per_sm,
        .integrated = (int)sim_setting("integrated", gpu, card.integrated),
        .ECCEnabled = card.ecc_enabled,
        .managedMemory = (int)sim_setting("managed", gpu, card.managed_memory),
        .concurrentManagedAccess =
            (int)sim_setting("concurrent-managed", gpu, card.concurrent_managed_access),
        .pciBusID = gpu + 1,
    };
    memcpy(prop->maxThreadsDim, card.max_block, sizeof card.max_block);
    memcpy(prop->maxGridSize, card.max_grid, sizeof card.max_grid);
    snprintf(prop->name, sizeof prop->name, "Simulated %s%s", sim_card(gpu)->model,
             sim_setting("mig", gpu, 0) ? " MIG 1g.64mb" : "");
    sim_uuid(gpu, (unsigned char *)prop->uuid.bytes);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device) {
    SIM_CHECK(device_call(__func__, device));
    const struct card *card = sim_card(sim_physical_gpu(device));
    switch (attr) {
    case cudaDevAttrClockRate:
        *value = 1500000;
        return cudaSuccess;
    case cudaDevAttrMemoryClockRate:
        *value = card->memory_megahertz * 1000;
        return cudaSuccess;
    case cudaDevAttrSingleToDoublePrecisionPerfRatio:
        *value = card_limits(card)->fp32_lanes / card->fp64_lanes;
        return cudaSuccess;
    default:
        return sim_misuse("an attribute that the simulator lacks; struct device may have it");
    }
}
