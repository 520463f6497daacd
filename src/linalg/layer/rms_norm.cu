// RMS norm, forward and backward. A thread has eight columns, and a block takes a few rows at once.
#include "linalg/layer/output_digest.cuh"

namespace {

constexpr unsigned LENGTH = bf16x8::LENGTH;
constexpr unsigned MOST_THREADS = RMS_NORM_WIDEST / LENGTH;
constexpr unsigned SUMS = 8; // that a block takes together

// Every thread gets the block's totals.
__device__ __forceinline__ void block_sums(float (&sums)[SUMS]) {
    __shared__ float of_warps[MOST_THREADS / WARP_SIZE][SUMS];
    const unsigned lane = threadIdx.x % WARP_SIZE;
    __syncthreads();
#pragma unroll
    for (unsigned i = 0; i < SUMS; i++) {
        const float sum = warp_sum(sums[i]);
        if (lane == 0) {
            of_warps[threadIdx.x / WARP_SIZE][i] = sum;
        }
    }
    __syncthreads();
    float total = 0;
    for (unsigned warp = 0; warp < blockDim.x / WARP_SIZE; warp++) {
        total += of_warps[warp][lane % SUMS];
    }
#pragma unroll
    for (unsigned i = 0; i < SUMS; i++) {
        sums[i] = __shfl_sync(WHOLE_WARP, total, i);
    }
}

// The threads that fill up the last warp read zeros, and write nothing.
struct thread_columns {
    uint32_t width;
    uint32_t first = threadIdx.x * LENGTH;
    bool exist = first < width;

    __device__ __forceinline__ bf16x8 load(const bf16 *matrix, size_t row) const {
        return exist ? load_bf16x8(matrix + row * width + first) : bf16x8{};
    }

    __device__ __forceinline__ void store(bf16 *matrix, size_t row, const float (&values)[LENGTH],
                                          output_digest &digest) const {
        if (exist) {
            digest.store(matrix + row * width + first, values);
        }
    }
};

__global__ void __launch_bounds__(MOST_THREADS)
    rms_norm_kernel(const rms_norm norm, const layer_launch how) {
    constexpr unsigned ROWS = SUMS;
    const thread_columns columns = {norm.width};
    const bf16x8 gain = columns.load(norm.gain, 0);
    const float per_column = fast_reciprocal(static_cast<float>(norm.width));
    output_digest digest;
    for (uint32_t top = shifted_block(how) * ROWS; top < norm.tokens; top += gridDim.x * ROWS) {
        bf16x8 in[ROWS];
        float squares[ROWS] = {};
#pragma unroll
        for (unsigned row = 0; row < ROWS; row++) {
            in[row] = columns.load(norm.in, top + row);
        }
#pragma unroll
        for (unsigned i = 0; i < ROWS * LENGTH; i++) {
            const float value = in[i / LENGTH][i % LENGTH];
            squares[i / LENGTH] = __fmaf_rn(value, value, squares[i / LENGTH]);
        }
        block_sums(squares);
#pragma unroll
        for (unsigned row = 0; row < ROWS; row++) {
            const float scale = fast_rsqrt(squares[row] * per_column + RMS_NORM_EPSILON);
            float out[LENGTH];
#pragma unroll
            for (unsigned i = 0; i < LENGTH; i++) {
                out[i] = in[row][i] * scale * gain[i];
            }
            columns.store(norm.out, top + row, out, digest);
        }
    }
    digest.finish(how.records[shifted_block(how)]);
}

__global__ void __launch_bounds__(MOST_THREADS)
    rms_norm_backward_kernel(const rms_norm norm, const layer_launch how) {
    constexpr unsigned ROWS = SUMS / 2;
    const thread_columns columns = {norm.width};
    const bf16x8 gain = columns.load(norm.gain, 0);
    const float per_column = fast_reciprocal(static_cast<float>(norm.width));
    float d_gain[LENGTH] = {};
    output_digest digest;
    for (uint32_t top = shifted_block(how) * ROWS; top < norm.tokens; top += gridDim.x * ROWS) {
        bf16x8 in[ROWS];
        bf16x8 d_out[ROWS];
        bf16x8 d_residual[ROWS];
        float sums[SUMS] = {}; // each row's squares, then its input times its gradient
#pragma unroll
        for (unsigned row = 0; row < ROWS; row++) {
            in[row] = columns.load(norm.in, top + row);
            d_out[row] = columns.load(norm.d_out, top + row);
            d_residual[row] = columns.load(norm.d_residual, top + row);
        }
#pragma unroll
        for (unsigned row = 0; row < ROWS; row++) {
#pragma unroll
            for (unsigned i = 0; i < LENGTH; i++) {
                sums[row] = __fmaf_rn(in[row][i], in[row][i], sums[row]);
                sums[ROWS + row] = __fmaf_rn(in[row][i], d_out[row][i] * gain[i], sums[ROWS + row]);
            }
        }
        block_sums(sums);
#pragma unroll
        for (unsigned row = 0; row < ROWS; row++) {
            const float scale = fast_rsqrt(sums[row] * per_column + RMS_NORM_EPSILON);
            const float along_input = sums[ROWS + row] * per_column * scale;
            float d_in[LENGTH];
#pragma unroll
            for (unsigned i = 0; i < LENGTH; i++) {
                const float normed = in[row][i] * scale;
                d_gain[i] = __fmaf_rn(d_out[row][i], normed, d_gain[i]);
                d_in[i] =
                    scale * (d_out[row][i] * gain[i] - normed * along_input) + d_residual[row][i];
            }
            columns.store(norm.d_in, top + row, d_in, digest);
        }
    }
    if (columns.exist) {
#pragma unroll
        for (unsigned i = 0; i < LENGTH; i++) {
            norm.d_gain_parts[shifted_block(how) * norm.width + columns.first + i] =
                digest.add(d_gain[i]);
        }
    }
    digest.finish(how.records[shifted_block(how)]);
}

launch_shape shape_for(const rms_norm *norm, const layer_launch *how) {
    return {how->sm_count, blocks_for(norm->width, LENGTH * WARP_SIZE) * WARP_SIZE, how->stream};
}

} // namespace

cudaError_t rms_norm_forward(const rms_norm *norm, const layer_launch *how) {
    return launch(rms_norm_kernel, shape_for(norm, how), *norm, *how);
}

cudaError_t rms_norm_backward(const rms_norm *norm, const layer_launch *how) {
    return launch(rms_norm_backward_kernel, shape_for(norm, how), *norm, *how);
}
