#include "workloads/bandwidth/pattern.h"

#include "gpu/launch.cuh"

namespace {

constexpr unsigned THREADS = 256;
constexpr unsigned CELLS_PER_THREAD = 16;

__global__ void write_pattern(pattern pattern, uint64_t *cells) {
    for (uint64_t i = global_thread(); i < pattern_cells(pattern); i += global_threads()) {
        cells[i] = pattern_cell(pattern, i);
    }
}

__global__ void check_pattern(pattern pattern, const uint64_t *cells, pattern_findings *findings) {
    unsigned long long wrong_words = 0;
    for (uint64_t i = global_thread(); i < pattern_cells(pattern); i += global_threads()) {
        const uint64_t wrong_bits = cells[i] ^ pattern_cell(pattern, i);
        if (wrong_bits != 0 && wrong_words == 0) {
            atomicMin(&findings->first_wrong_cell, static_cast<unsigned long long>(i));
        }
        wrong_words += (static_cast<uint32_t>(wrong_bits) != 0) + (wrong_bits >> 32 != 0);
    }
    if (wrong_words > 0) {
        atomicAdd(&findings->wrong_words, wrong_words);
    }
}

launch_shape shape_for(pattern pattern, cudaStream_t stream) {
    return {blocks_for(pattern_cells(pattern), uint64_t{THREADS} * CELLS_PER_THREAD), THREADS,
            stream};
}

} // namespace

cudaError_t launch_pattern_write(pattern pattern, uint64_t *cells, cudaStream_t stream) {
    return launch(write_pattern, shape_for(pattern, stream), pattern, cells);
}

cudaError_t launch_pattern_check(pattern pattern, const uint64_t *cells, pattern_findings *findings,
                                 cudaStream_t stream) {
    return launch(check_pattern, shape_for(pattern, stream), pattern, cells, findings);
}
