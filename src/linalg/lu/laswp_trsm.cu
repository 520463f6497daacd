// Row interchanges (laswp). Those of a single panel delay the next panel, so one launch makes them
// and also turns the pivot rows into rows of U (trsm), in narrow strips that end soon.
#include "linalg/lu/device.cuh"

namespace {

constexpr int THREADS = 256;
constexpr int WARPS = THREADS / LANES;
constexpr int SLABS = LU_PANEL_WIDTH / LANES;
constexpr int STRIP = 16; // columns a block
constexpr int STRIP_ROWS = THREADS / STRIP;
constexpr int ROWS_PER_THREAD = LU_PANEL_WIDTH / STRIP_ROWS;

// Pivot j rises from row from[j] to row j. Where that leaves a hole below the panel's top, row
// filler[j], a top row that is no pivot, drops into it; elsewhere filler[j] is -1.
struct row_moves {
    int from[LU_PANEL_WIDTH];
    int filler[LU_PANEL_WIDTH];
    int rises_to[LU_PANEL_WIDTH];
};

__device__ void plan_moves(const int *pivots, int width, row_moves &moves) {
    const int j = static_cast<int>(threadIdx.x);
    if (j < width) {
        moves.from[j] = pivots[j];
        moves.rises_to[j] = -1;
    }
    __syncthreads();
    const bool leaves_hole = j < width && moves.from[j] >= width;
    if (j < width && !leaves_hole) {
        moves.rises_to[moves.from[j]] = j;
    }
    __syncthreads();
    if (j < width) {
        int displaced = j;
        while (leaves_hole && moves.rises_to[displaced] >= 0) {
            displaced = moves.rises_to[displaced];
        }
        moves.filler[j] = leaves_hole ? displaced : -1;
    }
    __syncthreads();
}

template <typename T> struct lower_triangle {
    const T *corner;
    int64_t stride;
    int order;
};

// A warp's width of L's columns, padded against bank conflicts.
template <typename T> using slab_memory = T[LU_PANEL_WIDTH][LANES + 1];

// A thread's share of a slab, on its way to shared memory. All but the strict triangle is zero.
template <typename T> struct slab_share {
    T values[LU_PANEL_WIDTH / WARPS];

    __device__ void fetch(const lower_triangle<T> &lower, int slab) {
        const int column = slab * LANES + lane_index();
#pragma unroll
        for (int i = slab * LANES / WARPS; i < LU_PANEL_WIDTH / WARPS; i++) {
            const int row = i * WARPS + warp_index();
            values[i] = column < row && row < lower.order
                            ? lower.corner[row * lower.stride + column]
                            : T(0);
        }
    }

    __device__ void put(slab_memory<T> &memory, int slab) const {
#pragma unroll
        for (int i = slab * LANES / WARPS; i < LU_PANEL_WIDTH / WARPS; i++) {
            memory[i * WARPS + warp_index()][lane_index()] = values[i];
        }
    }
};

// Each warp has COLUMNS right-hand sides, row s * LANES + lane in x[s]. No triangle is ever
// inverted, which would cost stability.
template <typename T, int COLUMNS>
__device__ void substitute(const lower_triangle<T> &lower, slab_memory<T> &memory,
                           slab_share<T> &first_slab, T (&x)[SLABS][COLUMNS]) {
#pragma unroll
    for (int slab = 0; slab < SLABS; slab++) {
        if (slab * LANES >= lower.order) {
            break;
        }
        __syncthreads();
        first_slab.put(memory, slab);
        __syncthreads();
        first_slab.fetch(lower, slab + 1);
#pragma unroll 8
        for (int step = 0; step < LANES; step++) {
#pragma unroll
            for (int column = 0; column < COLUMNS; column++) {
                const T known = __shfl_sync(WHOLE_WARP, x[slab][column], step);
#pragma unroll
                for (int s = slab; s < SLABS; s++) {
                    x[s][column] =
                        minus_product(x[s][column], memory[s * LANES + lane_index()][step], known);
                }
            }
        }
    }
}

// Solves L X = `rows` for the block's strip. Thread (i, c) holds rows i, i + STRIP_ROWS... of
// column c, which suits memory; substitution wants a column across a warp.
template <typename T>
__device__ void trsm_strip(const lower_triangle<T> &lower, slab_share<T> &first_slab,
                           T (&rows)[ROWS_PER_THREAD]) {
    constexpr int COLUMNS = STRIP / WARPS;
    __shared__ slab_memory<T> memory;
    const auto by_thread = [&](int i) -> T & {
        return memory[i * STRIP_ROWS + threadIdx.x / STRIP][threadIdx.x % STRIP];
    };
    const auto by_warp = [&](int i) -> T & {
        return memory[i / COLUMNS * LANES + lane_index()][warp_index() * COLUMNS + i % COLUMNS];
    };
    T x[SLABS][COLUMNS];
#pragma unroll
    for (int i = 0; i < ROWS_PER_THREAD; i++) {
        by_thread(i) = rows[i];
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < ROWS_PER_THREAD; i++) {
        x[i / COLUMNS][i % COLUMNS] = by_warp(i);
    }
    substitute(lower, memory, first_slab, x);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < ROWS_PER_THREAD; i++) {
        by_warp(i) = x[i / COLUMNS][i % COLUMNS];
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < ROWS_PER_THREAD; i++) {
        rows[i] = by_thread(i);
    }
}

template <typename T>
__global__ void __launch_bounds__(THREADS) laswp_trsm(lu_panel panel, int begin, int solve_end) {
    __shared__ row_moves moves;
    // Strips right of the panel have the most to do, so they come first.
    const int strip = static_cast<int>(gridDim.x - 1 - blockIdx.x);
    const int column = begin + strip * STRIP + static_cast<int>(threadIdx.x % STRIP) - panel.first;
    const bool solves = column >= panel.width && column < solve_end - panel.first;
    const bool in_panel = column >= 0 && column < panel.width;
    const T *top = static_cast<const T *>(panel.top);
    const lower_triangle<T> lower = {top, LU_PANEL_WIDTH, panel.width};
    slab_share<T> first_slab = {};
    if (solves) {
        first_slab.fetch(lower, 0);
    }
    plan_moves(panel.pivots, panel.width, moves);

    T *a = panel_corner<T>(panel) + column;
    const int64_t stride = panel.matrix.row_stride;
    const int first_row = static_cast<int>(threadIdx.x / STRIP);
    T rising[ROWS_PER_THREAD] = {};
    T dropping[ROWS_PER_THREAD] = {};
#pragma unroll
    for (int i = 0; i < ROWS_PER_THREAD; i++) {
        const int j = first_row + i * STRIP_ROWS;
        if (j < panel.width) {
            rising[i] = in_panel ? top[j * LU_PANEL_WIDTH + column] : a[moves.from[j] * stride];
            dropping[i] = moves.filler[j] < 0 ? T(0) : a[moves.filler[j] * stride];
        }
    }
    __syncthreads();
    if (solves) {
        trsm_strip(lower, first_slab, rising);
    }
#pragma unroll
    for (int i = 0; i < ROWS_PER_THREAD; i++) {
        const int j = first_row + i * STRIP_ROWS;
        if (j < panel.width) {
            a[j * stride] = rising[i];
            if (moves.filler[j] >= 0) {
                a[moves.from[j] * stride] = dropping[i];
            }
        }
    }
}

template <typename T>
__global__ void __launch_bounds__(THREADS)
    trsm_strips(lu_matrix matrix, lu_columns panel, int begin) {
    const int64_t stride = matrix.row_stride;
    T *top = static_cast<T *>(matrix.values) + panel.begin * stride;
    const lower_triangle<T> lower = {top + panel.begin, stride, panel.end - panel.begin};
    slab_share<T> first_slab = {};
    first_slab.fetch(lower, 0);
    const int first_row = static_cast<int>(threadIdx.x / STRIP);
    T *own = top + first_row * stride + begin + blockIdx.x * STRIP + threadIdx.x % STRIP;
    T rows[ROWS_PER_THREAD];
#pragma unroll
    for (int i = 0; i < ROWS_PER_THREAD; i++) {
        rows[i] = first_row + i * STRIP_ROWS < lower.order ? own[i * stride * STRIP_ROWS] : T(0);
    }
    trsm_strip(lower, first_slab, rows);
#pragma unroll
    for (int i = 0; i < ROWS_PER_THREAD; i++) {
        if (first_row + i * STRIP_ROWS < lower.order) {
            own[i * stride * STRIP_ROWS] = rows[i];
        }
    }
}

// A block takes a strip of STRIP vectors through each panel's moves in turn.
template <typename T>
__global__ void __launch_bounds__(THREADS)
    laswp(lu_matrix matrix, const int *pivots, lu_columns block, lu_columns columns) {
    __shared__ row_moves moves;
    const int64_t stride = matrix.row_stride;
    const int column =
        columns.begin + (blockIdx.x * STRIP + threadIdx.x % STRIP) * vector_of<T>::LENGTH;
    const int first_row = static_cast<int>(threadIdx.x / STRIP % STRIP_ROWS);
    for (int first = block.begin; first < block.end; first += LU_PANEL_WIDTH) {
        const int width = static_cast<int>(min_u64(LU_PANEL_WIDTH, block.end - first));
        const int rows = column < columns.end ? width : 0;
        T *a = static_cast<T *>(matrix.values) + first * stride + column;
        plan_moves(pivots + first, width, moves);
        vector_of<T> rising[ROWS_PER_THREAD] = {};
        vector_of<T> dropping[ROWS_PER_THREAD] = {};
#pragma unroll
        for (int i = 0; i < ROWS_PER_THREAD; i++) {
            const int j = first_row + i * STRIP_ROWS;
            if (j < rows && moves.from[j] != j) {
                rising[i] = vector_at(a + moves.from[j] * stride);
            }
            if (j < rows && moves.filler[j] >= 0) {
                dropping[i] = vector_at(a + moves.filler[j] * stride);
            }
        }
        __syncthreads();
#pragma unroll
        for (int i = 0; i < ROWS_PER_THREAD; i++) {
            const int j = first_row + i * STRIP_ROWS;
            if (j < rows && moves.from[j] != j) {
                vector_at(a + j * stride) = rising[i];
            }
            if (j < rows && moves.filler[j] >= 0) {
                vector_at(a + moves.from[j] * stride) = dropping[i];
            }
        }
        __syncthreads();
    }
}

launch_shape strips_over(lu_columns columns, unsigned width, cudaStream_t stream) {
    return {blocks_for(columns.end - columns.begin, width), THREADS, stream};
}

} // namespace

cudaError_t lu_launch_laswp_trsm(const lu_panel *panel, lu_columns columns, int solve_end,
                                 cudaStream_t stream) {
    return with_element_type(panel->matrix, [&](auto zero) {
        return launch(laswp_trsm<decltype(zero)>, strips_over(columns, STRIP, stream), *panel,
                      columns.begin, solve_end);
    });
}

cudaError_t lu_launch_laswp(const lu_matrix *matrix, const int *pivots, lu_columns block,
                            lu_columns columns, cudaStream_t stream) {
    return with_element_type(*matrix, [&](auto zero) {
        using T = decltype(zero);
        return launch(laswp<T>, strips_over(columns, STRIP * vector_of<T>::LENGTH, stream), *matrix,
                      pivots, block, columns);
    });
}

cudaError_t lu_launch_narrow_trsm(const lu_matrix *matrix, lu_columns panel, lu_columns columns,
                                  cudaStream_t stream) {
    return with_element_type(*matrix, [&](auto zero) {
        return launch(trsm_strips<decltype(zero)>, strips_over(columns, STRIP, stream), *matrix,
                      panel, columns.begin);
    });
}
