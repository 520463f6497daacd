#include "sensors/locality.h"

#include "sensors/system_files.h"
#include "sensors/system_text.h"

#include <limits.h>
#include <linux/mempolicy.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NODE_LIMIT = 1024, LONG_BITS = sizeof(long) * CHAR_BIT };

#define DRIVER_GPUS "/proc/driver/nvidia/gpus"
#define PCI_DEVICES "/sys/bus/pci/devices/"

static int numa_node_of(const struct device *device) {
    const double node = line_number(system_line(PCI_DEVICES "%s/numa_node", device->pci_address));
    return node >= 0 && node < NODE_LIMIT ? (int)node : -1;
}

// A switch shows as two bridges, its upstream and downstream ports. A virtual machine may hang GPUs
// that are far apart on a single one.
static bool leads_through_switch(const char *from_root_port) {
    enum { ROOT_PORT_SWITCH_AND_DEVICE = 4 };
    int levels = 0;
    for (const char *at = from_root_port; at; at = strchr(at + 1, '/')) {
        levels++;
    }
    return levels >= ROOT_PORT_SWITCH_AND_DEVICE;
}

// A device's real path reads /sys/devices/.../pciDOMAIN:BUS/ROOT_PORT/BRIDGE/.../DEVICE.
struct pcie_place pcie_place_of(const struct device *device) {
    struct pcie_place place = {.numa_node = numa_node_of(device)};
    char link[128];
    snprintf(link, sizeof link, PCI_DEVICES "%s", device->pci_address);
    char *path = system_real_path(link);
    const char *root = path ? strstr(path, "/pci") : NULL;
    const char *port = root ? strchr(root + 1, '/') : NULL;
    if (port) {
        snprintf(place.root_port, sizeof place.root_port, "%.*s", (int)strcspn(port + 1, "/"),
                 port + 1);
        place.behind_switch = leads_through_switch(port);
    }
    free(path);
    return place;
}

bool node_has_nvswitch(void) {
    struct folder_names bound;
    system_list("/sys/bus/pci/drivers/nvidia-nvswitch", &bound);
    for (size_t i = 0; i < bound.count; i++) {
        if (strchr(bound.names[i], ':')) {
            return true;
        }
    }
    return false;
}

size_t driver_gpu_count(void) {
    struct folder_names gpus;
    system_list(DRIVER_GPUS, &gpus);
    return gpus.count;
}

int node_index_by_address(const struct device *device) {
    struct folder_names gpus;
    system_list(DRIVER_GPUS, &gpus);
    int before = 0;
    bool listed = false;
    for (size_t i = 0; i < gpus.count; i++) {
        const int order = strcasecmp(gpus.names[i], device->pci_address);
        before += order < 0;
        listed |= order == 0;
    }
    return listed ? before : -1;
}

// The list reads "0-15,32-47".
static void read_local_cpus(const struct device *device, cpu_set_t *cpus) {
    struct system_line line = system_line(PCI_DEVICES "%s/local_cpulist", device->pci_address);
    CPU_ZERO(cpus);
    for (char *next = line.text; *next >= '0' && *next <= '9'; next += *next == ',') {
        const unsigned long first = strtoul(next, &next, 10);
        const unsigned long last = *next == '-' ? strtoul(next + 1, &next, 10) : first;
        for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++) {
            CPU_SET(cpu, cpus);
        }
    }
}

static bool bind_thread(const struct device *device, cpu_set_t *earlier) {
    cpu_set_t local;
    if (sched_getaffinity(0, sizeof *earlier, earlier) != 0) {
        return false;
    }
    read_local_cpus(device, &local);
    CPU_AND(&local, &local, earlier);
    return CPU_COUNT(&local) > 0 && sched_setaffinity(0, sizeof local, &local) == 0;
}

// Containers often refuse these calls. The kernel then takes memory near the bound thread.
static bool bind_memory(int node) {
    unsigned long nodes[NODE_LIMIT / LONG_BITS] = {0};
    int policy = MPOL_DEFAULT;
    nodes[node / LONG_BITS] = 1UL << node % LONG_BITS;
    return syscall(SYS_get_mempolicy, &policy, NULL, 0UL, NULL, 0UL) == 0 &&
           policy == MPOL_DEFAULT &&
           syscall(SYS_set_mempolicy, MPOL_PREFERRED, nodes, NODE_LIMIT + 1UL) == 0;
}

struct numa_binding numa_bind(const struct device *device) {
    struct numa_binding binding = {.node = numa_node_of(device)};
    if (binding.node >= 0) {
        binding.thread_bound = bind_thread(device, &binding.earlier_cpus);
        binding.memory_bound = bind_memory(binding.node);
    }
    return binding;
}

void numa_unbind(const struct numa_binding *binding) {
    if (binding->thread_bound) {
        sched_setaffinity(0, sizeof binding->earlier_cpus, &binding->earlier_cpus);
    }
    if (binding->memory_bound) {
        syscall(SYS_set_mempolicy, MPOL_DEFAULT, NULL, 0UL);
    }
}
