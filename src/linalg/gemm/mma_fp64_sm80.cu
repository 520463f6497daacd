// fp64 on the tensor cores of sm_80 and later.
#include "linalg/gemm/mma.cuh"

namespace {

using double_pair = run_of<double, 2>;

// One fragment over 8 of k, given as two halves of 4. Hopper reaches its full rate only with the
// larger shape, which earlier cards lack.
__device__ __forceinline__ void mma_sync(double_pair &upper, double_pair &lower,
                                         const double_pair &a_upper, const double_pair &a_lower,
                                         const double_pair &b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9},"
        "{%0,%1,%2,%3};"
#else
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%4}, {%8}, {%0,%1};"
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2,%3}, {%5}, {%8}, {%2,%3};"
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%6}, {%9}, {%0,%1};"
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2,%3}, {%7}, {%9}, {%2,%3};"
#endif
        : "+d"(upper.at[0]), "+d"(upper.at[1]), "+d"(lower.at[0]), "+d"(lower.at[1])
        : "d"(a_upper.at[0]), "d"(a_lower.at[0]), "d"(a_upper.at[1]), "d"(a_lower.at[1]),
          "d"(b.at[0]), "d"(b.at[1]));
}

template <typename Grid, unsigned BLOCKS> struct fp64_mma : Grid {
    using Input = double;
    static constexpr unsigned STEP_DEPTH = 8;
    static constexpr unsigned STEPS = 2;
    static constexpr unsigned LOADING_STEPS = STEPS;
    static constexpr unsigned DEPTH = STEPS * STEP_DEPTH;
    static constexpr unsigned STAGES = 3;
    static constexpr unsigned BLOCKS_PER_SM = BLOCKS;
    static constexpr gemm_major A_MAJOR = GEMM_K_MAJOR;
    static constexpr gemm_major B_MAJOR = GEMM_MN_MAJOR;
    using TileA = shared_tile<double, Grid::ROWS, DEPTH, 4>;
    using TileB = shared_tile<double, DEPTH, Grid::COLUMNS, 4>;

    double_pair a_fragments[2][Grid::VECTOR_ROWS];
    double_pair b_fragments[2][Grid::VECTOR_COLUMNS];

    __device__ __forceinline__ void load_fragments(const TileA &a, const TileB &b, unsigned step) {
#pragma unroll
        for (unsigned half = 0; half < 2; half++) {
            const unsigned k = step * STEP_DEPTH + half * 4 + this->lane % 4;
#pragma unroll
            for (unsigned i = 0; i < Grid::VECTOR_ROWS; i++) {
                a_fragments[step % 2][i].at[half] = a.at[this->row + Grid::vector_row(i)][k];
            }
#pragma unroll
            for (unsigned j = 0; j < Grid::VECTOR_COLUMNS; j++) {
                b_fragments[step % 2][j].at[half] =
                    b.at[k][this->warp_column + this->lane / 4 + Grid::vector_column(j)];
            }
        }
    }

    __device__ __forceinline__ void multiply(unsigned step) {
#pragma unroll
        for (unsigned i = 0; i < Grid::VECTOR_ROWS; i += 2) {
#pragma unroll
            for (unsigned j = 0; j < Grid::VECTOR_COLUMNS; j++) {
                mma_sync(this->accumulators[i][j], this->accumulators[i + 1][j],
                         a_fragments[step % 2][i], a_fragments[step % 2][i + 1],
                         b_fragments[step % 2][j]);
            }
        }
    }
};

using large = fp64_mma<fragment_grid<double, 2, 2, 32, 32>, 3>;
using small = fp64_mma<fragment_grid<double, 2, 2, 32, 16>, 4>;

} // namespace

gemm_launcher *const gemm_mma_fp64_padded = launch_gemm<large, MMA_FP64_LARGE_BLOCK, USE_PADDED>;
gemm_launcher *const gemm_mma_fp64_large = launch_gemm<large, MMA_FP64_LARGE_BLOCK, USE_SUBTRACT>;
gemm_launcher *const gemm_mma_fp64_small = launch_gemm<small, MMA_FP64_SMALL_BLOCK, USE_SUBTRACT>;
