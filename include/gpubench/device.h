// What a GPU is, as CUDA describes it without making a context.
#pragma once

#include "gpubench/record.h"

// In a saved report, what is unknown is "", 0 or NaN.
struct device {
    RECORD_HEADER(device);
    char *host;     // where a report holds several runs
    int index;      // CUDA's; -1 where CUDA did not start
    int node_index; // the one that nvidia-smi shows; -1 when unknown
    char uuid[128];
    char name[256];
    char pci_address[32];
    int compute_capability; // 90 for 9.0
    int sm_count;
    uint64_t memory_bytes;
    uint64_t l2_bytes;
    double sm_clock_hertz;
    double memory_clock_hertz;
    int memory_bus_bits;
    double peak_bytes_per_second; // the pin rate; NaN where the card does not give its clock
    int max_threads_per_block;
    int max_threads_per_sm;
    int max_block[3];
    int max_grid[3];
    uint64_t max_shared_bytes_per_block; // with the kernel's opt-in
    uint64_t shared_bytes_per_sm;
    bool integrated; // its memory is the host's
    bool sliced;     // a MIG instance
    bool wsl;        // reached through Windows, from WSL2
    bool ecc_enabled;
    bool managed_memory;
    bool concurrent_managed_access;
    int driver_version; // of the CUDA API: 13000 for 13.0
    int runtime_version;

    // From NVML, where it answers.
    char driver[80]; // "580.95.05"
    char serial[32];
    char part_number[80]; // of the board
    char vbios[32];
    int module_id; // its place on the baseboard, from 1; 0 on a card that has none
    double power_limit_watts;
    bool virtualised;  // a vGPU
    bool confidential; // confidential computing is on
};

// The number by which people are told of it; -1 when unknown.
static inline int device_number(const struct device *device) {
    return device->node_index >= 0 ? device->node_index : device->index;
}
