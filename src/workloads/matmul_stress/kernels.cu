#include "workloads/matmul_stress/kernels.h"

#include "linalg/gemm/digest.cuh"

namespace {

constexpr unsigned THREADS = 1U << TILE_SIDE_BITS; // so a block spans whole rows of any tile

// A thread writes 8 bytes. `lines_across` is for a matrix that is stored k by lines.
__global__ void make_matrix(input_set set, operand which, uint64_t *matrix, unsigned row_words,
                            unsigned element_bits, bool lines_across) {
    const unsigned row = blockIdx.x;
    const unsigned per_word = 64 / element_bits;
    for (unsigned word = threadIdx.x; word < row_words; word += THREADS) {
        uint64_t packed = 0;
        for (unsigned i = 0; i < per_word; i++) {
            const unsigned column = word * per_word + i;
            packed |=
                input_word(&set, which, lines_across ? column : row, lines_across ? row : column)
                << (i * element_bits);
        }
        matrix[static_cast<uint64_t>(row) * row_words + word] = packed;
    }
}

// A tile's checksum, its outputs summed with the digest's weights, is also the dot product of its
// rows of A and its columns of B, each summed with their own weights. Those sums are made here,
// from the seed and not from memory, in integer arithmetic.
__global__ void sum_bands(layout layout, input_set set, uint64_t *sums) {
    const unsigned band = blockIdx.x;
    const unsigned depth = blockIdx.y * THREADS + threadIdx.x;
    if (depth >= layout.k) {
        return;
    }
    const bool of_a = band < layout.tile_rows;
    const unsigned lines = of_a ? layout.tiling.rows : layout.tiling.columns;
    const unsigned first = (of_a ? band : band - layout.tile_rows) * lines;
    const uint64_t step = of_a ? row_weight(1) : column_weight(1);
    uint64_t sum = 0;
    for (unsigned line = first + lines; line-- > first;) {
        sum = sum * step + input_integer(&set, of_a ? OPERAND_A : OPERAND_B, line, depth);
    }
    sums[static_cast<uint64_t>(band) * layout.k + depth] = sum;
}

// Calls visit(index in C, weight) for the thread's part of the tile. The blocks of one column of
// the grid share a tile.
template <typename Visit> __device__ void visit_tile(const layout &layout, Visit visit) {
    const gemm_tiling tiling = layout.tiling;
    const unsigned block_rows = THREADS / tiling.columns;
    const unsigned top = blockIdx.y * block_rows + threadIdx.x / tiling.columns;
    const unsigned column = threadIdx.x % tiling.columns;
    const unsigned down = gridDim.y * block_rows;
    const uint64_t stride = layout.n;
    const uint64_t first = stride * (blockIdx.x / layout.tile_columns) * tiling.rows +
                           static_cast<uint64_t>(blockIdx.x % layout.tile_columns) * tiling.columns;
    const uint64_t step = row_weight(down);
    uint64_t weight = place_weight(top, column);
#pragma unroll 8
    for (unsigned row = top; row < tiling.rows; row += down, weight *= step) {
        visit(first + row * stride + column, weight);
    }
}

// Enough blocks to a tile that a few tiles still keep the memory busy.
dim3 grid_over_tiles(const layout &layout, unsigned tiles) {
    constexpr unsigned OUTPUTS_PER_THREAD = 16;
    return {tiles, blocks_for(uint64_t{layout.tiling.rows} * layout.tiling.columns,
                              uint64_t{THREADS} * OUTPUTS_PER_THREAD)};
}

__device__ void record_with_no_sm(tile_record *record, uint64_t digest) {
    add_over_warp(&record->digest, digest);
    if (threadIdx.x == 0 && blockIdx.y == 0) {
        record->sm = SM_UNKNOWN;
        record->computed = 1;
    }
}

template <typename T>
__global__ void record_stored(layout layout, const void *c, tile_record *records) {
    uint64_t digest = 0;
    visit_tile(layout, [&](uint64_t index, uint64_t weight) {
        digest += digest_bits(static_cast<const T *>(c)[index]) * weight;
    });
    record_with_no_sm(&records[blockIdx.x], digest);
}

// The order is fixed, so the sums repeat bit for bit.
template <typename T> __global__ void sum_splits(layout layout, void *c, tile_record *records) {
    const uint64_t elements = uint64_t{layout.m} * layout.n;
    T *__restrict__ sums = static_cast<T *>(c);
    const T *__restrict__ partials = static_cast<const T *>(c) + elements;
    uint64_t digest = 0;
    visit_tile(layout, [&](uint64_t index, uint64_t weight) {
        T sum = 0;
#pragma unroll 4
        for (unsigned split = 0; split < layout.splits; split++) {
            sum += partials[split * elements + index];
        }
        sums[index] = sum;
        digest += digest_bits(sum) * weight;
    });
    record_with_no_sm(&records[blockIdx.x], digest);
}

__device__ bool as_integer(uint32_t output, int64_t *integer) {
    *integer = static_cast<int32_t>(output);
    return true;
}

// False for NaN, the infinities and fractions.
template <typename T> __device__ bool as_integer(T output, int64_t *integer) {
    constexpr auto BOUND = static_cast<T>(UINT64_C(1) << 62);
    *integer = output > -BOUND && output < BOUND ? static_cast<int64_t>(output) : 0;
    return static_cast<T>(*integer) == output;
}

template <typename T>
__global__ void read_back(layout layout, const void *c, check_buffers checks, bool integers) {
    uint64_t digest = 0;
    uint64_t checksum = 0;
    uint64_t non_integers = 0;
    visit_tile(layout, [&](uint64_t index, uint64_t weight) {
        const T output = static_cast<const T *>(c)[index];
        digest += digest_bits(output) * weight;
        int64_t integer = 0;
        non_integers += integers && !as_integer(output, &integer) ? 1 : 0;
        checksum += integer * weight;
    });
    stored_tile *stored = &checks.stored[blockIdx.x];
    add_over_warp(&stored->digest, digest);
    if (integers) {
        const uint64_t k = layout.k;
        const unsigned tile_row = blockIdx.x / layout.tile_columns;
        const uint64_t *of_a = &checks.band_sums[tile_row % layout.tile_rows * k];
        const uint64_t *of_b =
            &checks.band_sums[(layout.tile_rows + blockIdx.x % layout.tile_columns) * k];
        const unsigned matrix = tile_row / layout.tile_rows; // past the first, a partial product
        const unsigned length = matrix > 0 ? layout.k / layout.splits : layout.k;
        const unsigned first = matrix > 0 ? (matrix - 1) * length : 0;
        for (unsigned depth = first + threadIdx.x; depth < first + length; depth += THREADS) {
            checksum -= of_a[depth] * of_b[depth];
        }
        add_over_warp(&stored->checksum_error, checksum);
        add_over_warp(&stored->non_integers, non_integers);
    }
}

// A warp to a tile.
__global__ void compare_products(unsigned tiles, check_buffers checks, bool integers) {
    const uint64_t tile = global_thread() / WARP_SIZE;
    const unsigned lane = threadIdx.x % WARP_SIZE;
    if (tile >= tiles) {
        return;
    }
    const tile_record *first = &checks.records[tile];
    const stored_tile stored = checks.stored[tile];
    bool wrong = !checksum_is_right(&stored);
    bool moved = false;
    for (uint64_t product = lane; product < checks.products; product += WARP_SIZE) {
        const tile_record record = first[product * tiles];
        wrong |= record.computed == 0 || record.digest != stored.digest;
        moved |= record.sm != first->sm;
    }
    if (__ballot_sync(WHOLE_WARP, wrong) != 0) {
        return;
    }
    const bool proved = __ballot_sync(WHOLE_WARP, moved) != 0 || integers;
    if (lane == 0) {
        atomicAdd(&checks.outcome->right_tiles, 1U);
        atomicAdd(&checks.outcome->tiles_on_one_sm, proved || first->sm == SM_UNKNOWN ? 0U : 1U);
    }
    for (uint64_t product = lane; proved && product < checks.products; product += WARP_SIZE) {
        const unsigned sm = first[product * tiles].sm;
        if (sm < SM_ID_LIMIT && checks.outcome->sm_verified[sm] == 0) {
            checks.outcome->sm_verified[sm] = 1;
        }
    }
}

__global__ void gather_samples(layout layout, input_set set, const void *c, set_outcome *outcome) {
    const struct sample_place place = place_of_sample(&set, threadIdx.x);
    const uint64_t index = static_cast<uint64_t>(place.row) * layout.n + place.column;
    outcome->samples[threadIdx.x] = layout.precision == PRECISION_FP64
                                        ? static_cast<const uint64_t *>(c)[index]
                                        : static_cast<const uint32_t *>(c)[index];
}

cudaError_t make_operand(const layout &layout, const input_set &set, operand which, void *matrix,
                         cudaStream_t stream) {
    const unsigned lines = which == OPERAND_A ? layout.m : layout.n;
    const bool lines_across = which == OPERAND_B && gemm_b_major(layout.precision) == GEMM_MN_MAJOR;
    const auto element_bits = static_cast<unsigned>(8 * precision_bytes(layout.precision));
    return launch(make_matrix, {lines_across ? layout.k : lines, THREADS, stream}, set, which,
                  static_cast<uint64_t *>(matrix),
                  (lines_across ? lines : layout.k) * element_bits / 64, element_bits,
                  lines_across);
}

} // namespace

cudaError_t stress_make_inputs(const layout *layout, const input_set *set,
                               product_matrices matrices, cudaStream_t stream) {
    const cudaError_t code = make_operand(*layout, *set, OPERAND_A, matrices.a, stream);
    return code != cudaSuccess ? code : make_operand(*layout, *set, OPERAND_B, matrices.b, stream);
}

cudaError_t stress_record_stored(const layout *layout, const void *c, tile_record *records,
                                 cudaStream_t stream) {
    return launch(layout->precision == PRECISION_FP64 ? record_stored<double>
                                                      : record_stored<uint32_t>,
                  {grid_over_tiles(*layout, layout->tiles), THREADS, stream}, *layout, c, records);
}

cudaError_t stress_sum_splits(const layout *layout, void *c, tile_record *records,
                              cudaStream_t stream) {
    auto *sum = layout->precision == PRECISION_FP64 ? sum_splits<double> : sum_splits<float>;
    return launch(layout->precision == PRECISION_INT8 ? sum_splits<uint32_t> : sum,
                  {grid_over_tiles(*layout, summed_tiles(layout)), THREADS, stream}, *layout, c,
                  records);
}

cudaError_t stress_check_set(const layout *layout, const input_set *set, const void *c,
                             const check_buffers *checks, cudaStream_t stream) {
    const bool integers = set->kind == INPUT_INTEGERS;
    auto *read = layout->precision == PRECISION_FP64 ? read_back<double> : read_back<float>;
    if (layout->precision == PRECISION_INT8) {
        read = read_back<uint32_t>;
    }
    cudaError_t code = cudaSuccess;
    if (integers) {
        const dim3 grid(layout->tile_rows + layout->tile_columns, blocks_for(layout->k, THREADS));
        code = launch(sum_bands, {grid, THREADS, stream}, *layout, *set, checks->band_sums);
    }
    if (code == cudaSuccess) {
        code = launch(read, {layout->tiles, THREADS, stream}, *layout, c, *checks, integers);
    }
    if (code == cudaSuccess) {
        code = launch(compare_products,
                      {blocks_for(layout->tiles, THREADS / WARP_SIZE), THREADS, stream},
                      layout->tiles, *checks, integers);
    }
    if (code == cudaSuccess) {
        code = launch(gather_samples, {1, SAMPLE_COUNT, stream}, *layout, *set, c, checks->outcome);
    }
    return code;
}
