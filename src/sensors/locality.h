// Where a GPU sits in the machine, as the kernel describes it under /sys.
#pragma once

#include "gpubench/device.h"

#include <sched.h>

struct pcie_place {
    char root_port[24]; // the PCI address of the processor's port above it; empty when unknown
    bool behind_switch;
    int numa_node; // -1 when unknown
};

struct pcie_place pcie_place_of(const struct device *device);

// Whether the driver has an NVSwitch on this machine's PCI bus.
bool node_has_nvswitch(void);

// The GPUs that the driver lists; 0 when unknown.
size_t driver_gpu_count(void);

// The place of the GPU among the driver's, in PCI order, as NVML would number it; or -1.
int node_index_by_address(const struct device *device);

// What numa_bind changed, and how it was before.
struct numa_binding {
    int node; // the GPU's; -1 when unknown
    bool thread_bound, memory_bound;
    cpu_set_t earlier_cpus;
};

// Keeps the calling thread, and the memory that it takes, on the GPU's NUMA node. It stays within
// the processors that the thread was given, and leaves a memory policy of the user's in force.
struct numa_binding numa_bind(const struct device *device);
void numa_unbind(const struct numa_binding *binding);
