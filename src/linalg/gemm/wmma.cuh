// The tensor cores of Volta and Turing, through CUDA's wmma functions, whose code also runs on
// every later card. These cards have no asynchronous copy, so a thread holds its share of the next
// stage in registers while its warp multiplies this one.
#pragma once

#include "linalg/gemm/epilogue.cuh"

#include <mma.h>

// Eight warps of 64 by 64 outputs. The members in capitals, and those that place a thread's
// accumulators, are as in mainloop.cuh.
template <typename T, typename Sum> struct wmma_tile {
    using Output = Sum;
    using Vector = vector_of<Sum>;
    static constexpr unsigned SIDE = 16;     // of a fragment, along m, n and k
    static constexpr unsigned FRAGMENTS = 4; // along each side of a warp's outputs
    static constexpr unsigned WARPS_ACROSS = 4;
    static constexpr unsigned ROWS = 128;
    static constexpr unsigned COLUMNS = 256;
    static constexpr unsigned THREADS = 256;
    static constexpr unsigned VECTOR_ROWS = 2 * FRAGMENTS;
    static constexpr unsigned VECTOR_COLUMNS = FRAGMENTS;

    // A stage holds the rows of A and then the columns of B. The padding avoids bank conflicts.
    static constexpr unsigned LENGTH = vector_of<T>::LENGTH;
    static constexpr unsigned LINE_VECTORS = 4;
    static constexpr unsigned DEPTH = LINE_VECTORS * LENGTH;
    static constexpr unsigned LINES_AT_ONCE = THREADS / LINE_VECTORS;
    using Stage = T[ROWS + COLUMNS][DEPTH + LENGTH];

    template <typename Use, typename... Rest>
    using fragment = nvcuda::wmma::fragment<Use, SIDE, SIDE, SIDE, Rest...>;

    const unsigned warp = threadIdx.x / WARP_SIZE;
    const unsigned lane = threadIdx.x % WARP_SIZE;
    const unsigned warp_row = warp / WARPS_ACROSS * FRAGMENTS * SIDE;
    const unsigned warp_column = warp % WARPS_ACROSS * FRAGMENTS * SIDE;
    const unsigned row = warp_row + lane / 4;
    const unsigned column = warp_column + lane % 4 * Vector::LENGTH;
    const unsigned copied_line = threadIdx.x / LINE_VECTORS;
    const unsigned copied_depth = threadIdx.x % LINE_VECTORS * LENGTH;
    uint4 next_stage[(ROWS + COLUMNS) / LINES_AT_ONCE];
    fragment<nvcuda::wmma::accumulator, Sum> sums[FRAGMENTS][FRAGMENTS];
    Vector accumulators[VECTOR_ROWS][VECTOR_COLUMNS];

    __device__ static constexpr unsigned vector_row(unsigned i) {
        return i * SIDE / 2;
    }

    __device__ static constexpr unsigned vector_column(unsigned j) {
        return j * SIDE;
    }

    __device__ __forceinline__ wmma_tile() {
#pragma unroll
        for (unsigned x = 0; x < FRAGMENTS * FRAGMENTS; x++) {
            nvcuda::wmma::fill_fragment(sums[x / FRAGMENTS][x % FRAGMENTS], Sum{0});
        }
    }

    // Also moves the views on to the stage after.
    __device__ __forceinline__ void load_next_stage(matrix_view<T> &a, matrix_view<T> &b) {
#pragma unroll
        for (unsigned line = 0; line < ROWS + COLUMNS; line += LINES_AT_ONCE) {
            const matrix_view<T> &from = line < ROWS ? a : b;
            const auto own = static_cast<int>((line < ROWS ? line : line - ROWS) + copied_line);
            next_stage[line / LINES_AT_ONCE] =
                own < from.rows && static_cast<int>(copied_depth) < from.columns
                    ? *reinterpret_cast<const uint4 *>(from.origin + own * from.stride +
                                                       copied_depth)
                    : uint4{};
        }
        a.move(0, DEPTH);
        b.move(0, DEPTH);
    }

    __device__ __forceinline__ void store_next_stage(Stage &stage) const {
#pragma unroll
        for (unsigned line = 0; line < ROWS + COLUMNS; line += LINES_AT_ONCE) {
            *reinterpret_cast<uint4 *>(&stage[line + copied_line][copied_depth]) =
                next_stage[line / LINES_AT_ONCE];
        }
    }

    __device__ __forceinline__ void multiply(const Stage &stage) {
        namespace wmma = nvcuda::wmma;
#pragma unroll
        for (unsigned k = 0; k < DEPTH; k += SIDE) {
            fragment<wmma::matrix_b, T, wmma::col_major> b[FRAGMENTS];
#pragma unroll
            for (unsigned j = 0; j < FRAGMENTS; j++) {
                wmma::load_matrix_sync(b[j], &stage[ROWS + warp_column + j * SIDE][k],
                                       DEPTH + LENGTH);
            }
#pragma unroll
            for (unsigned i = 0; i < FRAGMENTS; i++) {
                fragment<wmma::matrix_a, T, wmma::row_major> a;
                wmma::load_matrix_sync(a, &stage[warp_row + i * SIDE][k], DEPTH + LENGTH);
#pragma unroll
                for (unsigned j = 0; j < FRAGMENTS; j++) {
                    wmma::mma_sync(sums[i][j], a, b[j], sums[i][j]);
                }
            }
        }
    }

    // Which thread holds which output of a fragment differs by card, and the digest must know. So
    // each fragment passes through shared memory, which must be free by now.
    __device__ __forceinline__ void unpack_sums() {
        Sum *const scratch = dynamic_shared<Sum>() + warp * SIDE * SIDE;
#pragma unroll
        for (unsigned x = 0; x < FRAGMENTS * FRAGMENTS; x++) {
            const unsigned i = x / FRAGMENTS;
            const unsigned j = x % FRAGMENTS;
            nvcuda::wmma::store_matrix_sync(scratch, sums[i][j], SIDE, nvcuda::wmma::mem_row_major);
            __syncwarp();
            accumulators[2 * i][j] = reinterpret_cast<const Vector *>(scratch)[lane];
            accumulators[2 * i + 1][j] =
                reinterpret_cast<const Vector *>(scratch)[WARP_SIZE + lane];
            __syncwarp();
        }
    }
};

template <typename T, typename Sum>
__global__ void __launch_bounds__(wmma_tile<T, Sum>::THREADS, 1) wmma_kernel(const gemm gemm) {
    using Tile = wmma_tile<T, Sum>;
    tile_coord tile;
    if (!find_tile<Tile::ROWS, Tile::COLUMNS>(gemm, blockIdx.x, &tile)) {
        return;
    }
    const unsigned depth = depth_of(gemm);
    auto a = operand_view<T, GEMM_K_MAJOR>(gemm.a, gemm.m, tile.top, tile, depth);
    auto b = operand_view<T, GEMM_K_MAJOR>(gemm.b, gemm.n, tile.left, tile, depth);
    auto *const stages = dynamic_shared<typename Tile::Stage>();

    Tile mma;
    mma.load_next_stage(a, b);
#pragma unroll 1
    for (unsigned done = 0, stage = 0; done < depth; done += Tile::DEPTH, stage ^= 1) {
        mma.store_next_stage(stages[stage]);
        __syncthreads(); // this stage is full, and no warp still reads the other
        mma.load_next_stage(a, b);
        mma.multiply(stages[stage]);
    }
    __syncthreads();
    mma.unpack_sums();
    epilogue<USE_NARROW>(mma, gemm, tile);
}

template <typename T, typename Sum> cudaError_t launch_wmma(const gemm *gemm, cudaStream_t stream) {
    using Tile = wmma_tile<T, Sum>;
    static_assert(describes(
        WMMA_BLOCK,
        {{Tile::ROWS, Tile::COLUMNS, 1}, Tile::THREADS, 2 * sizeof(typename Tile::Stage), 1}));
    return launch(wmma_kernel<T, Sum>,
                  {gemm->schedule.slot_count, WMMA_BLOCK.threads, stream, WMMA_BLOCK.shared_bytes},
                  *gemm);
}
