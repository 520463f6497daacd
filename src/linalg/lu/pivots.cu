// Reads from finished factors how much cancelled in each pivot.
#include "linalg/lu/device.cuh"
#include "linalg/lu/lu.h"

namespace {

template <typename T> __global__ void sum_pivot_terms(lu_matrix factors, lu_pivot *pivots) {
    const T *a = static_cast<const T *>(factors.values);
    const int j = static_cast<int>(blockIdx.x);
    double sum = 0;
    for (int k = lane_index(); k < j; k += LANES) {
        sum += fabs(static_cast<double>(a[lu_index(&factors, j, k)]) * a[lu_index(&factors, k, j)]);
    }
    sum = warp_sum(sum);
    if (lane_index() == 0) {
        pivots[j] = {a[lu_index(&factors, j, j)], sum};
    }
}

} // namespace

cudaError_t lu_launch_pivot_sums(const lu_matrix *factors, lu_pivot *pivots, cudaStream_t stream) {
    const launch_shape warp_a_pivot = {static_cast<unsigned>(factors->n), WARP_SIZE, stream};
    return with_element_type(*factors, [&](auto zero) {
        return launch(sum_pivot_terms<decltype(zero)>, warp_a_pivot, *factors, pivots);
    });
}
