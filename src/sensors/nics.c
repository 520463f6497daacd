#include "sensors/nics.h"

#include "core/allocate.h"
#include "core/clock.h"
#include "sensors/locality.h"
#include "sensors/system_files.h"
#include "sensors/system_text.h"

#include <limits.h>
#include <math.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>

#define RDMA_DEVICES "/sys/class/infiniband"

const char *const nic_counter_names[NIC_COUNTER_COUNT] = {
    [NIC_LINK_DOWNED] = "link_downed",
    [NIC_INTEGRITY_ERRORS] = "local_link_integrity_errors",
    [NIC_BUFFER_OVERRUNS] = "excessive_buffer_overrun_errors",
    [NIC_SYMBOL_ERRORS] = "symbol_error",
    [NIC_LINK_RECOVERIES] = "link_error_recovery",
    [NIC_RECEIVE_ERRORS] = "port_rcv_errors",
};

enum { NODE_PORTS_LIMIT = 128 };

struct node_port {
    struct nic_port port;
    char folder[192];
    char kind[192]; // the card's model, the link layer, the PCI function and the port's number
    int nearness;   // to the GPU; greater is nearer
};

struct port_search {
    char *gpu_path;
    double gpu_numa_node;
    char default_interface[IF_NAMESIZE];
    struct node_port ports[NODE_PORTS_LIMIT];
    size_t count;
};

static char *real_path_of(const char *folder, const char *name) {
    char *path = must_format("%s/%s", folder, name);
    char *real = system_real_path(path);
    free(path);
    return real;
}

static bool exists(const char *folder, const char *name) {
    char *path = real_path_of(folder, name);
    const bool found = path;
    free(path);
    return found;
}

// The kernel lists the default route of the lowest metric first.
static void find_default_interface(char name[IF_NAMESIZE]) {
    FILE *routes = system_file_open("/proc/net/route");
    char line[256];
    while (routes && !name[0] && fgets(line, sizeof line, routes)) {
        const int length = (int)strcspn(line, "\t");
        if (strncmp(line + length, "\t00000000\t", strlen("\t00000000\t")) == 0) {
            snprintf(name, IF_NAMESIZE, "%.*s", length, line);
        }
    }
    if (routes) {
        fclose(routes);
    }
}

struct nic_interfaces {
    bool has_default_route; // itself, or through its bond, bridge or VLAN
    bool turned_on;
};

static struct nic_interfaces interfaces_of(const struct port_search *search, const char *pci_path) {
    struct nic_interfaces found = {0};
    struct folder_names interfaces;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/net", pci_path);
    system_list(folder, &interfaces);
    for (size_t i = 0; i < interfaces.count; i++) {
        const char *name = interfaces.names[i];
        char upper[128];
        snprintf(upper, sizeof upper, "%s/upper_%s", name, search->default_interface);
        found.has_default_route |=
            text_equal(name, search->default_interface) || exists(folder, upper);
        found.turned_on |= strtoul(system_line("%s/%s/flags", folder, name).text, NULL, 0) & IFF_UP;
    }
    return found;
}

// From Blackwell on, a baseboard has an InfiniBand card of four functions that leads to its
// NVSwitches. The firmware owns it, and each read of a counter puts an error in the kernel log.
static bool manages_nvswitches(const char *pci_path, const char *link_layer) {
    char third_function[PATH_MAX];
    snprintf(third_function, sizeof third_function, "%.*s2", (int)strlen(pci_path) - 1, pci_path);
    return text_equal(link_layer, "InfiniBand") && exists(third_function, "infiniband");
}

// The PCIe switch ports that the two paths share count first, and then the NUMA node. Sharing only
// the root complex, or a bridge that a virtual machine made up, shows little.
static int nearness_to_gpu(const struct port_search *search, const char *pci_path) {
    enum { ROOT_COMPLEX_AND_PORT = 2 };
    const char *gpu = search->gpu_path ? strstr(search->gpu_path, "/pci") : NULL;
    const char *nic = strstr(pci_path, "/pci");
    int shared = 0;
    for (size_t i = 1; gpu && gpu[i] && gpu[i] == nic[i]; i++) {
        shared += gpu[i] == '/';
    }
    const bool same_node =
        line_number(system_line("%s/numa_node", pci_path)) == search->gpu_numa_node;
    return 2 * (shared > ROOT_COMPLEX_AND_PORT ? shared : 0) + same_node;
}

// The file reads "4: ACTIVE".
static void read_state(const char *folder, const char *name, char state[32]) {
    const struct system_line line = system_line("%s/%s", folder, name);
    snprintf(state, 32, "%.31s", line.text + strspn(line.text, "0123456789: "));
}

static void read_port(struct node_port *found, bool interface_is_on) {
    struct nic_port *port = &found->port;
    read_state(found->folder, "state", port->state);
    read_state(found->folder, "phys_state", port->physical_state);
    port->active = strstr(port->state, "ACTIVE");
    // An Ethernet port also reads as disabled when it has lost its carrier.
    port->turned_off = text_equal(port->physical_state, "Disabled") && !interface_is_on;
    port->bytes_per_second = line_number(system_line("%s/rate", found->folder)) * 1e9 / CHAR_BIT;
}

static void add_ports(struct port_search *search, const char *nic, const char *pci_path) {
    const struct nic_interfaces interfaces = interfaces_of(search, pci_path);
    struct folder_names numbers;
    char folder[96];
    snprintf(folder, sizeof folder, RDMA_DEVICES "/%s/ports", nic);
    system_list(folder, &numbers);
    for (size_t i = 0; i < numbers.count && search->count < NODE_PORTS_LIMIT; i++) {
        struct node_port *found = &search->ports[search->count];
        snprintf(found->folder, sizeof found->folder, "%s/%s", folder, numbers.names[i]);
        const struct system_line layer = system_line("%s/link_layer", found->folder);
        if (interfaces.has_default_route || manages_nvswitches(pci_path, layer.text)) {
            return;
        }
        snprintf(found->port.name, sizeof found->port.name, "%s:%.8s", nic, numbers.names[i]);
        snprintf(found->kind, sizeof found->kind, "%.16s %.64s %.32s %c %.8s",
                 system_line("%s/device", pci_path).text,
                 system_line(RDMA_DEVICES "/%s/board_id", nic).text, layer.text,
                 pci_path[strlen(pci_path) - 1], numbers.names[i]);
        found->nearness = nearness_to_gpu(search, pci_path);
        read_port(found, interfaces.turned_on && text_equal(layer.text, "Ethernet"));
        search->count += found->port.state[0] != '\0';
    }
}

static void find_ports(const struct device *device, struct port_search *search) {
    struct folder_names nics;
    system_list(RDMA_DEVICES, &nics);
    if (nics.count == 0) {
        return;
    }
    search->gpu_path = real_path_of("/sys/bus/pci/devices", device->pci_address);
    search->gpu_numa_node =
        line_number(system_line("/sys/bus/pci/devices/%s/numa_node", device->pci_address));
    find_default_interface(search->default_interface);
    for (size_t i = 0; i < nics.count; i++) {
        char link[80];
        snprintf(link, sizeof link, "%s/device", nics.names[i]);
        char *pci_path = real_path_of(RDMA_DEVICES, link);
        // A virtual function that was handed to this machine shows no physical one.
        if (pci_path && strstr(pci_path, "/pci") && !exists(pci_path, "physfn")) {
            add_ports(search, nics.names[i], pci_path);
        }
        free(pci_path);
    }
    free(search->gpu_path);
}

#define EACH_PORT(item, search)                                                                    \
    for (struct node_port * (item) = (search)->ports; (item) < (search)->ports + (search)->count;  \
         (item)++)

static size_t count_like_ports(struct port_search *search, const char *kind, double least_rate) {
    size_t count = 0;
    EACH_PORT(other, search) {
        count += text_equal(other->kind, kind) && other->port.active &&
                 other->port.bytes_per_second >= least_rate;
    }
    return count;
}

static void compare_with_like_ports(struct port_search *search, struct node_port *found) {
    struct nic_port *port = &found->port;
    port->usual_bytes_per_second = NAN;
    port->like_ports_active = count_like_ports(search, found->kind, 0);
    EACH_PORT(other, search) {
        const double rate = other->port.bytes_per_second;
        if (text_equal(other->kind, found->kind)) {
            port->like_ports++;
            if (2 * count_like_ports(search, found->kind, rate) > port->like_ports_active) {
                port->usual_bytes_per_second = fmax(port->usual_bytes_per_second, rate);
            }
        }
    }
    port->like_ports_at_usual_rate =
        count_like_ports(search, found->kind, port->usual_bytes_per_second);
}

// Of equally near ports, those that carry the GPUs' traffic are of the kind that has the most
// bandwidth in the node. The others are for storage, or have no cable.
static double bandwidth_of_kind(const struct node_port *found) {
    return fmax(0, found->port.usual_bytes_per_second * (double)found->port.like_ports_active);
}

static bool serves_better(const struct node_port *a, const struct node_port *b) {
    return a->nearness != b->nearness ? a->nearness > b->nearness
                                      : bandwidth_of_kind(a) > bandwidth_of_kind(b);
}

// A port that lacks the first counter, as EFA's do, or refuses it, is not asked for the rest.
static void read_counters(struct node_port *found) {
    bool readable = !found->port.turned_off;
    for (int counter = 0; counter < NIC_COUNTER_COUNT; counter++) {
        found->port.counters[counter] =
            readable ? line_number(
                           system_line("%s/counters/%s", found->folder, nic_counter_names[counter]))
                     : NAN;
        readable = !isnan(found->port.counters[0]);
    }
}

void nics_read(const struct device *device, struct gpu_nics *nics) {
    struct port_search *search = must_allocate(1, sizeof *search);
    find_ports(device, search);
    const struct node_port *best = search->ports;
    EACH_PORT(found, search) {
        compare_with_like_ports(search, found);
        best = serves_better(found, best) ? found : best;
    }
    *nics = (struct gpu_nics){.node_gpus = driver_gpu_count(), .read_at = clock_seconds()};
    EACH_PORT(found, search) {
        if (!serves_better(best, found) && nics->count < GPU_NICS_LIMIT) {
            read_counters(found);
            nics->ports[nics->count++] = found->port;
        }
    }
    nics->first_choice = device->node_index > 0 ? (size_t)device->node_index : 0;
    free(search);
}

const struct nic_port *nics_nearest(const struct gpu_nics *nics) {
    for (size_t i = 0; i < nics->count; i++) {
        const struct nic_port *port = &nics->ports[(nics->first_choice + i) % nics->count];
        if (port->active) {
            return port;
        }
    }
    return NULL;
}
