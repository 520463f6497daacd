// A block's mainloop along k. Inputs go through a pipeline of stages in shared memory, then through
// two sets of fragments in registers, so that neither kind of load is ever waited for.
//
// An Mma type does the arithmetic. It has:
//   Input, Output        the element types
//   THREADS, BLOCKS_PER_SM, STAGES
//   ROWS, COLUMNS, DEPTH the block's tile, and how much of k a stage holds
//   TileA, TileB         a stage's two parts, laid out as A_MAJOR and B_MAJOR say
//   STEPS                an even number of load-and-multiply steps to a stage
//   LOADING_STEPS        how many of them share the loading of a stage, since a burst would stall
//   load_fragments(a, b, step)    from shared memory into the registers of that step
//   multiply(step)
//   row, column          the place in the tile of the thread's first output
//   accumulators[VECTOR_ROWS][VECTOR_COLUMNS]   vectors of neighbouring outputs, at vector_row(i)
//                                               and vector_column(j) from that place
#pragma once

#include "gpu/async_copy.cuh"
#include "linalg/gemm/matrix_view.cuh"

// A block of a matrix in shared memory. The padding of its rows keeps readers on different banks.
template <typename T, unsigned ROWS, unsigned COLUMNS, unsigned PADDING> struct shared_tile {
    alignas(VECTOR_BYTES) T at[ROWS][COLUMNS + PADDING];

    template <unsigned THREADS>
    __device__ __forceinline__ void load_any(const matrix_view<T> &from) {
        if (from.aligned && from.rows >= static_cast<int>(ROWS) &&
            from.columns >= static_cast<int>(COLUMNS)) {
            load_vectors<THREADS, false>(from, 0, 1);
        } else {
            load_elements<THREADS>(from);
        }
    }

    // Loads one of `shares` of an aligned tile. A RAGGED one ends at a whole vector.
    template <unsigned THREADS, bool RAGGED>
    __device__ __forceinline__ void load_vectors(const matrix_view<T> &from, unsigned share,
                                                 unsigned shares) {
        using vector = vector_of<T>;
        constexpr unsigned ACROSS = COLUMNS / vector::LENGTH;
        constexpr unsigned DOWN = THREADS / ACROSS;
        static_assert(THREADS % ACROSS == 0 && ROWS % DOWN == 0);
        const unsigned row = threadIdx.x / ACROSS;
        const unsigned column = threadIdx.x % ACROSS * vector::LENGTH;
        const T *source = from.origin + row * from.stride + column;
#pragma unroll
        for (unsigned down = 0; down < ROWS; down += DOWN) {
            if (down * shares / ROWS == share) {
                cp_async<l2_prefetch::LINE>(
                    reinterpret_cast<vector *>(&at[row + down][column]),
                    reinterpret_cast<const vector *>(source + down * from.stride),
                    !RAGGED || (static_cast<int>(row + down) < from.rows &&
                                static_cast<int>(column) < from.columns));
            }
        }
    }

    template <unsigned THREADS> __device__ void load_elements(const matrix_view<T> &from) {
#pragma unroll 2
        for (unsigned i = threadIdx.x; i < ROWS * COLUMNS; i += THREADS) {
            const int row = static_cast<int>(i / COLUMNS);
            const int column = static_cast<int>(i % COLUMNS);
            const bool present = row < from.rows && column < from.columns;
            cp_async<l2_prefetch::LINE>(&at[row][column],
                                        from.origin + (present ? row * from.stride + column : 0),
                                        present);
        }
    }
};

template <typename Mma> struct stage {
    typename Mma::TileA a;
    typename Mma::TileB b;
};

template <typename Mma> constexpr size_t SHARED_BYTES = Mma::STAGES * sizeof(stage<Mma>);

// Adds to the accumulators the product of `a` and `b`, whose origins are those of the tile.
template <gemm_use USE, typename Mma, typename Input>
__device__ __forceinline__ void mainloop(Mma &mma, matrix_view<Input> a, matrix_view<Input> b) {
    constexpr int DEPTH = Mma::DEPTH;
    constexpr int A_DOWN = Mma::A_MAJOR == GEMM_K_MAJOR ? 0 : DEPTH;
    constexpr int B_DOWN = Mma::B_MAJOR == GEMM_K_MAJOR ? 0 : DEPTH;
    constexpr bool MAY_BE_UNALIGNED = USE == USE_SUBTRACT;
    constexpr unsigned SHARES = MAY_BE_UNALIGNED ? 1 : Mma::LOADING_STEPS;
    auto *const stages = dynamic_shared<stage<Mma>>();
    const int &unloaded = A_DOWN == 0 ? a.columns : a.rows;
    const int depth = unloaded;
    const auto refill = [&](stage<Mma> &empty, unsigned share) {
        if constexpr (MAY_BE_UNALIGNED) {
            if (unloaded > 0) {
                empty.a.template load_any<Mma::THREADS>(a);
                empty.b.template load_any<Mma::THREADS>(b);
            }
        } else if (unloaded > 0) {
            empty.a.template load_vectors<Mma::THREADS, USE != USE_PADDED>(a, share, SHARES);
            empty.b.template load_vectors<Mma::THREADS, USE != USE_PADDED>(b, share, SHARES);
        }
        if (share == SHARES - 1) {
            cp_async_commit();
            a.move(A_DOWN, DEPTH - A_DOWN);
            b.move(B_DOWN, DEPTH - B_DOWN);
        }
    };

    stage<Mma> *const last = &stages[Mma::STAGES - 1];
#pragma unroll 1
    for (stage<Mma> *empty = stages; empty < last; empty++) {
#pragma unroll
        for (unsigned share = 0; share < SHARES; share++) {
            refill(*empty, share);
        }
    }
    cp_async_wait<Mma::STAGES - 2>();
    __syncthreads();
    stage<Mma> *current = stages;
    stage<Mma> *spent = last;
    mma.load_fragments(current->a, current->b, 0);
#pragma unroll 1
    for (int done = 0; done < depth; done += DEPTH) {
#pragma unroll
        for (unsigned step = 0; step < Mma::STEPS; step++) {
            if (step < SHARES) {
                refill(*spent, step);
            }
            if (step == Mma::STEPS - 1) { // its operands are in registers: the stage is free
                cp_async_wait<Mma::STAGES - 2>();
                __syncthreads();
                spent = current;
                current = current == last ? stages : current + 1;
            }
            mma.load_fragments(current->a, current->b, (step + 1) % Mma::STEPS);
            mma.multiply(step);
        }
    }
}
