// Factors a whole panel (getrf) in one launch of one thread-block cluster. Elimination is bound by
// the latency of finding each pivot, so the panel is taken a slice of WIDTH columns at a time, with
// every row of the slice in some thread's registers.
#include "linalg/lu/cluster_pivot.cuh"
#include "linalg/lu/cluster_update.cuh"

namespace {

constexpr int THREADS = LU_REGISTER_THREADS;
constexpr int WARPS = THREADS / LANES;

// A thread keeps ROWS rows of a slice: rows threadIdx.x, threadIdx.x + THREADS... of its block's.
template <typename T, int WIDTH, int ROWS> struct panel_block {
    static constexpr int VECTOR = vector_of<T>::LENGTH;
    static constexpr int SLICE_VECTORS = WIDTH / VECTOR;
    using update_type = slice_update<T, WIDTH, THREADS, ROWS>;
    using search_type = cluster_pivot_search<T, WIDTH, WARPS>;
    using candidate = typename search_type::candidate; // its values start at the current column

    struct memory {
        typename update_type::memory update;
        search_type search;
    };

    update_type update;
    search_type &search;
    typename update_type::memory &shared = update.shared;
    const int first_row = update.first_row;
    const int row_count = update.row_count;
    // A vote shows the compiler that the warp does not diverge on this.
    const bool warp_has_rows = __any_sync(WHOLE_WARP, own_row(0) < row_count);
    T values[ROWS][WIDTH] = {};
    bool live[ROWS] = {}; // exists, and has not been a pivot

    __device__ static int own_row(int r) {
        return r * THREADS + static_cast<int>(threadIdx.x);
    }

    __device__ void begin() {
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            live[r] = own_row(r) < row_count;
            shared.used[own_row(r)] = !live[r];
        }
        search.init();
    }

    // Calls visit(vector in shared memory, vector in the matrix), coalesced, over the block's
    // slice.
    template <typename Visit> __device__ void each_slice_vector(int start, Visit visit) {
        const int column = static_cast<int>(threadIdx.x) % SLICE_VECTORS * VECTOR;
#pragma unroll 4
        for (int row = static_cast<int>(threadIdx.x) / SLICE_VECTORS; row < row_count;
             row += THREADS / SLICE_VECTORS) {
            visit(vector_at(&shared.slice[row][column]),
                  vector_at(update.panel_row(first_row + row) + start + column));
        }
    }

    __device__ void load_registers() {
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
#pragma unroll
            for (int c = 0; c < WIDTH; c += VECTOR) {
                const vector_of<T> part =
                    live[r] ? vector_at(&shared.slice[own_row(r)][c]) : vector_of<T>{};
#pragma unroll
                for (int i = 0; i < VECTOR; i++) {
                    values[r][c + i] = part.at[i];
                }
            }
        }
    }

    template <int LIVE> __device__ void offer_candidate(candidate &place) {
        rank_of<T> rank = 0;
        int best = 0;
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            const rank_of<T> own = live[r] ? pivot_rank(values[r][0]) : 0;
            best = own > rank ? r : best;
            rank = own > rank ? own : rank;
        }
        const bool leads = is_best_lane(rank);
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            if (leads && best == r) {
                place.head = {rank, first_row + own_row(r)};
#pragma unroll
                for (int c = 0; c < LIVE; c += VECTOR) {
                    vector_of<T> part;
#pragma unroll
                    for (int i = 0; i < VECTOR; i++) {
                        part.at[i] = values[r][c + i];
                    }
                    vector_at(&place.values[c]) = part;
                }
            }
        }
    }

    // Each step also shifts the rows left, so the current column is always values[r][0] and the
    // loop need not be unrolled. A used row shifts unchanged, which hands out its part of U.
    template <int LIVE> __device__ void eliminate(const candidate &pivot, int column) {
        const T pivot_value = pivot.values[0];
        const int pivot_row = pivot.head.row - first_row;
        // A zero pivot has only zeros below it, and their multipliers are zero.
        const T divisor = pivot.head.rank == RANK_OF_ZERO ? T(1) : pivot_value;
        T factor[ROWS];
        T finished[ROWS];
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            live[r] = live[r] && own_row(r) != pivot_row;
            const T quotient = (live[r] ? values[r][0] : divisor) / divisor;
            factor[r] = live[r] ? quotient : T(0);
            finished[r] = live[r] ? quotient : values[r][0];
        }
#pragma unroll
        for (int c = 0; c < LIVE; c += VECTOR) {
            const vector_of<T> above = *reinterpret_cast<const vector_of<T> *>(&pivot.values[c]);
#pragma unroll
            for (int i = c == 0 ? 1 : 0; i < VECTOR; i++) {
#pragma unroll
                for (int r = 0; r < ROWS; r++) {
                    values[r][c + i - 1] = minus_product(values[r][c + i], factor[r], above.at[i]);
                }
            }
        }
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            shared.slice[own_row(r)][column] = finished[r];
        }
    }

    // Factors the slice's last LIVE columns, with less to send and update as they run out.
    template <int LIVE> __device__ void factor_columns() {
        constexpr int STAGE = 8;
        const int warps = min(WARPS, (row_count + LANES - 1) / LANES);
#pragma unroll 1
        for (int column = WIDTH - LIVE; column < WIDTH - LIVE + STAGE; column++) {
            const candidate &pivot = search.template find_pivot<LIVE>(column, warps);
            if (warp_has_rows) {
                eliminate<LIVE>(pivot, column);
                // Here the search for the next pivot overlaps the rest of the row's update.
                offer_candidate<LIVE>(search.warp_candidate(column + 1));
            }
            if (threadIdx.x == THREADS - 1) {
                shared.pivots[column] = pivot.head.row;
            }
        }
        if constexpr (LIVE > STAGE) {
            factor_columns<LIVE - STAGE>();
        }
    }

    __device__ void factor_slice(int start) {
        each_slice_vector(
            start, [](vector_of<T> &staged, vector_of<T> &stored) { cp_async(&staged, &stored); });
        cp_async_wait_all();
        __syncthreads();
        load_registers();
        offer_candidate<WIDTH>(search.warp_candidate(0));
        factor_columns<WIDTH>();
        __syncthreads();
        each_slice_vector(start,
                          [](vector_of<T> &staged, vector_of<T> &stored) { stored = staged; });
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            shared.used[own_row(r)] = !live[r];
        }
        cluster_sync();
        update.finish_slice(start);
    }
};

template <typename T, int WIDTH, int ROWS>
__global__ void __launch_bounds__(THREADS, 1)
    getrf_cluster(const __grid_constant__ lu_panel panel, int rows_per_block) {
    using block_type = panel_block<T, WIDTH, ROWS>;
    auto &shared = *dynamic_shared<typename block_type::memory>();
    const int first_row = static_cast<int>(blockIdx.x) * rows_per_block;
    const int row_count = min(rows_per_block, panel.matrix.side - panel.first - first_row);
    block_type block = {{panel, shared.update, first_row, row_count}, shared.search};
    block.begin();
    cluster_sync();
    for (int start = 0; start < panel.width; start += WIDTH) {
        block.factor_slice(start);
    }
}

template <typename T, int WIDTH, int ROWS>
cudaError_t launch_shaped(const lu_panel &panel, const lu_panel_plan &plan, cudaStream_t stream) {
    static_assert(sizeof(typename panel_block<T, WIDTH, ROWS>::memory) ==
                  LU_REGISTER_SHARED_BYTES(sizeof(T), WIDTH, ROWS));
    if (plan.slice_width != WIDTH || plan.rows_per_thread != ROWS) {
        return cudaErrorInvalidValue;
    }
    const auto blocks = static_cast<unsigned>(plan.blocks);
    return launch(getrf_cluster<T, WIDTH, ROWS>,
                  {blocks, THREADS, stream, plan.shared_bytes, blocks}, panel, plan.rows_per_block);
}

} // namespace

cudaError_t lu_launch_cluster_panel(const lu_panel *panel, const lu_panel_plan *plan,
                                    cudaStream_t stream) {
    const int rows = plan->rows_per_thread;
    auto *launcher = rows == 1   ? launch_shaped<float, 32, 1>
                     : rows == 2 ? launch_shaped<float, 32, 2>
                     : rows == 4 ? launch_shaped<float, 32, 4>
                                 : launch_shaped<float, 16, 8>;
    if (panel->matrix.precision == PRECISION_FP64 && plan->slice_width == 32) {
        launcher = rows == 1 ? launch_shaped<double, 32, 1> : launch_shaped<double, 32, 2>;
    } else if (panel->matrix.precision == PRECISION_FP64) {
        launcher = rows == 2 ? launch_shaped<double, 16, 2> : launch_shaped<double, 16, 4>;
    }
    return launcher(*panel, *plan, stream);
}
