#include "gpu/time_share.h"

#include "gpu/every_sm.cuh"

// The timer ticks at least once a microsecond.
constexpr uint64_t SHORTEST_GAP_NANOSECONDS = 100000;

static __global__ void watch_timer(uint64_t nanoseconds, double *share) {
    const uint64_t first = global_nanoseconds();
    uint64_t last = first;
    uint64_t lost = 0;
    while (last - first < nanoseconds) {
        const uint64_t now = global_nanoseconds();
        lost += now - last >= SHORTEST_GAP_NANOSECONDS ? now - last : 0;
        last = now;
    }
    *share = 1 - static_cast<double>(lost) / static_cast<double>(last - first);
}

cudaError_t launch_time_share_watch(double seconds, double *share, cudaStream_t stream) {
    return launch(watch_timer, {1, 1, stream}, static_cast<uint64_t>(seconds * 1e9), share);
}
