// The textbook product: one thread an element, in blocks of 16 by 16, straight from global memory.
#include "linalg/gemm/digest.cuh"
#include "linalg/gemm/fma.cuh"
#include "linalg/gemm/schedule.cuh"

namespace {

constexpr unsigned TILE = 16;
static_assert(describes(NAIVE_BLOCK, {{TILE, TILE, 1}, TILE * TILE, 0, 1}));

// C = A B, all row-major. The sizes are padded to whole tiles, so no bounds are checked.
template <typename T>
__global__ void naive_kernel(const T *a, const T *b, T *c, size_t n, size_t k, const gemm product) {
    // A textbook takes the tile from blockIdx. Here it moves from one product to the next, so that
    // different SMs compute it and can be compared.
    tile_coord tile;
    if (!find_tile<TILE, TILE>(product, blockIdx.x, &tile)) {
        return;
    }
    const size_t row = tile.top + threadIdx.y;
    const size_t column = tile.left + threadIdx.x;

    T sum = 0;
    for (size_t i = 0; i < k; i++) {
        sum = multiply_add(a[row * k + i], b[i * n + column], sum);
    }

    tile_digest digest(record_of<TILE, TILE>(product, tile), product.injection, sum);
    c[row * n + column] = sum;
    digest.add(sum, 0, 0);
    digest.finish(threadIdx.y, threadIdx.x);
}

template <typename T> cudaError_t launch_naive(const gemm &product, cudaStream_t stream) {
    return launch(naive_kernel<T>, {product.schedule.slot_count, dim3(TILE, TILE), stream},
                  static_cast<const T *>(product.a.data), static_cast<const T *>(product.b.data),
                  static_cast<T *>(product.c), size_t{product.n}, size_t{product.k}, product);
}

cudaError_t multiply(const gemm *product, cudaStream_t stream) {
    return product->precision == PRECISION_FP64 ? launch_naive<double>(*product, stream)
                                                : launch_naive<float>(*product, stream);
}

} // namespace

gemm_launcher *const gemm_naive = multiply;
