// The links between simulated GPUs: which there are, their pace, and their planted faults.
#include "peers.h"

#include "cards.h"
#include "topology.h"

#include <string.h>

// Where a corrupting link damages a word, counted from the start of each KiB.
enum { CORRUPT_PERIOD = 1024, CORRUPT_PLACE = 1000, CORRUPT_BIT = 1 << 5 };

struct link {
    bool known, corrupts, drops_writes;
    double bytes_per_second, latency_seconds;
};

int64_t sim_pair_setting(const char *name, int gpu, int peer, int64_t otherwise) {
    if (sim_setting("peer-only", gpu, peer) == peer) {
        otherwise = sim_setting(name, gpu, otherwise);
    }
    return sim_setting("peer-only", peer, gpu) == gpu ? sim_setting(name, peer, otherwise)
                                                      : otherwise;
}

bool sim_can_access_peer(int gpu, int peer) {
    return gpu == peer || !(sim_pair_setting("no-peer", gpu, peer, 0) ||
                            sim_setting("mig", gpu, 0) || sim_setting("mig", peer, 0));
}

cudaError_t cudaDeviceCanAccessPeer(int *canAccessPeer, int device, int peerDevice) {
    SIM_CHECK(sim_call(__func__));
    int gpu = sim_physical_gpu(device);
    int peer = sim_physical_gpu(peerDevice);
    if (gpu < 0 || peer < 0) {
        return sim_misuse("no such device");
    }
    *canAccessPeer = gpu != peer && sim_can_access_peer(gpu, peer);
    return cudaSuccess;
}

// The shares of a link that healthy machines reach. The PCIe link is of the fourth generation.
static double healthy_rate(int gpu, int peer) {
    static const double PCIE_SHARES[] = {
        [PATH_PCIE_SWITCH] = 0.83, [PATH_HOST_BRIDGE] = 0.45, [PATH_CROSS_SOCKET] = 0.2};
    int nvlinks = sim_nvlinks_between(gpu, peer);
    if (gpu == peer) {
        return sim_copy_rate() / 2;
    }
    return nvlinks > 0 ? 0.88 * nvlinks * SIM_NVLINK_MEGABYTES_PER_SECOND * 1e6
                       : PCIE_SHARES[sim_pcie_path(gpu, peer)] * pcie_bytes_per_second(4, 16);
}

// A kernel comes here for each of its accesses, which is too often to read the settings.
static const struct link *link_to(int peer) {
    static struct link links[SIM_MAX_GPUS];
    int gpu = sim_gpu();
    if (!links[peer].known) {
        double slowness = (double)sim_pair_setting("peer-slow", gpu, peer, 1) * 100 /
                          (double)sim_pair_setting("peer-percent", gpu, peer, 100);
        links[peer] = (struct link){
            .known = true,
            .corrupts = sim_pair_setting("peer-corrupt", gpu, peer, 0),
            .drops_writes = sim_pair_setting("peer-drop", gpu, peer, 0),
            .bytes_per_second = healthy_rate(gpu, peer) / slowness,
            .latency_seconds = (sim_nvlinks_between(gpu, peer) ? 1e-6 : 2e-6) * slowness,
        };
    }
    return &links[peer];
}

static void carry(const struct sim_import *far, bool writes, char *to, const char *from,
                  size_t bytes) {
    const struct link *link = link_to(far->gpu);
    if (!writes || !link->drops_writes) {
        memcpy(to, from, bytes);
    }
    size_t offset = (size_t)((writes ? to : from) - far->start);
    size_t place = (CORRUPT_PLACE - offset) % CORRUPT_PERIOD;
    if ((link->corrupts || sim_call_corrupts()) && place < bytes) {
        to[place] ^= CORRUPT_BIT;
    }
    sim_pass_time((double)bytes / link->bytes_per_second);
}

cudaError_t sim_peer_copy(void *to, const void *from, size_t bytes) {
    bool writes = sim_is_imported(to);
    const char *remote = writes ? to : from;
    const struct sim_import *far = sim_import_at(remote);
    if (sim_import_at(remote + bytes - 1) != far) {
        return sim_misuse("a range that runs past a peer's allocation");
    }
    carry(far, writes, to, from, bytes);
    sim_memory_settle();
    return cudaSuccess;
}

// A lone thread has nothing to hide the round trip behind.
void sim_peer_access(void *to, const void *from, size_t bytes) {
    const struct sim_import *written = sim_import_at(to);
    const struct sim_import *far = written ? written : sim_import_at(from);
    if (!far) {
        memcpy(to, from, bytes);
        return;
    }
    carry(far, written, to, from, bytes);
    if (sim_place.block_size.x == 1) {
        sim_pass_time(link_to(far->gpu)->latency_seconds);
    }
}
