// The tensor cores of sm_80 and later, through mma.sync. Each warp keeps a grid of 16 by 8
// fragments of the output in registers.
#pragma once

#include "linalg/gemm/kernels.cuh"

constexpr unsigned FRAGMENT_ROWS = 16;
constexpr unsigned FRAGMENT_COLUMNS = 8;

// A thread holds two neighbouring outputs in each half, upper and lower, of every fragment.
template <typename T, unsigned WARPS_DOWN, unsigned WARPS_ACROSS, unsigned WARP_ROWS,
          unsigned WARP_COLUMNS>
struct fragment_grid {
    using Output = T;
    using Vector = run_of<T, 2>;
    static constexpr unsigned DOWN = WARP_ROWS / FRAGMENT_ROWS;
    static constexpr unsigned VECTOR_ROWS = 2 * DOWN;
    static constexpr unsigned VECTOR_COLUMNS = WARP_COLUMNS / FRAGMENT_COLUMNS;
    static constexpr unsigned ROWS = WARPS_DOWN * WARP_ROWS;
    static constexpr unsigned COLUMNS = WARPS_ACROSS * WARP_COLUMNS;
    static constexpr unsigned THREADS = WARPS_DOWN * WARPS_ACROSS * WARP_SIZE;

    const unsigned lane = threadIdx.x % WARP_SIZE;
    const unsigned warp_row = threadIdx.x / WARP_SIZE / WARPS_ACROSS * WARP_ROWS;
    const unsigned warp_column = threadIdx.x / WARP_SIZE % WARPS_ACROSS * WARP_COLUMNS;
    const unsigned row = warp_row + lane / 4;
    const unsigned column = warp_column + lane % 4 * 2;
    Vector accumulators[VECTOR_ROWS][VECTOR_COLUMNS] = {};

    __device__ static constexpr unsigned vector_row(unsigned i) {
        return i * FRAGMENT_ROWS / 2;
    }

    __device__ static constexpr unsigned vector_column(unsigned j) {
        return j * FRAGMENT_COLUMNS;
    }
};

// Any type as wide as the format, whose bits are only moved.
template <precision FORMAT>
using bits_of = std::conditional_t<
    FORMAT == PRECISION_TF32, uint32_t,
    std::conditional_t<FORMAT == PRECISION_BF16 || FORMAT == PRECISION_FP16, uint16_t, uint8_t>>;

template <precision FORMAT>
using sum_of = std::conditional_t<FORMAT == PRECISION_INT8, uint32_t, float>;

// Every narrow format takes 32 bytes of k at a time, in the same registers.
template <precision FORMAT, typename Sum>
__device__ __forceinline__ void mma_sync(run_of<Sum, 2> &upper, run_of<Sum, 2> &lower,
                                         const uint32_t *a, const uint32_t *b) {
#define MMA(shape, types, sum)                                                                     \
    asm("mma.sync.aligned." shape ".row.col." types                                                \
        " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"                                   \
        : sum(upper.at[0]), sum(upper.at[1]), sum(lower.at[0]), sum(lower.at[1])                   \
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))
    // NOLINTNEXTLINE(bugprone-branch-clone): the branches differ in their asm
    if constexpr (FORMAT == PRECISION_TF32) {
        MMA("m16n8k8", "f32.tf32.tf32.f32", "+f");
    } else if constexpr (FORMAT == PRECISION_BF16) {
        MMA("m16n8k16", "f32.bf16.bf16.f32", "+f");
    } else if constexpr (FORMAT == PRECISION_FP16) {
        MMA("m16n8k16", "f32.f16.f16.f32", "+f");
    } else if constexpr (FORMAT == PRECISION_INT8) {
        MMA("m16n8k32", "s32.s8.s8.s32", "+r");
    } else {
        MMA("m16n8k32", "f32.e4m3.e4m3.f32", "+f");
    }
#undef MMA
}

// Four blocks of 8 rows by 16 bytes; each lane gives the address of one row. The blocks of an
// MN-major operand, which has 16-bit elements, are transposed on the way.
template <gemm_major MAJOR = GEMM_K_MAJOR>
__device__ __forceinline__ void ldmatrix_x4(uint32_t (&to)[4], const void *row) {
#define LDMATRIX(order)                                                                            \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" order ".shared.b16 {%0,%1,%2,%3}, [%4];"          \
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])                              \
                 : "r"(shared_address(row)))
    if constexpr (MAJOR == GEMM_K_MAJOR) { // NOLINT(bugprone-branch-clone): the asm differs
        LDMATRIX("");
    } else {
        LDMATRIX(".trans");
    }
#undef LDMATRIX
}

template <precision FORMAT, const gemm_block &BLOCK,
          unsigned DOWN = (BLOCK.tiling.rows > FRAGMENT_ROWS ? 2 : 1),
          unsigned ACROSS = BLOCK.threads / WARP_SIZE / DOWN>
using narrow_grid = fragment_grid<sum_of<FORMAT>, DOWN, ACROSS, BLOCK.tiling.rows / DOWN,
                                  BLOCK.tiling.columns / ACROSS>;

// A line of a stage has 32 bytes for each step, and a vector of padding.
constexpr unsigned stages_in(gemm_block block, unsigned steps) {
    return block.shared_bytes /
           ((block.tiling.rows + block.tiling.columns) * (2 * steps + 1) * VECTOR_BYTES);
}

// The stages are as deep as the block's shared memory allows three of.
template <precision FORMAT, const gemm_block &BLOCK, gemm_major A = GEMM_K_MAJOR,
          gemm_major B = GEMM_K_MAJOR, typename Grid = narrow_grid<FORMAT, BLOCK>>
struct narrow_mma : Grid {
    using T = bits_of<FORMAT>;
    using Input = T;
    using Grid::accumulators, Grid::DOWN, Grid::VECTOR_COLUMNS;
    static constexpr unsigned VECTOR = vector_of<T>::LENGTH;
    static constexpr unsigned STEPS = stages_in(BLOCK, 8) >= 3   ? 8
                                      : stages_in(BLOCK, 4) >= 3 ? 4
                                                                 : 2;
    static constexpr unsigned LOADING_STEPS = STEPS;
    static constexpr unsigned DEPTH = STEPS * 2 * VECTOR;
    static constexpr unsigned STAGES = stages_in(BLOCK, STEPS);
    static constexpr unsigned BLOCKS_PER_SM = 1;
    static constexpr gemm_major A_MAJOR = A;
    static constexpr gemm_major B_MAJOR = B;
    template <gemm_major MAJOR, unsigned LINES>
    using Tile = std::conditional_t<MAJOR == GEMM_K_MAJOR, shared_tile<T, LINES, DEPTH, VECTOR>,
                                    shared_tile<T, DEPTH, LINES, VECTOR>>;
    using TileA = Tile<A, Grid::ROWS>;
    using TileB = Tile<B, Grid::COLUMNS>;

    uint32_t a_fragments[2][DOWN][4];
    uint32_t b_fragments[2][VECTOR_COLUMNS / 2][4]; // two fragments each

    // The lane's block starts at that line, and at that vector along k.
    template <gemm_major MAJOR, typename Part>
    __device__ __forceinline__ void load_blocks(uint32_t (&to)[4], const Part &tile, unsigned line,
                                                unsigned vector) const {
        const unsigned within = this->lane % 8;
        ldmatrix_x4<MAJOR>(to, MAJOR == GEMM_K_MAJOR ? &tile.at[line + within][vector * VECTOR]
                                                     : &tile.at[vector * VECTOR + within][line]);
    }

    __device__ __forceinline__ void load_fragments(const TileA &a, const TileB &b, unsigned step) {
        const unsigned block = this->lane / 8;
#pragma unroll
        for (unsigned i = 0; i < DOWN; i++) {
            load_blocks<A>(a_fragments[step % 2][i], a,
                           this->warp_row + i * FRAGMENT_ROWS + block % 2 * 8,
                           2 * step + block / 2);
        }
#pragma unroll
        for (unsigned j = 0; j < VECTOR_COLUMNS / 2; j++) {
            load_blocks<B>(b_fragments[step % 2][j], b,
                           this->warp_column + (2 * j + block / 2) * FRAGMENT_COLUMNS,
                           2 * step + block % 2);
        }
    }

    __device__ __forceinline__ void multiply(unsigned step) {
#pragma unroll
        for (unsigned i = 0; i < DOWN; i++) {
#pragma unroll
            for (unsigned across = 0; across < VECTOR_COLUMNS; across++) {
                const unsigned j = i % 2 == 0 ? across : VECTOR_COLUMNS - 1 - across;
                mma_sync<FORMAT>(accumulators[2 * i][j], accumulators[2 * i + 1][j],
                                 a_fragments[step % 2][i],
                                 &b_fragments[step % 2][j / 2][j % 2 * 2]);
            }
        }
    }
};

template <const gemm_block &BLOCK, gemm_use USE, precision FORMAT, gemm_major A = GEMM_K_MAJOR,
          gemm_major B = GEMM_K_MAJOR>
constexpr gemm_launcher *launch_mma = launch_gemm<narrow_mma<FORMAT, BLOCK, A, B>, BLOCK, USE>;
