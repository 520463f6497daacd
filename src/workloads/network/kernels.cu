#include "workloads/network/kernels.h"

#include "gpu/launch.cuh"
#include "gpubench/scale.h"

namespace {

constexpr unsigned THREADS = BY_BUILD(256, 32);
constexpr unsigned CELLS_PER_THREAD = 16;

// Each rank takes away what the next one adds, so that only the first one's term is left.
__global__ void __launch_bounds__(THREADS)
    write_addend(payload added, pattern taken, bool last, cell *cells) {
    for (uint64_t i = global_thread(); i < payload_cells(added); i += global_threads()) {
        cell share = pattern_cell(payload_pattern(added), i);
        const cell next = last ? cell{} : pattern_cell(taken, i);
        for (unsigned word = 0; word < CELL_WORDS; word++) {
            share.words[word] -= next.words[word];
        }
        cells[i] = share;
    }
}

payload term_of(payload sum, uint64_t rank) {
    sum.key = rank == 0 ? sum.key : random_key(sum.key, rank);
    return sum;
}

} // namespace

cudaError_t launch_addend(payload sum, uint64_t rank, uint64_t size, void *buffer,
                          cudaStream_t stream) {
    const unsigned blocks = blocks_for(payload_cells(sum), uint64_t{THREADS} * CELLS_PER_THREAD);
    return launch(write_addend, {blocks, THREADS, stream}, term_of(sum, rank),
                  payload_pattern(term_of(sum, rank + 1)), rank + 1 == size,
                  static_cast<cell *>(buffer));
}
