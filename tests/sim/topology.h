// How the simulated GPUs are joined. The stand-ins for cudart and for NVML both follow it.
#pragma once

#include "sensors/paths.h"
#include "sim.h"

enum { SIM_NVLINK_MEGABYTES_PER_SECOND = 25000 };

static inline int sim_nvlinks_up(int gpu) {
    return (int)(sim_setting("nvlinks", gpu, 0) - sim_setting("nvlinks-down", gpu, 0));
}

// With `nvswitch=0`, the links of GPUs 0 and 1 lead to each other, and so on. Else to an NVSwitch.
static inline int sim_bridged_with(int gpu) {
    return sim_setting("nvswitch", gpu, 1) ? -1 : gpu ^ 1;
}

// A machine of one GPU has no switch in sight.
static inline bool sim_on_nvswitch(int gpu) {
    return sim_setting("gpus", -1, 1) > 1 && sim_setting("nvswitch", gpu, 1) &&
           sim_setting("nvlinks", -1, 0) > 0;
}

static inline int sim_nvlinks_between(int a, int b) {
    bool joined = sim_bridged_with(a) == b || (sim_bridged_with(a) < 0 && sim_bridged_with(b) < 0);
    int least = sim_nvlinks_up(a) < sim_nvlinks_up(b) ? sim_nvlinks_up(a) : sim_nvlinks_up(b);
    return joined && least > 0 ? least : 0;
}

// The GPUs are shared out in order among the `sockets`, and among the PCIe `switches`.
static inline int64_t sim_share_of(const char *setting, int gpu) {
    return gpu * sim_setting(setting, gpu, 1) / sim_setting("gpus", gpu, 1);
}

static inline enum path_kind sim_pcie_path(int a, int b) {
    if (sim_share_of("sockets", a) != sim_share_of("sockets", b)) {
        return PATH_CROSS_SOCKET;
    }
    return sim_share_of("switches", a) != sim_share_of("switches", b) ? PATH_HOST_BRIDGE
                                                                      : PATH_PCIE_SWITCH;
}
