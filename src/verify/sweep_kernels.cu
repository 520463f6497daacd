#include "verify/sweep_kernels.h"

#include "gpubench/scale.h"
#include "verify/fault_log.cuh"

namespace {

constexpr unsigned THREADS = BY_BUILD(256, 32);
constexpr unsigned LEAST_CELLS_PER_THREAD = BY_BUILD(1, 32);

// Reading needs several loads in flight to keep the memory busy; writing does not.
constexpr unsigned cells_per_thread(bool checks, bool writes) {
    const unsigned reading = writes ? 2 : 4;
    return checks ? reading : 1;
}

template <bool CHECKS, bool WRITES>
constexpr unsigned CELLS_PER_THREAD = LEAST_CELLS_PER_THREAD > cells_per_thread(CHECKS, WRITES)
                                          ? LEAST_CELLS_PER_THREAD
                                          : cells_per_thread(CHECKS, WRITES);

__device__ inline cell load(const cell *from) {
    const uint4 words = *reinterpret_cast<const uint4 *>(from);
    return {{words.x, words.y, words.z, words.w}};
}

__device__ inline void store(cell *to, cell value) {
    *reinterpret_cast<uint4 *>(to) = {value.words[0], value.words[1], value.words[2],
                                      value.words[3]};
}

__device__ inline bool differ(cell a, cell b) {
    return (a.words[0] ^ b.words[0]) | (a.words[1] ^ b.words[1]) | (a.words[2] ^ b.words[2]) |
           (a.words[3] ^ b.words[3]);
}

// True when one of the cell's words got an entry in the log.
__device__ inline bool log_cell(fault_log *log, uint64_t number, cell expected, cell actual) {
    bool logged = false;
#pragma unroll
    for (unsigned i = 0; i < CELL_WORDS; i++) {
        logged |= log_words(log, number * CELL_BYTES + i * sizeof(uint32_t), expected.words[i],
                            actual.words[i]) != nullptr;
    }
    return logged;
}

// Blocks start in order, so a sweep moves through memory as a front a few MiB deep.
template <bool CHECKS, bool WRITES>
__global__ void __launch_bounds__(THREADS) sweep_kernel(piece piece, sweep sweep, fault_log *log) {
    constexpr unsigned CELLS = CELLS_PER_THREAD<CHECKS, WRITES>;
    const unsigned block = sweep.descending ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
    const uint64_t start = static_cast<uint64_t>(block) * THREADS * CELLS + threadIdx.x;
    uint32_t logged = 0; // a bit for each of this thread's cells

    if (CHECKS) {
        cell actual[CELLS] = {};
#pragma unroll
        for (unsigned i = 0; i < CELLS; i++) {
            if (start + i * THREADS < piece.count) {
                actual[i] = load(piece.cells + start + i * THREADS);
            }
        }
        bool wrong = false;
#pragma unroll
        for (unsigned i = 0; i < CELLS; i++) {
            const uint64_t at = start + i * THREADS;
            wrong |= at < piece.count &&
                     differ(actual[i], pattern_cell(sweep.expected, piece.first + at));
        }
        if (__ballot_sync(WHOLE_WARP, wrong)) {
#pragma unroll
            for (unsigned i = 0; i < CELLS; i++) {
                const uint64_t at = start + i * THREADS;
                const cell expected =
                    at < piece.count ? pattern_cell(sweep.expected, piece.first + at) : actual[i];
                logged |=
                    static_cast<uint32_t>(log_cell(log, piece.first + at, expected, actual[i]))
                    << i;
            }
        }
    }
#pragma unroll
    for (unsigned i = 0; WRITES && i < CELLS; i++) {
        const uint64_t at = start + i * THREADS;
        const bool chosen =
            sweep.writes == WRITES_ALL || !pattern_marks(sweep.next, piece.first + at);
        if (at < piece.count && chosen && !((logged >> i) & 1)) {
            store(piece.cells + at, pattern_cell(sweep.next, piece.first + at));
        }
    }
}

// Marked cells are few, so threads are dealt out over them and not over all the cells.
__global__ void __launch_bounds__(THREADS)
    mark_kernel(piece piece, pattern pattern, mark_range marks) {
    for (uint64_t mark = marks.first + global_thread(); mark < marks.end;
         mark += global_threads()) {
        const uint64_t number = pattern_marked_cell(pattern, mark);
        if (number - piece.first < piece.count) {
            store(piece.cells + (number - piece.first), pattern_cell(pattern, number));
        }
    }
}

__global__ void __launch_bounds__(THREADS) swap_kernel(cell *cells, uint64_t half) {
    for (uint64_t at = global_thread(); at < half; at += global_threads()) {
        const cell low = load(cells + at);
        const cell high = load(cells + half + at);
        store(cells + at, high);
        store(cells + half + at, low);
    }
}

// A block takes a long stretch, so that a card full of data costs few atomic additions.
constexpr unsigned COUNTED_PER_THREAD = 32;

__global__ void __launch_bounds__(THREADS) count_kernel(piece piece, unsigned long long *total) {
    const uint64_t start =
        static_cast<uint64_t>(blockIdx.x) * THREADS * COUNTED_PER_THREAD + threadIdx.x;
    unsigned count = 0;
#pragma unroll 8
    for (unsigned i = 0; i < COUNTED_PER_THREAD; i++) {
        const uint64_t at = start + i * THREADS;
        const cell found = at < piece.count ? load(piece.cells + at) : cell{};
        for (const uint32_t word : found.words) {
            count += nonzero_bytes(word);
        }
    }
    count = warp_sum(count);
    if (count && threadIdx.x % WARP_SIZE == 0) {
        atomicAdd(total, static_cast<unsigned long long>(count));
    }
}

// An empty piece still gets a block: that is how a kernel is loaded before memory is filled.
launch_shape shape_for(uint64_t cells, unsigned per_thread, cudaStream_t stream) {
    return {blocks_for(max_u64(cells, 1), THREADS * per_thread), THREADS, stream};
}

template <bool CHECKS, bool WRITES>
cudaError_t launch_as(piece piece, const sweep &sweep, fault_log *log, cudaStream_t stream) {
    return launch(sweep_kernel<CHECKS, WRITES>,
                  shape_for(piece.count, CELLS_PER_THREAD<CHECKS, WRITES>, stream), piece, sweep,
                  log);
}

} // namespace

cudaError_t launch_sweep(piece piece, const sweep *sweep, fault_log *log, cudaStream_t stream) {
    if (sweep->writes == WRITES_MARKED) {
        const mark_range marks = pattern_marks_near(sweep->next, piece.first, piece.count);
        return launch(mark_kernel,
                      shape_for(marks.end - marks.first, LEAST_CELLS_PER_THREAD, stream), piece,
                      sweep->next, marks);
    }
    if (!sweep->checks) {
        return launch_as<false, true>(piece, *sweep, log, stream);
    }
    return sweep->writes == WRITES_NONE ? launch_as<true, false>(piece, *sweep, log, stream)
                                        : launch_as<true, true>(piece, *sweep, log, stream);
}

cudaError_t launch_swap(piece piece, cudaStream_t stream) {
    const uint64_t half = piece.count / 2;
    return launch(swap_kernel, shape_for(half, LEAST_CELLS_PER_THREAD, stream), piece.cells, half);
}

cudaError_t launch_count(piece piece, unsigned long long *total, cudaStream_t stream) {
    return launch(count_kernel, shape_for(piece.count, COUNTED_PER_THREAD, stream), piece, total);
}
