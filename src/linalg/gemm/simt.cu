// Updates in fp32 and fp64 on the FMA units of any card (SIMT, as against the tensor cores). Each
// thread keeps a block of outputs in registers and adds one outer product to it for each k.
#include "linalg/gemm/fma.cuh"
#include "linalg/gemm/kernels.cuh"

namespace {

// A warp is 4 threads down by 8 across, and a thread's rows and vectors interleave with those of
// its neighbours, so that every read of shared memory is a vector and meets no bank conflict.
template <typename T, unsigned WARPS_DOWN, unsigned WARPS_ACROSS, unsigned THREAD_ROWS,
          unsigned THREAD_VECTORS, unsigned BLOCKS>
struct simt_mma {
    using Input = T;
    using Output = T;
    using Vector = vector_of<T>;
    static constexpr unsigned LANES_DOWN = 4;
    static constexpr unsigned LANES_ACROSS = 8;
    static constexpr unsigned VECTOR_ROWS = THREAD_ROWS;
    static constexpr unsigned VECTOR_COLUMNS = THREAD_VECTORS;
    static constexpr unsigned WARP_ROWS = LANES_DOWN * VECTOR_ROWS;
    static constexpr unsigned WARP_COLUMNS = LANES_ACROSS * VECTOR_COLUMNS * Vector::LENGTH;
    static constexpr unsigned ROWS = WARPS_DOWN * WARP_ROWS;
    static constexpr unsigned COLUMNS = WARPS_ACROSS * WARP_COLUMNS;
    static constexpr unsigned DEPTH = 4 * Vector::LENGTH;
    static constexpr unsigned STEPS = DEPTH;
    static constexpr unsigned LOADING_STEPS = 1;
    static constexpr unsigned STAGES = 2;
    static constexpr unsigned THREADS = WARPS_DOWN * WARPS_ACROSS * WARP_SIZE;
    static constexpr unsigned BLOCKS_PER_SM = BLOCKS;
    static constexpr gemm_major A_MAJOR = GEMM_K_MAJOR;
    static constexpr gemm_major B_MAJOR = GEMM_MN_MAJOR;
    using TileA = shared_tile<T, ROWS, DEPTH, Vector::LENGTH>;
    using TileB = shared_tile<T, DEPTH, COLUMNS, 0>;

    const unsigned warp = threadIdx.x / WARP_SIZE;
    const unsigned lane = threadIdx.x % WARP_SIZE;
    const unsigned row = warp / WARPS_ACROSS * WARP_ROWS + lane / 16 * 2 + lane % 2;
    const unsigned column =
        warp % WARPS_ACROSS * WARP_COLUMNS + lane / 2 % LANES_ACROSS * Vector::LENGTH;
    Vector accumulators[VECTOR_ROWS][VECTOR_COLUMNS] = {};
    Vector a_fragments[2][VECTOR_ROWS]; // each lasts for Vector::LENGTH steps
    Vector b_fragments[2][VECTOR_COLUMNS];

    __device__ static constexpr unsigned vector_row(unsigned i) {
        return i * LANES_DOWN;
    }

    __device__ static constexpr unsigned vector_column(unsigned j) {
        return j * LANES_ACROSS * Vector::LENGTH;
    }

    __device__ __forceinline__ void load_fragments(const TileA &a, const TileB &b, unsigned step) {
        if (step % Vector::LENGTH == 0) {
#pragma unroll
            for (unsigned i = 0; i < VECTOR_ROWS; i++) {
                a_fragments[step / Vector::LENGTH % 2][i] =
                    *reinterpret_cast<const Vector *>(&a.at[row + vector_row(i)][step]);
            }
        }
#pragma unroll
        for (unsigned j = 0; j < VECTOR_COLUMNS; j++) {
            b_fragments[step % 2][j] =
                *reinterpret_cast<const Vector *>(&b.at[step][column + vector_column(j)]);
        }
    }

    // Every other row runs backwards, so that each operation shares an operand with the last.
    __device__ __forceinline__ void multiply(unsigned step) {
        constexpr unsigned WIDTH = VECTOR_COLUMNS * Vector::LENGTH;
#pragma unroll
        for (unsigned x = 0; x < VECTOR_ROWS * WIDTH; x++) {
            const unsigned i = x / WIDTH;
            const unsigned e = i % 2 == 0 ? x % WIDTH : WIDTH - 1 - x % WIDTH;
            T &sum = accumulators[i][e / Vector::LENGTH].at[e % Vector::LENGTH];
            sum =
                multiply_add(a_fragments[step / Vector::LENGTH % 2][i].at[step % Vector::LENGTH],
                             b_fragments[step % 2][e / Vector::LENGTH].at[e % Vector::LENGTH], sum);
        }
    }
};

using large_fp32 = simt_mma<float, 2, 2, 8, 2, 3>; // wide, which suits a short k
using small_fp32 = simt_mma<float, 4, 1, 4, 2, 4>;
using large_fp64 = simt_mma<double, 4, 1, 8, 4, 2>;
using small_fp64 = simt_mma<double, 4, 1, 4, 2, 4>;

} // namespace

gemm_launcher *const gemm_simt_fp32_large =
    launch_gemm<large_fp32, SIMT_FP32_LARGE_BLOCK, USE_SUBTRACT>;
gemm_launcher *const gemm_simt_fp32_small =
    launch_gemm<small_fp32, SIMT_FP32_SMALL_BLOCK, USE_SUBTRACT>;
gemm_launcher *const gemm_simt_fp64_large =
    launch_gemm<large_fp64, SIMT_FP64_LARGE_BLOCK, USE_SUBTRACT>;
gemm_launcher *const gemm_simt_fp64_small =
    launch_gemm<small_fp64, SIMT_FP64_SMALL_BLOCK, USE_SUBTRACT>;
