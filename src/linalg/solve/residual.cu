// The passes over the whole matrix, a warp to a few rows.
#include "linalg/lu/device.cuh"
#include "linalg/solve/kernels.h"

namespace {

constexpr int WARPS = 4;
constexpr int WARP_ROWS = 4;

struct plain_sum {
    double sum = 0;

    __device__ void subtract(double a, double x) {
        sum = minus_product(sum, a, x);
    }

    __device__ void add_over_warp() {
        sum = warp_sum(sum);
    }

    __device__ void store(const residual_job &job, int64_t index, double b) const {
        job.r[index] = b + sum;
    }
};

// Each product and each sum gives up its rounding error exactly (Ogita, Rump and Oishi's Dot2).
struct compensated_sum {
    double sum = 0, lost = 0, terms = 0;

    __device__ void add(double value) {
        const double next = sum + value;
        const double added = next - sum;
        lost += (sum - (next - added)) + (value - added);
        sum = next;
    }

    // A plain product could be fused into the sum.
    __device__ void subtract(double a, double x) {
        const double product = minus_product(0.0, a, x);
        lost += minus_product(-product, a, x);
        terms += fabs(product);
        add(product);
    }

    __device__ void add_over_warp() {
        for (unsigned distance = LANES / 2; distance > 0; distance /= 2) {
            lost += __shfl_xor_sync(WHOLE_WARP, lost, distance);
            add(__shfl_xor_sync(WHOLE_WARP, sum, distance));
        }
        terms = warp_sum(terms);
    }

    __device__ void store(const residual_job &job, int64_t index, double b) {
        add(b);
        job.r[index] = sum + lost;
        job.terms[index] = terms + fabs(b);
    }
};

// The blocks of some rows, one for each vector, run together and share those rows in the L2.
template <typename T, typename Sum>
__global__ void __launch_bounds__(WARPS *LANES) residual(residual_job job) {
    constexpr int VECTOR = vector_of<T>::LENGTH;
    const int top = (static_cast<int>(blockIdx.x) / job.count * WARPS + warp_index()) * WARP_ROWS;
    const int64_t offset = static_cast<int64_t>(blockIdx.x % job.count) * job.a.side;
    T *a = static_cast<T *>(job.a.values) + top * job.a.row_stride;
    Sum sums[WARP_ROWS];
#pragma unroll 2
    for (int j = lane_index() * VECTOR; j < job.a.side; j += LANES * VECTOR) {
        vector_of<T> entries[WARP_ROWS];
#pragma unroll
        for (int i = 0; i < WARP_ROWS; i++) {
            entries[i] = vector_at(a + i * job.a.row_stride + j);
        }
        const auto x = *reinterpret_cast<const run_of<double, VECTOR> *>(job.x + offset + j);
#pragma unroll
        for (int e = 0; e < WARP_ROWS * VECTOR; e++) {
            sums[e % WARP_ROWS].subtract(entries[e % WARP_ROWS].at[e / WARP_ROWS],
                                         x.at[e / WARP_ROWS]);
        }
    }
#pragma unroll
    for (int i = 0; i < WARP_ROWS; i++) {
        sums[i].add_over_warp();
        if (lane_index() == 0) {
            const int64_t index = offset + job.first_row + top + i;
            sums[i].store(job, index, job.b ? job.b[index] : 0);
        }
    }
}

template <typename T>
__global__ void __launch_bounds__(WARPS *LANES)
    demote(lu_matrix system, lu_matrix copy, double *b, double *row_norms) {
    constexpr int VECTOR = vector_of<T>::LENGTH;
    constexpr int BATCH = 4; // of loads, which may not pass a store
    const int row = static_cast<int>(blockIdx.x) * WARPS + warp_index();
    T *from = static_cast<T *>(system.values) + row * system.row_stride;
    float *to = static_cast<float *>(copy.values) + row * copy.row_stride;
    float norm = 0;
    for (int first = lane_index() * VECTOR; first < system.side; first += BATCH * LANES * VECTOR) {
        vector_of<T> entries[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            const int j = first + i * LANES * VECTOR;
            entries[i] = j < system.side ? vector_at(from + j) : vector_of<T>{};
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            run_of<float, VECTOR> rounded;
#pragma unroll
            for (int e = 0; e < VECTOR; e++) {
                rounded.at[e] = static_cast<float>(entries[i].at[e]);
                norm += fabsf(rounded.at[e]);
            }
            if (const int j = first + i * LANES * VECTOR; j < system.side) {
                *reinterpret_cast<run_of<float, VECTOR> *>(to + j) = rounded;
            }
        }
    }
    norm = warp_sum(norm);
    if (lane_index() == 0) {
        b[row] = from[system.side];
        row_norms[row] = row < system.n ? norm : 0;
    }
}

} // namespace

cudaError_t solve_launch_residual(const residual_job *job, cudaStream_t stream) {
    static_assert(LU_SIDE_STEP % (WARPS * WARP_ROWS) == 0);
    const launch_shape shape = {blocks_for(job->rows, WARPS * WARP_ROWS) * job->count,
                                WARPS * LANES, stream};
    if (job->terms) {
        return launch(residual<double, compensated_sum>, shape, *job);
    }
    return with_element_type(job->a, [&](auto zero) {
        return launch(residual<decltype(zero), plain_sum>, shape, *job);
    });
}

cudaError_t solve_launch_demote(const lu_matrix *system, const lu_matrix *copy, double *b,
                                double *row_norms, cudaStream_t stream) {
    const launch_shape shape = {blocks_for(system->side, WARPS), WARPS * LANES, stream};
    return with_element_type(*system, [&](auto zero) {
        return launch(demote<decltype(zero)>, shape, *system, *copy, b, row_norms);
    });
}
