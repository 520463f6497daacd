// What GMRES and iterative refinement do to whole vectors, a block to each.
#include "linalg/lu/device.cuh"
#include "linalg/solve/kernels.h"
#include "linalg/solve/norms.h"

namespace {

template <typename Term> __device__ double largest_of(int count, Term term) {
    double largest = 0;
    for_own_indices(count, [&](int i) { largest = larger(largest, fabs(term(i))); });
    return block_reduce(largest, [](double a, double b) { return larger(a, b); });
}

__device__ double dot(int side, const double *u, const double *v) {
    double sum = 0;
    for_own_indices(side, [&](int i) { sum += u[i] * v[i]; });
    return block_reduce(sum, [](double a, double b) { return a + b; });
}

// Returns the length that the vector had.
__device__ double normalise(int side, double *v) {
    const double length = sqrt(dot(side, v, v));
    const double scale = length > 0 ? 1 / length : 0;
    for_own_indices(side, [&](int i) { v[i] *= scale; });
    return length;
}

__global__ void __launch_bounds__(VECTOR_THREADS)
    gmres_start(int side, const double *row_norms, const double *x, double *r, gmres_norms *norms) {
    const gmres_norms found = {largest_of(side, [&](int i) { return row_norms[i]; }),
                               largest_of(side, [&](int i) { return x[i]; }),
                               largest_of(side, [&](int i) { return r[i]; }), normalise(side, r)};
    if (threadIdx.x == 0) {
        *norms = found;
    }
}

// Modified Gram-Schmidt. A thread always has the same elements.
__global__ void __launch_bounds__(VECTOR_THREADS)
    arnoldi(int side, double *basis, int count, double *h) {
    double *__restrict__ next = basis + static_cast<int64_t>(count) * side;
    for (int k = 0; k < count; k++) {
        const double *__restrict__ earlier = basis + static_cast<int64_t>(k) * side;
        const double overlap = dot(side, next, earlier);
        for_own_indices(side, [&](int i) { next[i] -= overlap * earlier[i]; });
        if (threadIdx.x == 0) {
            h[k] = overlap;
        }
    }
    const double length = normalise(side, next);
    if (threadIdx.x == 0) {
        h[count] = length;
    }
}

__global__ void gmres_update(int side, const double *directions, gmres_weights weights, double *x) {
    const auto i = static_cast<int64_t>(global_thread());
    double change = 0;
    for (int k = 0; k < weights.count; k++) {
        change += weights.at[k] * directions[static_cast<int64_t>(k) * side + i];
    }
    x[i] -= change;
}

__global__ void __launch_bounds__(VECTOR_THREADS) measure(refine_batch batch) {
    const int n = batch.n;
    const int64_t offset = static_cast<int64_t>(blockIdx.x) * batch.side;
    const auto norm = [&](const double *v) { return largest_of(n, [&](int i) { return v[i]; }); };
    const auto unscaled_norm = [&](const double *v) {
        return largest_of(n, [&](int i) { return v[i] * batch.column_scales[i]; });
    };
    const double *r = batch.r + offset;
    const double y = norm(batch.y + offset);
    const double x = unscaled_norm(batch.y + offset);
    const double size = norm(batch.row_norms) * y + norm(batch.b + offset);
    const double rounding = n * batch.roundoff * y;
    const double backward_error = largest_of(n, [&](int i) {
        return componentwise_error(r[i], batch.terms[offset + i], rounding * batch.row_norms[i]);
    });
    const refine_norms found = {relative(norm(r), size),
                                backward_error,
                                y,
                                x,
                                relative(norm(batch.correction + offset), y),
                                relative(unscaled_norm(batch.correction + offset), x)};
    if (threadIdx.x == 0) {
        batch.norms[blockIdx.x] = found;
    }
}

__global__ void __launch_bounds__(VECTOR_THREADS)
    correct(refine_batch batch, refine_choice choice) {
    const int64_t offset = static_cast<int64_t>(blockIdx.x) * batch.side;
    if (choice.corrects[blockIdx.x]) {
        for_own_indices(batch.n,
                        [&](int i) { batch.y[offset + i] += batch.correction[offset + i]; });
    }
}

__global__ void raise_weights(refine_batch batch) {
    const auto i = static_cast<int64_t>(global_thread());
    double weight = batch.weights[i];
    for (int64_t k = 0; k < batch.count; k++) {
        const int64_t index = k * batch.side + i;
        const double slack = fabs(batch.r[index]) + DBL_EPSILON / 2 * batch.terms[index];
        weight = larger(weight, relative(slack, batch.norms[k].x));
    }
    batch.weights[i] = weight;
}

launch_shape thread_per_element(int side, cudaStream_t stream) {
    return {blocks_for(side, LU_SIDE_STEP), LU_SIDE_STEP, stream};
}

} // namespace

cudaError_t gmres_launch_start(int side, const double *row_norms, const double *x, double *r,
                               gmres_norms *norms, cudaStream_t stream) {
    return launch(gmres_start, block_per_vector(1, side, stream), side, row_norms, x, r, norms);
}

cudaError_t gmres_launch_arnoldi(int side, double *basis, int count, double *h,
                                 cudaStream_t stream) {
    return launch(arnoldi, block_per_vector(1, side, stream), side, basis, count, h);
}

cudaError_t gmres_launch_update(int side, const double *directions, const gmres_weights *weights,
                                double *x, cudaStream_t stream) {
    return launch(gmres_update, thread_per_element(side, stream), side, directions, *weights, x);
}

cudaError_t refine_launch_measure(const refine_batch *batch, cudaStream_t stream) {
    return launch(measure, block_per_vector(batch->count, batch->side, stream), *batch);
}

cudaError_t refine_launch_correct(const refine_batch *batch, const refine_choice *choice,
                                  cudaStream_t stream) {
    return launch(correct, block_per_vector(batch->count, batch->side, stream), *batch, *choice);
}

cudaError_t refine_launch_raise_weights(const refine_batch *batch, cudaStream_t stream) {
    return launch(raise_weights, thread_per_element(batch->side, stream), *batch);
}
