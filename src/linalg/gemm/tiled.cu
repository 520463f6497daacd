// The textbook's fast product, on the FMA units of any card. A block copies tiles of A and B into
// shared memory, so that each number read from global memory serves many threads. A thread keeps a
// block of outputs in registers, so that each number read from shared memory serves many sums.
#include "gpu/async_copy.cuh"
#include "linalg/gemm/digest.cuh"
#include "linalg/gemm/fma.cuh"
#include "linalg/gemm/schedule.cuh"

namespace {

constexpr unsigned TILE_M = 128; // a block's outputs
constexpr unsigned TILE_N = 64;
constexpr unsigned THREAD_M = 8; // a thread's
constexpr unsigned THREAD_N = 8;
constexpr unsigned THREADS_DOWN = TILE_M / THREAD_M;
constexpr unsigned THREADS_ACROSS = TILE_N / THREAD_N;
constexpr unsigned THREADS = THREADS_DOWN * THREADS_ACROSS;

// Starts copying ROWS by COLUMNS elements of a matrix into shared memory, 16 bytes at a time.
template <unsigned COLUMNS, typename T, unsigned ROWS, unsigned PADDED_COLUMNS>
__device__ __forceinline__ void copy_tile(T (&to)[ROWS][PADDED_COLUMNS], const T *from,
                                          size_t stride) {
    using Vector = vector_of<T>;
    constexpr unsigned ACROSS = COLUMNS / Vector::LENGTH;
    const unsigned row = threadIdx.x / ACROSS;
    const unsigned column = threadIdx.x % ACROSS * Vector::LENGTH;
#pragma unroll
    for (unsigned down = 0; down < ROWS; down += THREADS / ACROSS) {
        cp_async<l2_prefetch::LINE>(
            reinterpret_cast<Vector *>(&to[row + down][column]),
            reinterpret_cast<const Vector *>(&from[(row + down) * stride + column]));
    }
}

// C = A B, all row-major. The sizes are padded to whole tiles, so no bounds are checked.
template <typename T>
__global__ void __launch_bounds__(THREADS, sizeof(T) == sizeof(float) ? 3 : 2)
    tiled_kernel(const T *a, const T *b, T *c, size_t n, size_t k, const gemm product) {
    constexpr unsigned VECTOR = vector_of<T>::LENGTH; // the elements in 16 bytes
    constexpr unsigned TILE_K = 4 * VECTOR;
    // Two stages: one is read while the other is filled. A's padding avoids bank conflicts.
    alignas(VECTOR_BYTES) __shared__ T a_tile[2][TILE_M][TILE_K + VECTOR];
    alignas(VECTOR_BYTES) __shared__ T b_tile[2][TILE_K][TILE_N];
    static_assert(
        describes(TILED_BLOCK, {{TILE_M, TILE_N, 1}, THREADS, sizeof a_tile + sizeof b_tile, 2}));

    launch_dependent_grids();
    tile_coord tile;
    if (find_tile<TILE_M, TILE_N>(product, blockIdx.x, &tile)) {
        a += tile.top * k + tile.first_k;
        b += tile.first_k * n + tile.left;
        c += tile.c_top * n + tile.left;
        const unsigned tile_depth = depth_of(product);

        // A thread's rows, and its vectors of columns, interleave with those of its neighbours.
        const unsigned row = threadIdx.x / 16 * 2 + threadIdx.x % 2;
        const unsigned column = threadIdx.x / 2 % THREADS_ACROSS * VECTOR;
        const auto down = [](unsigned i) { return i * THREADS_DOWN; };
        const auto across = [](unsigned j) {
            return j / VECTOR * VECTOR * THREADS_ACROSS + j % VECTOR;
        };

        T sums[THREAD_M][THREAD_N] = {};
        copy_tile<TILE_K>(a_tile[0], a, k);
        copy_tile<TILE_N>(b_tile[0], b, n);
        for (unsigned next = TILE_K, stage = 0; next <= tile_depth; next += TILE_K, stage ^= 1) {
            cp_async_wait_all();
            __syncthreads(); // this stage is full, and no thread still reads the other
            if (next < tile_depth) {
                copy_tile<TILE_K>(a_tile[stage ^ 1], a + next, k);
                copy_tile<TILE_N>(b_tile[stage ^ 1], b + next * n, n);
            }
#pragma unroll
            for (unsigned depth = 0; depth < TILE_K; depth++) {
#pragma unroll
                for (unsigned i = 0; i < THREAD_M; i++) {
#pragma unroll
                    for (unsigned j = 0; j < THREAD_N; j++) {
                        sums[i][j] =
                            multiply_add(a_tile[stage][row + down(i)][depth],
                                         b_tile[stage][depth][column + across(j)], sums[i][j]);
                    }
                }
            }
        }

        tile_digest digest(record_of<TILE_M, TILE_N>(product, tile), product.injection, sums[0][0]);
#pragma unroll
        for (unsigned i = 0; i < THREAD_M; i++) {
#pragma unroll
            for (unsigned j = 0; j < THREAD_N; j++) {
                c[(row + down(i)) * n + column + across(j)] = sums[i][j];
                digest.add(sums[i][j], down(i), across(j));
            }
        }
        digest.finish(row, column);
    }
    wait_on_prior_grid();
}

template <typename T> cudaError_t launch_tiled(const gemm &product, cudaStream_t stream) {
    return launch(
        tiled_kernel<T>,
        {product.schedule.slot_count, THREADS, stream, 0, 1, product.schedule.starts_early},
        static_cast<const T *>(product.a.data), static_cast<const T *>(product.b.data),
        static_cast<T *>(product.c), size_t{product.n}, size_t{product.k}, product);
}

cudaError_t multiply(const gemm *product, cudaStream_t stream) {
    return product->precision == PRECISION_FP64 ? launch_tiled<double>(*product, stream)
                                                : launch_tiled<float>(*product, stream);
}

} // namespace

gemm_launcher *const gemm_tiled = multiply;
