// Solves with one triangle of the factors (trsv) in one launch. A block owns a strip of equations.
// It subtracts the unknowns of each earlier strip as they appear in x, and then finds its own by
// substitution. Like a scan with look-back, this relies on blocks starting in the order of their
// indices.
#include "linalg/lu/device.cuh"

namespace {

constexpr int THREADS = 256;
constexpr int WARPS = THREADS / LANES;
constexpr int PARTS = LANES / 2; // of an equation's sum
constexpr int GROUP = 4;

// A line is a row or a column, whichever is contiguous.
template <typename T> struct triangular_system {
    const T *values;
    int64_t line_stride;
    int n, side;
    bool backward, unit;
    const T *rhs;
    int64_t rhs_stride;
    T *x;
};

__device__ bool is_poison(float value) {
    return __float_as_int(value) == -1;
}

__device__ bool is_poison(double value) {
    return __double_as_longlong(value) == -1;
}

template <typename T> __device__ T await_unknown(const volatile T *unknown) {
    T value = *unknown;
    while (is_poison(value)) {
        value = *unknown;
    }
    return value;
}

template <typename T, bool LINES_ARE_ROWS> struct strip_solver {
    static constexpr int VECTOR = vector_of<T>::LENGTH;
    static constexpr int STRIP = LANES * VECTOR;
    static constexpr int WARP_LINES = STRIP / WARPS;

    struct memory {
        alignas(VECTOR_BYTES) T known[2][STRIP];
        T lower[STRIP * (STRIP - 1) / 2];      // packed by columns, in the order of solving
        alignas(VECTOR_BYTES) T scales[STRIP]; // 1 over the diagonal, in that order
        T parts[STRIP][PARTS + 1];
    };

    const triangular_system<T> &system;
    memory &shared;
    int first; // equation

    __device__ static int packed(int row, int column) {
        return column * (2 * STRIP - 3 - column) / 2 + row - 1;
    }

    // Between a place in the strip and its turn in the order of solving.
    __device__ int flipped(int index) const {
        return system.backward ? STRIP - 1 - index : index;
    }

    __device__ static int own_line(int i) {
        return i * WARPS + warp_index();
    }

    __device__ void load_tile(int first_column, vector_of<T> (&tile)[WARP_LINES]) const {
        const int first_line = LINES_ARE_ROWS ? first : first_column;
        const int along = (LINES_ARE_ROWS ? first_column : first) + lane_index() * VECTOR;
        const T *line = system.values + (first_line + warp_index()) * system.line_stride + along;
#pragma unroll
        for (int i = 0; i < WARP_LINES; i++, line += WARPS * system.line_stride) {
            const bool exists = first_line + own_line(i) < system.side && along < system.side;
            tile[i] = exists ? *reinterpret_cast<const vector_of<T> *>(line) : vector_of<T>{};
        }
    }

    __device__ void stage_triangle() {
        vector_of<T> tile[WARP_LINES];
        load_tile(first, tile);
#pragma unroll
        for (int e = 0; e < WARP_LINES * VECTOR; e++) {
            const int line = own_line(e / VECTOR);
            const int along = lane_index() * VECTOR + e % VECTOR;
            const int row = flipped(LINES_ARE_ROWS ? line : along);
            const int column = flipped(LINES_ARE_ROWS ? along : line);
            const bool exists = first + max(line, along) < system.n;
            if (column < row) {
                shared.lower[packed(row, column)] = exists ? tile[e / VECTOR].at[e % VECTOR] : T(0);
            }
        }
        if (const int i = static_cast<int>(threadIdx.x); i < STRIP) {
            const bool divides = first + i < system.n && !system.unit;
            shared.scales[flipped(i)] =
                divides ? 1 / system.values[(first + i) * (system.line_stride + 1)] : T(1);
        }
    }

    // Leaves in `parts` what the earlier strips' unknowns take from each equation.
    __device__ void subtract_strips(int count) {
        T sums[LINES_ARE_ROWS ? WARP_LINES : VECTOR] = {};
        for (int turn = 0; turn < count; turn++) {
            const int first_column = first + (system.backward ? 1 : -1) * (count - turn) * STRIP;
            vector_of<T> tile[WARP_LINES];
            load_tile(first_column, tile);
            T *known = shared.known[turn % 2];
            if (const int j = static_cast<int>(threadIdx.x); j < STRIP) {
                const int column = first_column + j;
                known[j] = column < system.n ? await_unknown(system.x + column) : T(0);
            }
            __syncthreads();
            const vector_of<T> along = vector_at(known + lane_index() * VECTOR);
#pragma unroll
            for (int e = 0; e < WARP_LINES * VECTOR; e++) {
                T &sum = sums[LINES_ARE_ROWS ? e / VECTOR : e % VECTOR];
                const T unknown =
                    LINES_ARE_ROWS ? along.at[e % VECTOR] : known[own_line(e / VECTOR)];
                sum = minus_product(sum, tile[e / VECTOR].at[e % VECTOR], unknown);
            }
        }
#pragma unroll
        for (int i = 0; i < static_cast<int>(COUNT_OF(sums)); i++) {
            if constexpr (LINES_ARE_ROWS) {
                const T pair = sums[i] + __shfl_xor_sync(WHOLE_WARP, sums[i], PARTS);
                if (lane_index() < PARTS) {
                    shared.parts[own_line(i)][lane_index()] = pair;
                }
            } else {
                shared.parts[lane_index() * VECTOR + i][warp_index()] = sums[i];
            }
        }
    }

    // Finds the unknowns of GROUP turns from `turn`. Every lane solves their small triangle for
    // itself, so that the chain of dependent steps has one shuffle for all of them.
    __device__ void find_group(T own, int turn, T (&known)[GROUP]) const {
#pragma unroll
        for (int g = 0; g < GROUP; g++) {
            known[g] = __shfl_sync(WHOLE_WARP, own, turn % LANES + g);
#pragma unroll
            for (int h = 0; h < g; h++) {
                known[g] =
                    minus_product(known[g], shared.lower[packed(turn + g, turn + h)], known[h]);
            }
            known[g] *= shared.scales[turn + g];
        }
    }

    // One warp has the equation of turn s * LANES + lane in x[s].
    __device__ void substitute(T (&x)[VECTOR]) const {
#pragma unroll
        for (int slab = 0; slab < VECTOR; slab++) {
            if (first + min(flipped(slab * LANES), flipped(slab * LANES + LANES - 1)) >= system.n) {
                continue;
            }
#pragma unroll
            for (int turn = slab * LANES; turn < (slab + 1) * LANES; turn += GROUP) {
                T known[GROUP];
                find_group(x[slab], turn, known);
#pragma unroll
                for (int e = slab * GROUP; e < VECTOR * GROUP; e++) {
                    const int row = e / GROUP * LANES + lane_index();
                    const int column = turn + e % GROUP;
                    if (e / GROUP > slab || row > column) {
                        x[e / GROUP] = minus_product(
                            x[e / GROUP], shared.lower[packed(row, column)], known[e % GROUP]);
                    }
                }
            }
            // No result may look like the poison that other blocks wait on.
            const T found = x[slab] * shared.scales[slab * LANES + lane_index()];
            if (const int row = own_row(slab); row < system.n) {
                *static_cast<volatile T *>(system.x + row) = isnan(found) ? T(NAN) : found;
            }
        }
    }

    __device__ int own_row(int slab) const {
        return first + flipped(slab * LANES + lane_index());
    }

    __device__ void solve(int earlier_strips) {
        T x[VECTOR];
#pragma unroll
        for (int s = 0; s < VECTOR; s++) {
            x[s] = own_row(s) < system.n ? system.rhs[own_row(s) * system.rhs_stride] : T(0);
        }
        stage_triangle();
        if (earlier_strips > 0) {
            subtract_strips(earlier_strips);
        }
        __syncthreads();
        if (warp_index() != 0) {
            return;
        }
#pragma unroll
        for (int s = 0; s < VECTOR; s++) {
            if (earlier_strips > 0 && own_row(s) < system.n) {
                T change = 0;
#pragma unroll
                for (int part = 0; part < (LINES_ARE_ROWS ? PARTS : WARPS); part++) {
                    change += shared.parts[own_row(s) - first][part];
                }
                x[s] += change;
            }
        }
        substitute(x);
    }
};

// The blocks of one strip, one for each vector, run together and share its tiles in the L2.
template <typename T, bool LINES_ARE_ROWS>
__global__ void __launch_bounds__(THREADS, 2) trsv(triangular_system<T> system, unsigned vectors) {
    using solver_type = strip_solver<T, LINES_ARE_ROWS>;
    __shared__ typename solver_type::memory shared;
    const int64_t offset = static_cast<int64_t>(blockIdx.x % vectors) * system.side;
    system.rhs += offset;
    system.x += offset;
    const int turn = static_cast<int>(blockIdx.x / vectors);
    const int strip = system.backward ? static_cast<int>(gridDim.x / vectors) - 1 - turn : turn;
    solver_type{system, shared, strip * solver_type::STRIP}.solve(turn);
}

} // namespace

cudaError_t lu_launch_triangular(const lu_matrix *factors, lu_triangle triangle, int vectors,
                                 const void *rhs, int64_t rhs_stride, void *x,
                                 cudaStream_t stream) {
    const bool transposed = triangle == LU_UPPER_TRANSPOSED || triangle == LU_LOWER_TRANSPOSED;
    const bool lines_are_rows = (factors->column_stride == 1) != transposed;
    return with_element_type(*factors, [&](auto zero) {
        using T = decltype(zero);
        const triangular_system<T> system = {
            static_cast<const T *>(factors->values),
            static_cast<int64_t>(max_u64(factors->row_stride, factors->column_stride)),
            factors->n,
            factors->side,
            triangle == LU_UPPER || triangle == LU_LOWER_TRANSPOSED,
            triangle == LU_LOWER || triangle == LU_LOWER_TRANSPOSED,
            static_cast<const T *>(rhs),
            rhs_stride,
            static_cast<T *>(x)};
        const uint64_t unknowns = static_cast<uint64_t>(vectors - 1) * factors->side + factors->n;
        const cudaError_t code = cudaMemsetAsync(x, POISON_BYTE, unknowns * sizeof(T), stream);
        const unsigned strips = blocks_for(factors->n, strip_solver<T, true>::STRIP);
        return code != cudaSuccess ? code
                                   : launch(lines_are_rows ? trsv<T, true> : trsv<T, false>,
                                            {strips * vectors, THREADS, stream}, system,
                                            static_cast<unsigned>(vectors));
    });
}
