#include "gpu/evict.h"

#include "gpu/launch.cuh"

// Reading leaves clean lines behind; writing would make the timed kernel pay for their write-back.
static __global__ void read_all(uint4 *zeros, uint64_t count) {
    unsigned seen = 0;
    for (uint64_t i = global_thread(); i < count; i += global_threads()) {
        const uint4 words = zeros[i];
        seen |= words.x | words.y | words.z | words.w;
    }
    if (seen) { // never, but the compiler must keep the loads
        zeros->x = 0;
    }
}

cudaError_t evict_cache(void *zeros, uint64_t bytes, cudaStream_t stream) {
    constexpr unsigned THREADS = 256;
    constexpr uint64_t LOADS_PER_THREAD = 8;
    const uint64_t count = bytes / sizeof(uint4);
    return launch(read_all, {blocks_for(count, THREADS * LOADS_PER_THREAD), THREADS, stream},
                  static_cast<uint4 *>(zeros), count);
}
