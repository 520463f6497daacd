// fp32 on Hopper's FMA units. With the loads left to TMA, a thread has the registers for 8 by 16
// sums, and all but one instruction in twenty is a multiply-add. mk/build.mk has a flag for this
// file.
#include "linalg/gemm/tma_kernels.cuh"

namespace {

// A warp is 8 threads down by 4 across. A thread's rows and vectors interleave with those of its
// neighbours, so that no read of shared memory meets a bank conflict.
struct fp32_mma {
    using Input = float;
    using Output = float;
    using Vector = vector_of<float>;
    static constexpr unsigned WARPS_DOWN = 2;
    static constexpr unsigned WARPS_ACROSS = 2;
    static constexpr unsigned LANES_DOWN = 8;
    static constexpr unsigned LANES_ACROSS = 4;
    static constexpr unsigned VECTOR_ROWS = 8;
    static constexpr unsigned VECTOR_COLUMNS = 4;
    static constexpr unsigned WIDTH = VECTOR_COLUMNS * Vector::LENGTH;
    static constexpr unsigned WARP_ROWS = LANES_DOWN * VECTOR_ROWS;
    static constexpr unsigned WARP_COLUMNS = LANES_ACROSS * WIDTH;
    static constexpr unsigned ROWS = WARPS_DOWN * WARP_ROWS;
    static constexpr unsigned COLUMNS = WARPS_ACROSS * WARP_COLUMNS;
    static constexpr unsigned THREADS = WARPS_DOWN * WARPS_ACROSS * WARP_SIZE;
    static constexpr unsigned BLOCKS_PER_SM = 2;
    static constexpr unsigned STAGES = 3;
    static constexpr unsigned B_BOX_BYTES = COLUMNS * sizeof(float);
    using Stage = tma_stage<float, ROWS, COLUMNS, B_BOX_BYTES>;

    const unsigned warp = threadIdx.x / WARP_SIZE;
    const unsigned lane = threadIdx.x % WARP_SIZE;
    const unsigned row = warp / WARPS_ACROSS * WARP_ROWS + lane / 2 % LANES_DOWN;
    const unsigned column =
        warp % WARPS_ACROSS * WARP_COLUMNS + (lane / 16 * 2 + lane % 2) * Vector::LENGTH;
    Vector accumulators[VECTOR_ROWS][VECTOR_COLUMNS] = {};

    __device__ static constexpr unsigned vector_row(unsigned i) {
        return i * LANES_DOWN;
    }

    __device__ static constexpr unsigned vector_column(unsigned j) {
        return j * LANES_ACROSS * Vector::LENGTH;
    }

    // Every other row runs backwards, so that each operation shares an operand with the last.
    __device__ __forceinline__ void add_outer_product(const Vector (&a)[VECTOR_ROWS], unsigned step,
                                                      const float *b_row) {
        Vector b[VECTOR_COLUMNS];
#pragma unroll
        for (unsigned j = 0; j < VECTOR_COLUMNS; j++) {
            b[j] = *reinterpret_cast<const Vector *>(b_row + column + vector_column(j));
        }
#pragma unroll
        for (unsigned x = 0; x < VECTOR_ROWS * WIDTH; x++) {
            const unsigned i = x / WIDTH;
            const unsigned e = i % 2 == 1 ? x % WIDTH : WIDTH - 1 - x % WIDTH;
            float &sum = accumulators[i][e / Vector::LENGTH].at[e % Vector::LENGTH];
            sum = __fmaf_rn(a[i].at[step], b[e / Vector::LENGTH].at[e % Vector::LENGTH], sum);
        }
    }

    __device__ __forceinline__ void multiply(const Stage &stage) {
#pragma unroll 2
        for (unsigned chunk = 0; chunk < Stage::DEPTH / Vector::LENGTH; chunk++) {
            Vector a[VECTOR_ROWS];
#pragma unroll
            for (unsigned i = 0; i < VECTOR_ROWS; i++) {
                a[i] = swizzled_vector<float>(stage.a[row + vector_row(i)], row, chunk);
            }
#pragma unroll
            for (unsigned step = 0; step < Vector::LENGTH; step++) {
                add_outer_product(
                    a, step,
                    reinterpret_cast<const float *>(stage.b[0][chunk * Vector::LENGTH + step]));
            }
        }
    }
};

} // namespace

gemm_launcher *const gemm_tma_fp32_padded = launch_tma<fp32_mma, TMA_FP32_BLOCK, USE_PADDED>;
gemm_launcher *const gemm_tma_fp32 = launch_tma<fp32_mma, TMA_FP32_BLOCK, USE_SUBTRACT>;
