// Factors a panel of any height (getrf) in one launch of one thread-block cluster. Such a panel
// outgrows the registers, so the blocks work on a column-major copy, which the L2 serves in whole
// lines. It is left-looking, which reads much and writes little: a slice of WIDTH columns gets the
// updates of all earlier columns at once, just before it is factored.
//
// A row that has been a pivot keeps being computed on, to spare the tests, but is never read again:
// its finished values are in panel.top.
#include "linalg/lu/cluster_pivot.cuh"

namespace {

constexpr int THREADS = LU_TALL_THREADS;
constexpr int WARPS = THREADS / LANES;
constexpr int WIDTH = LU_TALL_SLICE_WIDTH;

__device__ int thread_index() {
    return static_cast<int>(threadIdx.x % THREADS);
}

// A thread works on a vector of neighbouring rows at a time, and always on the same ones.
template <typename T> struct tall_block {
    static constexpr int VECTOR = vector_of<T>::LENGTH;
    using search_type = cluster_pivot_search<T, WIDTH, WARPS>;
    using candidate = typename search_type::candidate;

    struct memory {
        search_type search;
        alignas(VECTOR_BYTES) T upper[LU_PANEL_WIDTH][WIDTH];      // U above the slice
        alignas(VECTOR_BYTES) T pivot_rows[WIDTH][LU_PANEL_WIDTH]; // those of the slice
        int pivots[WIDTH];
    };

    const lu_panel &panel;
    memory &shared;
    T *shared_slice; // or NULL, where the slice does not fit and is factored in the copy
    int block_row, rows_per_block;
    int first_row;            // of this thread
    int end_row;              // of this block
    uint64_t used = 0;        // a bit for each of this thread's rows that has been a pivot
    rank_of<T> best_rank = 0; // among this thread's rows, in the next column
    int best_row = 0;

    __device__ T *panel_row(int row) const {
        return panel_corner<T>(panel) + row * panel.matrix.row_stride;
    }

    __device__ T *copy_at(int row, int column) const {
        return static_cast<T *>(panel.copy) + column * (panel.matrix.side - panel.first) + row;
    }

    __device__ T *slice_at(int row, int start, int c) const {
        return shared_slice ? shared_slice + c * rows_per_block + (row - block_row)
                            : copy_at(row, start + c);
    }

    __device__ T &top_at(int row, int column) const {
        return static_cast<T *>(panel.top)[row * LU_PANEL_WIDTH + column];
    }

    __device__ uint64_t used_bit(int row) const {
        const unsigned offset = row - first_row;
        return UINT64_C(1) << (offset / (THREADS * VECTOR) * VECTOR + offset % VECTOR);
    }

    __device__ void consider(const vector_of<T> &values, int row) {
#pragma unroll
        for (int i = 0; i < VECTOR; i++) {
            const rank_of<T> rank =
                (used & (used_bit(row) << i)) != 0 ? 0 : pivot_rank(values.at[i]);
            best_row = rank > best_rank ? row + i : best_row;
            best_rank = rank > best_rank ? rank : best_rank;
        }
    }

    // Brings the slice from the matrix to its place, less what the columns before it contribute.
    __device__ void load_and_update_slice(int start) {
        for (int row = first_row; row < end_row; row += THREADS * VECTOR) {
            vector_of<T> change[WIDTH] = {};
#pragma unroll 8
            for (int k = 0; k < start; k++) {
                const vector_of<T> lower = vector_at(copy_at(row, k));
#pragma unroll
                for (int c = 0; c < WIDTH; c += VECTOR) {
                    const vector_of<T> upper = vector_at(&shared.upper[k][c]);
#pragma unroll
                    for (int e = 0; e < VECTOR * VECTOR; e++) {
                        T &sum = change[c + e / VECTOR].at[e % VECTOR];
                        sum = minus_product(sum, lower.at[e % VECTOR], upper.at[e / VECTOR]);
                    }
                }
            }
#pragma unroll
            for (int i = 0; i < VECTOR; i++) {
#pragma unroll
                for (int c = 0; c < WIDTH; c += VECTOR) {
                    const vector_of<T> old = vector_at(panel_row(row + i) + start + c);
#pragma unroll
                    for (int e = 0; e < VECTOR; e++) {
                        change[c + e].at[i] += old.at[e];
                    }
                }
            }
#pragma unroll
            for (int c = 0; c < WIDTH; c++) {
                vector_at(slice_at(row, start, c)) = change[c];
            }
            consider(change[0], row);
        }
    }

    __device__ const candidate &find_pivot(int start, int j) {
        const int leader = __ffs(static_cast<int>(best_lanes(best_rank))) - 1;
        const rank_of<T> rank = __shfl_sync(WHOLE_WARP, best_rank, leader);
        const int row = __shfl_sync(WHOLE_WARP, best_row, leader);
        candidate &own = shared.search.warp_candidate(j);
        __syncwarp(); // the leader's stores come before the other lanes' loads
        if (lane_index() < WIDTH) {
            own.values[lane_index()] = rank == 0 ? T(0) : *slice_at(row, start, lane_index());
        }
        if (lane_index() == 0) {
            own.head = {rank, row};
        }
        best_rank = 0;

        const candidate &pivot = shared.search.template find_pivot<WIDTH>(j, WARPS);
        const int offset = pivot.head.row - first_row;
        if (offset >= 0 && pivot.head.row < end_row && offset % (THREADS * VECTOR) < VECTOR) {
            used |= used_bit(pivot.head.row);
        }
        if (threadIdx.x < WIDTH) {
            shared.pivot_rows[j][start + threadIdx.x] = pivot.values[threadIdx.x];
        }
        if (threadIdx.x == 0) {
            shared.pivots[j] = pivot.head.row;
        }
        return pivot;
    }

    // Factors the slice from its column J on.
    template <int J> __device__ void factor_columns(int start) {
        const candidate &pivot = find_pivot(start, J);
        for (int row = first_row; row < end_row; row += THREADS * VECTOR) {
            vector_of<T> values[WIDTH];
#pragma unroll
            for (int c = J; c < WIDTH; c++) {
                values[c] = vector_at(slice_at(row, start, c));
            }
#pragma unroll
            for (int i = 0; i < VECTOR; i++) {
                values[J].at[i] = multiplier(values[J].at[i], pivot.values[J]);
#pragma unroll
                for (int c = J + 1; c < WIDTH; c++) {
                    values[c].at[i] =
                        minus_product(values[c].at[i], values[J].at[i], pivot.values[c]);
                }
            }
#pragma unroll
            for (int c = J; c < WIDTH; c++) {
                vector_at(slice_at(row, start, c)) = values[c];
            }
            if constexpr (J + 1 < WIDTH) {
                consider(values[J + 1], row);
            }
        }
        if constexpr (J + 1 < WIDTH) {
            factor_columns<J + 1>(start);
        }
    }

    // Every block finishes the slice's pivot rows for itself, a column a thread: on the left they
    // are rows of L, and on the right they become rows of U.
    __device__ void finish_pivot_rows(int start) {
        const int column = thread_index();
        const bool right = column >= start + WIDTH && column < panel.width;
        T x[WIDTH] = {};
        if (column < start || right) {
#pragma unroll
            for (int j = 0; j < WIDTH; j++) {
                shared.pivot_rows[j][column] = panel_row(shared.pivots[j])[column];
            }
        }
        __syncthreads();
        if (right) {
#pragma unroll 8
            for (int k = 0; k < start; k++) {
                const T upper = top_at(k, column);
#pragma unroll
                for (int j = 0; j < WIDTH; j++) {
                    x[j] = minus_product(x[j], shared.pivot_rows[j][k], upper);
                }
            }
#pragma unroll
            for (int j = 0; j < WIDTH; j++) {
#pragma unroll
                for (int k = 0; k < j; k++) {
                    x[j] = minus_product(x[j], shared.pivot_rows[j][start + k], x[k]);
                }
                x[j] += shared.pivot_rows[j][column];
                shared.pivot_rows[j][column] = x[j];
            }
        }
        __syncthreads();
    }

    // Stores the pivot rows, and stages the part of U that lies above the next slice.
    __device__ void share_pivot_rows(int start) {
        const int next = start + WIDTH;
        for (int k = thread_index(); k < next && next < panel.width; k += THREADS) {
            T *row = k < start ? &top_at(k, next) : &shared.pivot_rows[k - start][next];
#pragma unroll
            for (int c = 0; c < WIDTH; c += VECTOR) {
                vector_at(&shared.upper[k][c]) = vector_at(row + c);
            }
        }
        const int column = thread_index();
        for (int j = static_cast<int>(blockIdx.x); j < WIDTH && column < panel.width;
             j += static_cast<int>(gridDim.x)) {
            top_at(start + j, column) = shared.pivot_rows[j][column];
            panel.pivots[start + j] = shared.pivots[j];
        }
        __syncthreads();
    }

    __device__ void store_slice(int start) {
        for (int row = first_row; row < end_row; row += THREADS * VECTOR) {
            vector_of<T> values[WIDTH];
#pragma unroll
            for (int c = 0; c < WIDTH; c++) {
                values[c] = vector_at(slice_at(row, start, c));
                if (shared_slice) {
                    vector_at(copy_at(row, start + c)) = values[c];
                }
            }
#pragma unroll
            for (int i = 0; i < VECTOR; i++) {
#pragma unroll
                for (int c = 0; c < WIDTH; c += VECTOR) {
                    vector_of<T> part;
#pragma unroll
                    for (int e = 0; e < VECTOR; e++) {
                        part.at[e] = values[c + e].at[i];
                    }
                    vector_at(panel_row(row + i) + start + c) = part;
                }
            }
        }
    }
};

template <typename T>
__global__ void __launch_bounds__(THREADS, 1)
    getrf_tall(const __grid_constant__ lu_panel panel, int rows_per_block, bool slice_is_shared) {
    auto &shared = *dynamic_shared<typename tall_block<T>::memory>();
    static_assert(sizeof shared <= LU_TALL_SHARED_BYTES);
    void *spare = dynamic_shared<char>() + LU_TALL_SHARED_BYTES;
    const int block_row = static_cast<int>(blockIdx.x) * rows_per_block;
    tall_block<T> block = {panel,
                           shared,
                           slice_is_shared ? static_cast<T *>(spare) : nullptr,
                           block_row,
                           rows_per_block,
                           block_row + thread_index() * tall_block<T>::VECTOR,
                           min(block_row + rows_per_block, panel.matrix.side - panel.first)};
    shared.search.init();
    cluster_sync();
    for (int start = 0; start < panel.width; start += WIDTH) {
        block.load_and_update_slice(start);
        block.template factor_columns<0>(start);
        cluster_sync(); // for what the other blocks stored after the last slice
        block.finish_pivot_rows(start);
        block.share_pivot_rows(start);
        block.store_slice(start);
    }
}

} // namespace

cudaError_t lu_launch_tall_panel(const lu_panel *panel, const lu_panel_plan *plan,
                                 cudaStream_t stream) {
    const auto blocks = static_cast<unsigned>(plan->blocks);
    return with_element_type(panel->matrix, [&](auto zero) {
        return launch(getrf_tall<decltype(zero)>,
                      {blocks, THREADS, stream, plan->shared_bytes, blocks}, *panel,
                      plan->rows_per_block, plan->shared_bytes > LU_TALL_SHARED_BYTES);
    });
}

// The query is made for this kernel with so much shared memory that an SM holds one block.
cudaError_t lu_cluster_blocks(const device *device, int *blocks) {
    const auto kernel = getrf_tall<double>;
    const size_t shared_bytes = device->shared_bytes_per_sm / 2;
    const cudaLaunchConfig_t config = {
        LU_MAX_CLUSTER_BLOCKS, THREADS, shared_bytes, nullptr, nullptr, 0};
    cudaError_t code = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                            static_cast<int>(shared_bytes));
    if (code == cudaSuccess) {
        code = cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
    }
    if (code == cudaSuccess) {
        code = cudaOccupancyMaxPotentialClusterSize(blocks, kernel, &config);
        *blocks = static_cast<int>(min_u64(*blocks, LU_MAX_CLUSTER_BLOCKS));
    }
    return code;
}
