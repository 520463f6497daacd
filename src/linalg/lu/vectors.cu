// Moves vectors of doubles to and from the precision and the row order of the factors.
#include "linalg/lu/device.cuh"

namespace {

// A vector is scaled to about 1, since it may lie outside the range of T.
template <typename T>
__global__ void __launch_bounds__(VECTOR_THREADS)
    gather(lu_matrix factors, lu_vectors vectors, const double *from) {
    const int64_t offset = static_cast<int64_t>(blockIdx.x) * factors.side;
    from += offset;
    double largest = 0;
    for_own_indices(factors.n, [&](int i) { largest = fmax(largest, fabs(from[i])); });
    largest = block_reduce(largest, [](double a, double b) { return fmax(a, b); });
    const int exponent = largest > 0 && isfinite(largest) ? ilogb(largest) : 0;
    T *to = static_cast<T *>(vectors.values) + offset;
    for_own_indices(factors.n, [&](int i) {
        to[i] = static_cast<T>(ldexp(from[vectors.rows ? vectors.rows[i] : i], -exponent));
    });
    if (threadIdx.x == 0) {
        vectors.exponents[blockIdx.x] = exponent;
    }
}

template <typename T>
__global__ void __launch_bounds__(VECTOR_THREADS)
    scatter(lu_matrix factors, lu_vectors vectors, double *to) {
    const int64_t offset = static_cast<int64_t>(blockIdx.x) * factors.side;
    const T *from = static_cast<const T *>(vectors.values) + offset;
    const int exponent = vectors.exponents[blockIdx.x];
    for_own_indices(factors.side, [&](int i) {
        to[offset + (vectors.rows ? vectors.rows[i] : i)] =
            i < factors.n ? ldexp(static_cast<double>(from[i]), exponent) : 0;
    });
}

template <typename T>
__global__ void __launch_bounds__(VECTOR_THREADS) copy_diagonal(lu_matrix factors, double *to) {
    const T *values = static_cast<const T *>(factors.values);
    for_own_indices(factors.n, [&](int i) { to[i] = values[lu_index(&factors, i, i)]; });
}

} // namespace

cudaError_t lu_launch_gather(const lu_matrix *factors, const lu_vectors *vectors,
                             const double *from, cudaStream_t stream) {
    return with_element_type(*factors, [&](auto zero) {
        return launch(gather<decltype(zero)>,
                      block_per_vector(vectors->count, factors->side, stream), *factors, *vectors,
                      from);
    });
}

cudaError_t lu_launch_scatter(const lu_matrix *factors, const lu_vectors *vectors, double *to,
                              cudaStream_t stream) {
    return with_element_type(*factors, [&](auto zero) {
        return launch(scatter<decltype(zero)>,
                      block_per_vector(vectors->count, factors->side, stream), *factors, *vectors,
                      to);
    });
}

cudaError_t lu_launch_copy_diagonal(const lu_matrix *factors, double *to, cudaStream_t stream) {
    return with_element_type(*factors, [&](auto zero) {
        return launch(copy_diagonal<decltype(zero)>, block_per_vector(1, factors->side, stream),
                      *factors, to);
    });
}
