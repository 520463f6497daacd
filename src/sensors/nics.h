// The RDMA ports that serve a GPU, as the kernel describes them under /sys/class/infiniband.
#pragma once

#include "gpubench/device.h"

enum nic_counter {
    NIC_LINK_DOWNED,
    NIC_INTEGRITY_ERRORS,
    NIC_BUFFER_OVERRUNS,
    NIC_SYMBOL_ERRORS,
    NIC_LINK_RECOVERIES,
    NIC_RECEIVE_ERRORS,
    NIC_COUNTER_COUNT,
};

// The kernel's names.
extern const char *const nic_counter_names[NIC_COUNTER_COUNT];

struct nic_port {
    char name[80];                      // "mlx5_0:1"
    char state[32], physical_state[32]; // "ACTIVE", "LinkUp"
    bool active;
    bool turned_off;
    double bytes_per_second;            // the link's rate, one way; NaN when unknown
    double counters[NIC_COUNTER_COUNT]; // NaN when unknown

    // Like ports are in the same place on the node's cards of the same model. This one is among
    // them.
    size_t like_ports, like_ports_active, like_ports_at_usual_rate;
    double usual_bytes_per_second; // that more than half of the active ones reach; else NaN
};

enum { GPU_NICS_LIMIT = 16 };

struct gpu_nics {
    struct nic_port ports[GPU_NICS_LIMIT];
    size_t count;
    size_t node_gpus;    // 0 when unknown
    size_t first_choice; // GPUs that share their nearest ports each have another
    double read_at;      // by clock_seconds
};

// The ports nearest to the GPU. Virtual functions, the NIC of the default route and the bridges
// through which firmware manages NVSwitches are left out.
void nics_read(const struct device *device, struct gpu_nics *nics);

// One of them that is active, or NULL.
const struct nic_port *nics_nearest(const struct gpu_nics *nics);
