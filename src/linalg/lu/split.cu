// Makes the operands of an fp32 update for the fp16 tensor cores. Each value, scaled by a power of
// two, is cut into a high and a low fp16 part. One product of three times the depth then sums
// low * high, high * low and high * high. The small terms come first, as tensor cores truncate.
#include "linalg/lu/device.cuh"

#include <cuda_fp16.h>

namespace {

constexpr int THREADS = 256;
constexpr int RUN = VECTOR_BYTES / sizeof(__half);

// A scaled value is under 2^15, and fp16 reaches 65504. Partial pivoting keeps L within 1.
constexpr int TOP_EXPONENT = 14;
constexpr int LEAST_EXPONENT = -96; // keeps every scale a normal number
constexpr int FLOAT_BIAS = 127;
constexpr int FLOAT_FRACTION_BITS = 23;

__device__ float power_of_two(int exponent) {
    return __int_as_float((exponent + FLOAT_BIAS) << FLOAT_FRACTION_BITS);
}

// `to` is in the first third of its line. The low parts go in third number `low_third`.
__device__ void store_parts(const float (&values)[RUN], float scale, __half *to, int depth,
                            int low_third) {
    vector_of<__half> high;
    vector_of<__half> low;
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        const float scaled = values[i] * scale;
        high.at[i] = __float2half_rn(scaled);
        low.at[i] = __float2half_rn(scaled - __half2float(high.at[i]));
    }
#pragma unroll
    for (int third = 0; third < LU_SPLIT_TERMS; third++) {
        vector_at(to + third * depth) = third == low_third ? low : high;
    }
}

// It also readies `largest` for the kernel after it.
__global__ void __launch_bounds__(THREADS)
    split_lower(const float *lower, int64_t stride, int depth, lu_split split) {
    const int64_t row = static_cast<int64_t>(global_thread() * RUN / depth);
    const int k = static_cast<int>(global_thread() * RUN % depth);
    const auto run = *reinterpret_cast<const run_of<float, RUN> *>(lower + row * stride + k);
    store_parts(run.at, power_of_two(TOP_EXPONENT),
                static_cast<__half *>(split.lower) + row * LU_SPLIT_TERMS * depth + k, depth, 0);
    if (global_thread() == 0) {
        split.scaling->largest_bits = 0;
    }
}

// A warp takes 8 columns and 4 runs down them, so that it reads and writes whole sectors.
constexpr int TILE_COLUMNS = LU_SIDE_STEP;
constexpr int TILE_DEPTH = THREADS / TILE_COLUMNS * RUN;

struct upper_run {
    int column =
        static_cast<int>(blockIdx.x) * TILE_COLUMNS + warp_index() % 4 * 8 + lane_index() % 8;
    int k =
        static_cast<int>(blockIdx.y) * TILE_DEPTH + (warp_index() / 4 * 4 + lane_index() / 8) * RUN;
    float values[RUN] = {};

    __device__ upper_run(const float *upper, int64_t stride) {
#pragma unroll
        for (int i = 0; i < RUN; i++) {
            values[i] = upper[(k + i) * stride + column];
        }
    }
};

__global__ void __launch_bounds__(THREADS)
    find_largest(const float *upper, int64_t stride, lu_split split) {
    const upper_run run(upper, stride);
    float largest = 0;
#pragma unroll
    for (const float value : run.values) {
        largest = fmaxf(largest, fabsf(value));
    }
    for (unsigned distance = LANES / 2; distance > 0; distance /= 2) {
        largest = fmaxf(largest, __shfl_xor_sync(WHOLE_WARP, largest, distance));
    }
    // Most warps see that they have nothing to add, which spares the atomics.
    if (lane_index() == 0 && __float_as_int(largest) > split.scaling->largest_bits) {
        atomicMax(&split.scaling->largest_bits, __float_as_int(largest));
    }
}

__global__ void __launch_bounds__(THREADS)
    split_upper(const float *upper, int64_t stride, int depth, lu_split split) {
    const upper_run run(upper, stride);
    const int exponent =
        max((split.scaling->largest_bits >> FLOAT_FRACTION_BITS) - FLOAT_BIAS, LEAST_EXPONENT);
    __half *line = static_cast<__half *>(split.upper) +
                   static_cast<int64_t>(run.column) * LU_SPLIT_TERMS * depth;
    store_parts(run.values, power_of_two(TOP_EXPONENT - exponent), line + run.k, depth, 1);
    if (run.column == 0 && run.k == 0) {
        split.scaling->product_scale = power_of_two(exponent - 2 * TOP_EXPONENT);
    }
}

} // namespace

cudaError_t lu_launch_split(const lu_matrix *matrix, lu_columns factored, int end_row,
                            lu_columns columns, const lu_split *split, cudaStream_t stream) {
    static_assert(LU_PANEL_WIDTH % TILE_DEPTH == 0 &&
                  LU_SIDE_STEP * LU_PANEL_WIDTH % (THREADS * RUN) == 0);
    const auto *lower =
        static_cast<const float *>(lu_element(matrix, factored.end, factored.begin));
    const auto *upper =
        static_cast<const float *>(lu_element(matrix, factored.begin, columns.begin));
    const int64_t stride = matrix->row_stride;
    const int depth = factored.end - factored.begin;
    const uint64_t lower_runs = static_cast<uint64_t>(end_row - factored.end) * depth / RUN;
    const launch_shape over_upper = {
        dim3((columns.end - columns.begin) / TILE_COLUMNS, depth / TILE_DEPTH), THREADS, stream};
    cudaError_t code = launch(split_lower, {blocks_for(lower_runs, THREADS), THREADS, stream},
                              lower, stride, depth, *split);
    if (code == cudaSuccess) {
        code = launch(find_largest, over_upper, upper, stride, *split);
    }
    return code != cudaSuccess ? code
                               : launch(split_upper, over_upper, upper, stride, depth, *split);
}
