// The RDMA NICs under /sys. mlx5_N is on bus 0x40 + N: beside GPU N, or from 16 on its extra one.
#include "core/allocate.h"
#include "sim.h"
#include "system.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_BUS = 0x40, NIC_LIMIT = 2 * SIM_MAX_GPUS };

struct nic_kind {
    const char *name, *board, *link_layer, *physical_state;
    int function;
    bool active;
    bool flaps; // so that judging it would raise a finding
};

static const struct nic_kind COMPUTE = {"", "COMPUTE", "InfiniBand", "5: LinkUp", 0, true, false};
static const struct nic_kind EXTRA_KINDS[] = {
    {"uncabled", "COMPUTE", "InfiniBand", "2: Polling", 1, false, false},
    {"spare", "COMPUTE", "InfiniBand", "2: Polling", 0, false, false},
    {"slow-spare", "COMPUTE", "InfiniBand", "5: LinkUp", 0, true, false},
    {"disabled", "FRONT", "Ethernet", "3: Disabled", 1, false, true},
    {"no-carrier", "FRONT", "Ethernet", "3: Disabled", 0, false, true},
    {"management", "FRONT", "Ethernet", "5: LinkUp", 0, true, true},
    {"storage", "FRONT", "Ethernet", "5: LinkUp", 0, true, true},
    {"virtual", "COMPUTE", "InfiniBand", "2: Polling", 0, false, true},
    {"firmware", "BRIDGE", "InfiniBand", "5: LinkUp", 0, true, true},
    {"efa", "", "Unknown", "5: LinkUp", 0, true, false},
};

// NULL where there is no such NIC.
static const struct nic_kind *kind_of(int nic) {
    const int gpu = nic % SIM_MAX_GPUS;
    if (nic < 0 || nic >= NIC_LIMIT || gpu >= sim_setting("gpus", -1, 1)) {
        return NULL;
    }
    if (nic == gpu) {
        return sim_setting("nics", gpu, 0) ? &COMPUTE : NULL;
    }
    const char *name = sim_setting_text("extra-nic", gpu);
    for (size_t i = 0; name && i < COUNT_OF(EXTRA_KINDS); i++) {
        const size_t length = strlen(EXTRA_KINDS[i].name);
        if (strcspn(name, ",") == length && strncmp(name, EXTRA_KINDS[i].name, length) == 0) {
            return &EXTRA_KINDS[i];
        }
    }
    if (name) {
        fputs("simulator: bad setting: extra-nic has no such kind\n", stderr);
    }
    return NULL;
}

static bool is_kind(int nic, const char *name) {
    return kind_of(nic) && strcmp(kind_of(nic)->name, name) == 0;
}

// By its name, or else by the last PCI address in the path.
static int nic_of(const char *path) {
    const char *name = strstr(path, "/mlx5_");
    const char *colon = strrchr(path, ':');
    if (name) {
        return (int)strtol(name + strlen("/mlx5_"), NULL, 10);
    }
    return colon ? (int)strtol(colon - 2, NULL, 16) - FIRST_BUS : -1;
}

static FILE *open_counter(int nic, const char *name) {
    static int64_t reads[NIC_LIMIT];
    const int gpu = nic % SIM_MAX_GPUS;
    if (is_kind(nic, "firmware")) {
        fputs("simulator: misuse: reading this counter floods the kernel log\n", stderr);
    }
    reads[nic] += strcmp(name, "link_downed") == 0;
    const int64_t earlier = reads[nic] - 1;
    int64_t count = 0;
    if (nic != gpu) {
        count = kind_of(nic)->flaps * reads[nic];
    } else if (strcmp(name, "link_downed") == 0) {
        count = sim_setting("nic-link-downed", gpu, 0) +
                earlier * sim_setting("new-nic-link-downed", gpu, 0);
    } else if (strcmp(name, "symbol_error") == 0) {
        count = earlier * sim_setting("new-nic-symbol-errors", gpu, 0);
    } else if (strcmp(name, "port_rcv_errors") == 0) {
        count = earlier * sim_setting("new-nic-receive-errors", gpu, 0);
    }
    return is_kind(nic, "efa") ? NULL : sim_file("%lld\n", (long long)count);
}

static FILE *open_routes(void) {
    int nic = SIM_MAX_GPUS;
    while (nic < NIC_LIMIT && !is_kind(nic, "management")) {
        nic++;
    }
    return sim_file(
        "Iface\tDestination\tGateway\neth%d\t00000000\t0100000A\neth0\t0000000A\t00000000\n", nic);
}

FILE *sim_nic_open(const char *path) {
    if (strcmp(path, "/proc/net/route") == 0) {
        return open_routes();
    }
    const int nic = nic_of(path);
    const int gpu = nic % SIM_MAX_GPUS;
    const struct nic_kind *kind = kind_of(nic);
    const char *name = strrchr(path, '/') + 1;
    if (nic < 0 || nic >= NIC_LIMIT || !kind) {
        return NULL;
    }
    if (strstr(path, "/counters/")) {
        return open_counter(nic, name);
    }
    if (strcmp(name, "numa_node") == 0) {
        return sim_open_locality(gpu);
    }
    if (strcmp(name, "rate") == 0) {
        return sim_file("%d Gb/sec (4X NDR)\n",
                        nic == gpu ? (int)sim_setting("nic-gbps", gpu, 400) : 100);
    }
    const bool pulled = nic == gpu && sim_setting("nic-down", gpu, 0);
    const char *const FILES[][2] = {
        {"state", kind->active && !pulled ? "4: ACTIVE" : "1: DOWN"},
        {"phys_state", pulled ? "2: Polling" : kind->physical_state},
        {"link_layer", kind->link_layer},
        {"board_id", kind->board},
        {"device", "0x1021"},
        {"flags", is_kind(nic, "disabled") ? "0x1002" : "0x1003"},
    };
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        if (strcmp(name, FILES[i][0]) == 0) {
            return sim_file("%s\n", FILES[i][1]);
        }
    }
    return NULL;
}

char *sim_nic_real_path(const char *path) {
    const int nic = nic_of(path);
    const char *name = strrchr(path, '/') + 1;
    if (kind_of(nic) && strcmp(name, "device") == 0) {
        char address[32];
        snprintf(address, sizeof address, "0000:%02x:00.%d", FIRST_BUS + nic,
                 kind_of(nic)->function);
        return sim_pci_path(nic % SIM_MAX_GPUS, 1, address);
    }
    const bool there = (is_kind(nic, "virtual") && strcmp(name, "physfn") == 0) ||
                       (is_kind(nic, "firmware") && strstr(path, ".2/infiniband"));
    return there ? must_copy_text(path) : NULL;
}

void sim_nic_list(const char *folder, struct folder_names *list) {
    const char *name = strrchr(folder, '/') + 1;
    for (int nic = 0; strcmp(name, "infiniband") == 0 && nic < NIC_LIMIT; nic++) {
        if (kind_of(nic)) {
            sim_list_add(list, "mlx5_%d", nic);
        }
    }
    if (strcmp(name, "ports") == 0) {
        sim_list_add(list, "1");
    } else if (strcmp(name, "net") == 0) {
        sim_list_add(list, "eth%d", nic_of(folder));
    }
}
