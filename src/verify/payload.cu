#include "verify/payload.h"

#include "gpu/launch.cuh"

#include <climits>

namespace {

constexpr unsigned THREADS = COPY_THREADS;
constexpr unsigned CELLS_PER_THREAD = 16;

__global__ void write_payload(payload payload, uint64_t *cells) {
    for (uint64_t i = global_thread(); i < payload_cells(payload); i += global_threads()) {
        cells[i] = payload_cell(payload, i);
    }
}

__global__ void check_payload(payload payload, const uint64_t *cells, payload_errors *errors) {
    unsigned long long wrong_words = 0;
    unsigned long long poisoned_words = 0;
    for (uint64_t i = global_thread(); i < payload_cells(payload); i += global_threads()) {
        const uint64_t cell = cells[i];
        const uint64_t wrong_bits = cell ^ payload_cell(payload, i);
        if (wrong_bits == 0) {
            continue;
        }
        if (wrong_words == 0) {
            atomicMin(&errors->first_wrong_cell, static_cast<unsigned long long>(i));
        }
        for (unsigned shift = 0; shift < 64; shift += 32) {
            const bool wrong = static_cast<uint32_t>(wrong_bits >> shift) != 0;
            wrong_words += wrong;
            poisoned_words += wrong && static_cast<uint32_t>(cell >> shift) == UINT32_MAX;
        }
    }
    if (wrong_words > 0) {
        atomicAdd(&errors->wrong_words, wrong_words);
        atomicAdd(&errors->poisoned_words, poisoned_words);
    }
}

launch_shape shape_for(payload payload, cudaStream_t stream) {
    return {blocks_for(payload_cells(payload), uint64_t{THREADS} * CELLS_PER_THREAD), THREADS,
            stream};
}

} // namespace

cudaError_t launch_payload_write(payload payload, uint64_t *cells, cudaStream_t stream) {
    return launch(write_payload, shape_for(payload, stream), payload, cells);
}

bool payload_check(gpu *gpu, payload payload, const uint64_t *cells, payload_errors *counters,
                   payload_errors *found) {
    *found = {0, 0, ULLONG_MAX};
    TRY(gpu_copy(gpu, counters, found, sizeof *found));
    GPU_TRY(gpu, launch(check_payload, shape_for(payload, gpu->stream), payload, cells, counters));
    return gpu_copy(gpu, found, counters, sizeof *found);
}
