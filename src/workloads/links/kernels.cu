// Loads by __ldcv and stores by __stwt, so that no cache on this GPU answers for the other's
// memory.
#include "workloads/links/kernels.h"

#include "gpu/launch.cuh"
#include "gpubench/scale.h"

namespace {

constexpr unsigned THREADS = BY_BUILD(256, 32);

// A thread has so little to do that choosing among several copies would slow a single one.
__global__ void __launch_bounds__(THREADS)
    copy_alone(const uint4 *from, uint4 *to, uint64_t vectors) {
    const uint64_t vector = global_thread();
    if (vector < vectors) {
        __stwt(to + vector, __ldcv(from + vector));
    }
}

// Neighbouring blocks work on different copies, so that every link is busy from start to end.
__global__ void __launch_bounds__(THREADS) copy_side_by_side(const peer_copies copies) {
    const uint4 *from = nullptr;
    uint4 *to = nullptr;
    // Constant indices keep the parameter out of local memory.
#pragma unroll
    for (unsigned copy = 0; copy < PEER_COPIES_LIMIT; copy++) {
        if (copy == blockIdx.x % copies.count) {
            from = static_cast<const uint4 *>(copies.from[copy]);
            to = static_cast<uint4 *>(copies.to[copy]);
        }
    }
    const uint64_t vector = uint64_t{blockIdx.x / copies.count} * THREADS + threadIdx.x;
    if (vector < copies.bytes / sizeof(uint4)) {
        __stwt(to + vector, __ldcv(from + vector));
    }
}

// The compiler cannot know that `zero` is 0, so each address depends on the last load.
__global__ void read_serially(const uint4 *from, uint4 *to, uint64_t vectors, unsigned zero) {
    uint4 loaded = {};
    for (uint64_t i = 0; i < vectors; i++) {
        loaded = __ldcv(from + i + (loaded.x & zero));
        to[i] = loaded;
    }
}

__global__ void write_serially(payload payload, uint4 *to) {
    for (uint64_t i = 0; i < payload.bytes / sizeof(uint4); i++) {
        const cell next = pattern_cell(payload_pattern(payload), i);
        __stwt(to + i, make_uint4(next.words[0], next.words[1], next.words[2], next.words[3]));
        __threadfence_system();
    }
}

} // namespace

cudaError_t launch_peer_copies(const peer_copies *copies, cudaStream_t stream) {
    const uint64_t vectors = copies->bytes / sizeof(uint4);
    const unsigned blocks = blocks_for(vectors, THREADS);
    if (copies->count == 1) {
        return launch(copy_alone, {blocks, THREADS, stream},
                      static_cast<const uint4 *>(copies->from[0]),
                      static_cast<uint4 *>(copies->to[0]), vectors);
    }
    return launch(copy_side_by_side, {blocks * copies->count, THREADS, stream}, *copies);
}

cudaError_t launch_serial_reads(const void *from, void *to, uint64_t bytes, cudaStream_t stream) {
    return launch(read_serially, {1, 1, stream}, static_cast<const uint4 *>(from),
                  static_cast<uint4 *>(to), bytes / sizeof(uint4), 0U);
}

cudaError_t launch_serial_writes(payload payload, void *to, cudaStream_t stream) {
    return launch(write_serially, {1, 1, stream}, payload, static_cast<uint4 *>(to));
}
