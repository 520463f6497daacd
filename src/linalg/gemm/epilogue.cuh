// What becomes of the accumulators of an Mma type (mainloop.cuh): they are stored and recorded, or
// subtracted from C.
#pragma once

#include "linalg/bf16.cuh"
#include "linalg/gemm/digest.cuh"
#include "linalg/gemm/matrix_view.cuh"
#include "linalg/gemm/schedule.cuh"

#include <type_traits>

// The residual, or zeros outside C.
template <typename Stored, unsigned LENGTH>
__device__ __forceinline__ run_of<Stored, LENGTH> residual_at(const gemm &gemm, unsigned row,
                                                              unsigned column) {
    using Run = run_of<Stored, LENGTH>;
    const Stored *at = static_cast<const Stored *>(gemm.residual) + row * gemm.c_stride + column;
    return row < gemm.m && column < gemm.n ? *reinterpret_cast<const Run *>(at) : Run{};
}

template <typename Stored> __device__ __forceinline__ auto widened(Stored stored) {
    if constexpr (std::is_same_v<Stored, uint16_t>) {
        return bf16_to_float(stored);
    } else {
        return stored;
    }
}

template <typename Stored, typename Mma>
__device__ __forceinline__ void add_residual(Mma &mma, const gemm &gemm, tile_coord tile) {
#pragma unroll
    for (unsigned x = 0; x < Mma::VECTOR_ROWS * Mma::VECTOR_COLUMNS; x++) {
        const unsigned i = x / Mma::VECTOR_COLUMNS;
        const unsigned j = x % Mma::VECTOR_COLUMNS;
        const auto residual = residual_at<Stored, Mma::Vector::LENGTH>(
            gemm, tile.top + mma.row + Mma::vector_row(i),
            tile.left + mma.column + Mma::vector_column(j));
#pragma unroll
        for (unsigned e = 0; e < Mma::Vector::LENGTH; e++) {
            mma.accumulators[i][j].at[e] += widened(residual.at[e]);
        }
    }
}

// Stored is the sums' own type, or uint16_t for bf16. Unless RAGGED, C holds whole tiles.
template <bool RAGGED, typename Stored, typename Mma>
__device__ __forceinline__ void store_tile(Mma &mma, const gemm &gemm, tile_coord tile) {
    using Run = run_of<Stored, Mma::Vector::LENGTH>;
    tile_digest digest(record_of<Mma::ROWS, Mma::COLUMNS>(gemm, tile), gemm.injection,
                       mma.accumulators[0][0].at[0]);
    const uint64_t stride = gemm.c_stride;
    Stored *first =
        static_cast<Stored *>(gemm.c) + (tile.c_top + mma.row) * stride + (tile.left + mma.column);
#pragma unroll
    for (unsigned i = 0; i < Mma::VECTOR_ROWS; i++) {
#pragma unroll
        for (unsigned j = 0; j < Mma::VECTOR_COLUMNS; j++) {
            const unsigned row = Mma::vector_row(i);
            const unsigned column = Mma::vector_column(j);
            Run run;
#pragma unroll
            for (unsigned e = 0; e < Run::LENGTH; e++) {
                const auto sum = mma.accumulators[i][j].at[e];
                if constexpr (std::is_same_v<Stored, uint16_t>) {
                    run.at[e] = static_cast<uint16_t>(bf16_pair(sum, 0));
                    digest.add(with_rounding(sum, run.at[e]), row, column + e);
                } else {
                    run.at[e] = sum;
                    digest.add(sum, row, column + e);
                }
            }
            if (!RAGGED ||
                (tile.top + mma.row + row < gemm.m && tile.left + mma.column + column < gemm.n)) {
                *reinterpret_cast<Run *>(first + row * stride + column) = run;
            }
        }
    }
    digest.finish(mma.row, mma.column);
}

// Brings a tile of C or of the residual into the L2 while its product is being worked out.
template <typename Tile>
__device__ inline void prefetch_tile(const gemm &gemm, tile_coord tile, const void *matrix,
                                     unsigned element_bytes) {
    const unsigned line = 128 / element_bytes;
    const unsigned across = (Tile::COLUMNS + line - 1) / line;
    for (unsigned i = threadIdx.x; i < Tile::ROWS * across; i += Tile::THREADS) {
        const unsigned row = tile.top + i / across;
        const unsigned column = tile.left + i % across * line;
        if (row < gemm.m && column < gemm.n) {
            prefetch_to_l2(static_cast<const char *>(matrix) +
                           (row * gemm.c_stride + column) * element_bytes);
        }
    }
}

// Loads come in batches ahead of the stores, which the compiler may not move them past.
template <typename Mma, typename T>
__device__ __forceinline__ void subtract_vectors(const Mma &mma, T *first, uint64_t stride) {
    using Vector = typename Mma::Vector;
    constexpr unsigned BATCH_ROWS = 4;
    const auto vector_at = [&](unsigned i, unsigned j) -> Vector & {
        return *reinterpret_cast<Vector *>(first + Mma::vector_row(i) * stride +
                                           Mma::vector_column(j));
    };
#pragma unroll
    for (unsigned top = 0; top < Mma::VECTOR_ROWS; top += BATCH_ROWS) {
        Vector batch[BATCH_ROWS * Mma::VECTOR_COLUMNS];
#pragma unroll
        for (unsigned r = 0; r < COUNT_OF(batch); r++) {
            batch[r] = vector_at(top + r / Mma::VECTOR_COLUMNS, r % Mma::VECTOR_COLUMNS);
        }
#pragma unroll
        for (unsigned r = 0; r < COUNT_OF(batch); r++) {
            const unsigned i = top + r / Mma::VECTOR_COLUMNS;
            const unsigned j = r % Mma::VECTOR_COLUMNS;
#pragma unroll
            for (unsigned e = 0; e < Vector::LENGTH; e++) {
                batch[r].at[e] -= mma.accumulators[i][j].at[e];
            }
            vector_at(i, j) = batch[r];
        }
    }
}

template <typename Mma, typename T>
__device__ __forceinline__ void subtract_elements(const Mma &mma, T *first,
                                                  const matrix_view<T> &c) {
    constexpr unsigned LENGTH = Mma::Vector::LENGTH;
#pragma unroll
    for (unsigned i = 0; i < Mma::VECTOR_ROWS; i++) {
        const int row = static_cast<int>(Mma::vector_row(i));
        const auto column = [](unsigned e) {
            return static_cast<int>(Mma::vector_column(e / LENGTH) + e % LENGTH);
        };
        T batch[Mma::VECTOR_COLUMNS * LENGTH];
#pragma unroll
        for (unsigned e = 0; e < COUNT_OF(batch); e++) {
            batch[e] =
                row < c.rows && column(e) < c.columns ? first[row * c.stride + column(e)] : 0;
        }
#pragma unroll
        for (unsigned e = 0; e < COUNT_OF(batch); e++) {
            if (row < c.rows && column(e) < c.columns) {
                first[row * c.stride + column(e)] =
                    batch[e] - mma.accumulators[i][e / LENGTH].at[e % LENGTH];
            }
        }
    }
}

template <typename Mma>
__device__ __forceinline__ void subtract_tile(const Mma &mma, const gemm &gemm, tile_coord tile) {
    using T = typename Mma::Output;
    matrix_view<T> c = whole_matrix<T>(gemm.c, gemm.c_stride, gemm.m, gemm.n);
    c.move(static_cast<int>(tile.top), static_cast<int>(tile.left));
    const bool whole = c.aligned && c.rows >= static_cast<int>(Mma::ROWS) &&
                       c.columns >= static_cast<int>(Mma::COLUMNS);
    c.move(static_cast<int>(mma.row), static_cast<int>(mma.column));
    T *first = const_cast<T *>(c.origin);
    if (whole) {
        subtract_vectors(mma, first, c.stride);
    } else {
        subtract_elements(mma, first, c);
    }
}

template <gemm_use USE, typename Mma>
__device__ __forceinline__ void before_mainloop(const gemm &gemm, tile_coord tile) {
    constexpr unsigned SUM_BYTES = sizeof(typename Mma::Output);
    if (USE == USE_SUBTRACT || (USE != USE_PADDED && gemm.epilogue == GEMM_SUBTRACT)) {
        prefetch_tile<Mma>(gemm, tile, gemm.c, SUM_BYTES);
    } else if (USE == USE_LAYER && gemm.residual != nullptr) {
        prefetch_tile<Mma>(gemm, tile, gemm.residual,
                           gemm.epilogue == GEMM_STORE_BF16 ? sizeof(uint16_t) : SUM_BYTES);
    }
}

template <typename Mma>
__device__ __forceinline__ void scale_sums(Mma &mma, const gemm &gemm, int sign) {
    using Sum = typename Mma::Output;
    const Sum factor = static_cast<Sum>(sign) * static_cast<Sum>(gemm.scale ? *gemm.scale : 1);
#pragma unroll
    for (unsigned x = 0; x < Mma::VECTOR_ROWS * Mma::VECTOR_COLUMNS; x++) {
#pragma unroll
        for (Sum &sum : mma.accumulators[x % Mma::VECTOR_ROWS][x / Mma::VECTOR_ROWS].at) {
            sum *= factor;
        }
    }
}

// Adds any residual, and calls `store` with a value of the type that C holds.
template <gemm_use USE, typename Mma, typename Store>
__device__ __forceinline__ void with_stored_type(Mma &mma, const gemm &gemm, tile_coord tile,
                                                 Store store) {
    using Sum = typename Mma::Output;
    const auto add_and_store = [&](auto stored) {
        if (USE == USE_LAYER && gemm.residual != nullptr) {
            add_residual<decltype(stored)>(mma, gemm, tile);
        }
        store(stored);
    };
    if constexpr (USE == USE_LAYER && std::is_same_v<Sum, float>) {
        if (gemm.epilogue == GEMM_STORE_BF16) {
            return add_and_store(uint16_t{});
        }
    }
    add_and_store(Sum{});
}

// An instance of a kernel has only the epilogues of its uses.
template <gemm_use USE, typename Mma>
__device__ __forceinline__ void epilogue(Mma &mma, const gemm &gemm, tile_coord tile) {
    if constexpr (USE == USE_PADDED) {
        store_tile<false, typename Mma::Output>(mma, gemm, tile);
    } else if constexpr (USE == USE_SUBTRACT) {
        subtract_tile(mma, gemm, tile);
    } else if (gemm.epilogue == GEMM_SUBTRACT) {
        scale_sums(mma, gemm, 1);
        subtract_tile(mma, gemm, tile);
    } else {
        with_stored_type<USE>(mma, gemm, tile, [&](auto stored) {
            store_tile<true, decltype(stored)>(mma, gemm, tile);
        });
    }
}
