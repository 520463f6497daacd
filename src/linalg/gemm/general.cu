// What no fast kernel serves: any format, layout and alignment, on the FMA units of any card and
// straight from global memory.
#include "linalg/gemm/epilogue.cuh"
#include "linalg/gemm/fma.cuh"

namespace {

// fp16 or fp8, scaled from the same bits in an fp32, which also gets subnormals right.
__device__ float small_float(uint32_t bits, unsigned exponent_bits, unsigned mantissa_bits,
                             uint32_t largest_finite) {
    const uint32_t sign = bits >> (exponent_bits + mantissa_bits);
    const uint32_t magnitude = bits ^ sign << (exponent_bits + mantissa_bits);
    const float rebias = __uint_as_float((255 - (1U << (exponent_bits - 1))) << 23);
    return magnitude > largest_finite
               ? NAN
               : __uint_as_float(sign << 31 | magnitude << (23 - mantissa_bits)) * rebias;
}

template <typename Sum>
__device__ __noinline__ Sum element(precision format, gemm_operand operand, uint64_t line,
                                    uint64_t k) {
    const uint64_t index =
        operand.major == GEMM_K_MAJOR ? line * operand.stride + k : k * operand.stride + line;
    if constexpr (std::is_integral_v<Sum>) {
        return static_cast<const int8_t *>(operand.data)[index];
    } else if (format == PRECISION_BF16) {
        return bf16_to_float(static_cast<const uint16_t *>(operand.data)[index]);
    } else if (format == PRECISION_FP16) {
        return small_float(static_cast<const uint16_t *>(operand.data)[index], 5, 10, 0x7bff);
    } else if (format == PRECISION_FP8) {
        return small_float(static_cast<const uint8_t *>(operand.data)[index], 4, 3, 0x7e);
    } else {
        return static_cast<const Sum *>(operand.data)[index];
    }
}

// The members are as in mainloop.cuh.
template <typename Sum> struct general_tile {
    using Output = Sum;
    using Vector = run_of<Sum, 1>;
    static constexpr unsigned ROWS = GENERAL_BLOCK.tiling.rows;
    static constexpr unsigned COLUMNS = GENERAL_BLOCK.tiling.columns;
    static constexpr unsigned VECTOR_ROWS = 8;
    static constexpr unsigned VECTOR_COLUMNS = 8;
    static_assert(GENERAL_BLOCK.threads * VECTOR_ROWS * VECTOR_COLUMNS == ROWS * COLUMNS);

    const unsigned row = threadIdx.x / (COLUMNS / VECTOR_COLUMNS) * VECTOR_ROWS;
    const unsigned column = threadIdx.x % (COLUMNS / VECTOR_COLUMNS) * VECTOR_COLUMNS;
    Vector accumulators[VECTOR_ROWS][VECTOR_COLUMNS] = {};

    __device__ static constexpr unsigned vector_row(unsigned i) {
        return i;
    }

    __device__ static constexpr unsigned vector_column(unsigned j) {
        return j;
    }
};

template <typename Sum> __global__ void general_kernel(const gemm gemm) {
    using Tile = general_tile<Sum>;
    tile_coord tile;
    if (!find_tile<Tile::ROWS, Tile::COLUMNS>(gemm, blockIdx.x, &tile)) {
        return;
    }
    Tile mma;
    const unsigned top = tile.top + mma.row;
    const unsigned left = tile.left + mma.column;
    for (unsigned k = 0; k < gemm.k && top < gemm.m && left < gemm.n; k++) {
        Sum b[Tile::VECTOR_COLUMNS];
#pragma unroll
        for (unsigned j = 0; j < Tile::VECTOR_COLUMNS; j++) {
            b[j] = left + j < gemm.n ? element<Sum>(gemm.precision, gemm.b, left + j, k) : 0;
        }
#pragma unroll
        for (unsigned i = 0; i < Tile::VECTOR_ROWS; i++) {
            const Sum a = top + i < gemm.m ? element<Sum>(gemm.precision, gemm.a, top + i, k) : 0;
#pragma unroll
            for (unsigned j = 0; j < Tile::VECTOR_COLUMNS; j++) {
                Sum &sum = mma.accumulators[i][j].at[0];
                sum = multiply_add(a, b[j], sum);
            }
        }
    }
    epilogue<USE_LAYER>(mma, gemm, tile);
}

cudaError_t launch_general(const gemm *gemm, cudaStream_t stream) {
    auto *kernel =
        gemm->precision == PRECISION_FP64 ? general_kernel<double> : general_kernel<float>;
    return launch(gemm->precision == PRECISION_INT8 ? general_kernel<uint32_t> : kernel,
                  one_block_a_slot(*gemm, GENERAL_BLOCK, stream), *gemm);
}

} // namespace

gemm_launcher *const gemm_general = launch_general;
