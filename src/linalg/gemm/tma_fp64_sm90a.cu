// fp64 on Hopper's tensor cores. The instruction is given the transposed product, B^T A^T. Its
// neighbouring registers are then neighbours in the rows of A and B too, so that every load from
// shared memory is a whole vector.
#include "linalg/gemm/tma_kernels.cuh"

namespace {

using double_pair = vector_of<double>;

// 8 rows by 16 columns of C, over 16 of k. A thread has four of those k, for one row of A and two
// columns of B. It holds two columns in each of two rows of C.
__device__ __forceinline__ void mma_sync(double_pair &upper, double_pair &lower,
                                         const double_pair (&a)[2], const double_pair (&b)[4]) {
    asm("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0,%1,%2,%3},"
        "{%4,%5,%6,%7,%8,%9,%10,%11}, {%12,%13,%14,%15}, {%0,%1,%2,%3};"
        : "+d"(upper.at[0]), "+d"(lower.at[0]), "+d"(upper.at[1]), "+d"(lower.at[1])
        : "d"(b[0].at[0]), "d"(b[0].at[1]), "d"(b[1].at[0]), "d"(b[1].at[1]), "d"(b[2].at[0]),
          "d"(b[2].at[1]), "d"(b[3].at[0]), "d"(b[3].at[1]), "d"(a[0].at[0]), "d"(a[0].at[1]),
          "d"(a[1].at[0]), "d"(a[1].at[1]));
}

template <unsigned WARPS_ACROSS, unsigned BLOCKS> struct fp64_mma {
    using Input = double;
    using Output = double;
    using Vector = double_pair;
    static constexpr unsigned WARPS_DOWN = 2;
    static constexpr unsigned WARP_ROWS = 64;
    static constexpr unsigned WARP_COLUMNS = 32;
    static constexpr unsigned FRAGMENT_ROWS = 8;
    static constexpr unsigned FRAGMENT_COLUMNS = 16;
    static constexpr unsigned VECTOR_ROWS = 2 * WARP_ROWS / FRAGMENT_ROWS;
    static constexpr unsigned VECTOR_COLUMNS = WARP_COLUMNS / FRAGMENT_COLUMNS;
    static constexpr unsigned ROWS = WARPS_DOWN * WARP_ROWS;
    static constexpr unsigned COLUMNS = WARPS_ACROSS * WARP_COLUMNS;
    static constexpr unsigned THREADS = WARPS_DOWN * WARPS_ACROSS * WARP_SIZE;
    static constexpr unsigned BLOCKS_PER_SM = BLOCKS;
    static constexpr unsigned STAGES = 4;
    static constexpr unsigned B_BOX_BYTES = FRAGMENT_COLUMNS * sizeof(double);
    using Stage = tma_stage<double, ROWS, COLUMNS, B_BOX_BYTES>;

    const unsigned group = threadIdx.x % WARP_SIZE / 4;
    const unsigned member = threadIdx.x % 4;
    const unsigned warp_row = threadIdx.x / WARP_SIZE / WARPS_ACROSS * WARP_ROWS;
    const unsigned warp_column = threadIdx.x / WARP_SIZE % WARPS_ACROSS * WARP_COLUMNS;
    const unsigned row = warp_row + 2 * member;
    const unsigned column = warp_column + 2 * group;
    Vector accumulators[VECTOR_ROWS][VECTOR_COLUMNS] = {};

    __device__ static constexpr unsigned vector_row(unsigned i) {
        return i / 2 * FRAGMENT_ROWS + i % 2;
    }

    __device__ static constexpr unsigned vector_column(unsigned j) {
        return j * FRAGMENT_COLUMNS;
    }

    __device__ __forceinline__ void multiply(const Stage &stage) {
        // The k may be shared out in any order. With this one, no load meets a bank conflict.
        const unsigned first_pair = 2 * member + member / 2;
        Vector b[VECTOR_COLUMNS][4];
#pragma unroll
        for (unsigned j = 0; j < VECTOR_COLUMNS; j++) {
#pragma unroll
            for (unsigned term = 0; term < 4; term++) {
                const unsigned k = (2 * first_pair) ^ term;
                b[j][term] = swizzled_vector<double>(stage.b[warp_column / FRAGMENT_COLUMNS + j][k],
                                                     k, group);
            }
        }
#pragma unroll
        for (unsigned i = 0; i < VECTOR_ROWS; i += 2) {
            const uint8_t *line = stage.a[warp_row + group + vector_row(i)];
            const Vector a[] = {swizzled_vector<double>(line, group, first_pair),
                                swizzled_vector<double>(line, group, first_pair ^ 1)};
#pragma unroll
            for (unsigned across = 0; across < VECTOR_COLUMNS; across++) {
                const unsigned j = i % 4 == 0 ? across : VECTOR_COLUMNS - 1 - across;
                mma_sync(accumulators[i][j], accumulators[i + 1][j], a, b[j]);
            }
        }
    }
};

// The wide tile reads less and so draws less power. Two narrow ones share an SM, and one computes
// while the other updates C.
using wide = fp64_mma<4, 1>;
using narrow = fp64_mma<2, 2>;

// Blocks that start together stay in step, and share their inputs in the L2. In a launch of many
// waves, that saves more power than an early start gains by filling the last one.
cudaError_t launch_wide(const gemm *asked, cudaStream_t stream) {
    constexpr unsigned MANY_WAVES = 16;
    gemm launched = *asked;
    gemm_schedule &schedule = launched.schedule;
    schedule.starts_early &= schedule.slot_count < MANY_WAVES * schedule.sm_count;
    return launch_tma<wide, TMA_FP64_WIDE_BLOCK, USE_PADDED>(&launched, stream);
}

} // namespace

gemm_launcher *const gemm_tma_fp64_wide = launch_wide;
gemm_launcher *const gemm_tma_fp64_narrow = launch_tma<narrow, TMA_FP64_NARROW_BLOCK, USE_SUBTRACT>;
