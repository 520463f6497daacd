// Right-looking blocked LU with partial pivoting and look-ahead. The matrix is cut into outer
// blocks of columns, wide enough for an efficient trailing update, and each block into panels. Each
// step updates the next block first, so that a priority stream can factor it while the rest of the
// matrix is updated. b is one more column, which makes the forward solve part of the factorisation.
#include "linalg/gemm/gemm.h"
#include "linalg/lu/methods.h"

struct blocked {
    struct gpu *gpu;
    cudaStream_t ahead;
    cudaEvent_t rest_may_start, rest_done;
    struct lu_panel panel; // at column 0
    int cluster_blocks;    // 0 where every panel is the portable one
    int block_width;       // 0 where each block's is planned
    int slowdown;          // as lu_plan_update_rows takes it
    int *host_pivots;
};

static struct lu_panel_plan plan_for(const struct blocked *state, const struct lu_panel *panel) {
    return lu_plan_panel(&state->gpu->device, state->cluster_blocks, panel->matrix.precision,
                         panel->matrix.side - panel->first);
}

static bool allocate_for_panels(struct blocked *state) {
    struct gpu *gpu = state->gpu;
    struct lu_panel *panel = &state->panel;
    const uint64_t side = panel->matrix.side;
    const uint64_t row_bytes = LU_PANEL_WIDTH * precision_bytes(panel->matrix.precision);
    const bool may_be_tall =
        state->cluster_blocks > 0 && plan_for(state, panel).kernel != LU_PANEL_IN_REGISTERS;
    return gpu_allocate(gpu, &panel->pivots, side * sizeof(int)) &&
           gpu_allocate(gpu, &panel->top, LU_PANEL_WIDTH * row_bytes) &&
           (!may_be_tall || gpu_allocate(gpu, &panel->copy, side * row_bytes)) &&
           gpu_allocate(gpu, &panel->search.candidates,
                        sizeof(struct lu_candidate[2][LU_SEARCH_MAX_BLOCKS])) &&
           gpu_allocate(gpu, &panel->search.used, side * sizeof(bool));
}

bool lu_blocked_make(struct lu_solver *solver) {
    struct gpu *gpu = solver->gpu;
    TRY(gpu_allocate_host(gpu, &solver->state, sizeof(struct blocked)));
    struct blocked *state = solver->state;
    *state = (struct blocked){
        .gpu = gpu,
        .slowdown = 1,
        .block_width = solver->plan.block_width,
        .panel.matrix = solver->matrix,
        .panel.search.blocks =
            (int)min_u64(2 * (uint64_t)gpu->device.sm_count, LU_SEARCH_MAX_BLOCKS),
    };
    if (solver->matrix.precision == PRECISION_FP64) {
        GPU_TRY(gpu, cudaDeviceGetAttribute(&state->slowdown,
                                            cudaDevAttrSingleToDoublePrecisionPerfRatio,
                                            gpu->device.index));
    }
    if (solver->plan.method == LU_CLUSTER) {
        GPU_TRY(gpu, lu_cluster_blocks(&gpu->device, &state->cluster_blocks));
    }
    if (state->cluster_blocks < 2) {
        state->cluster_blocks = 0;
        solver->plan.method = LU_BLOCKED;
    }
    TRY(allocate_for_panels(state));
    solver->pivots = state->panel.pivots;
    return gpu_allocate_host(gpu, &state->host_pivots, solver->matrix.side * sizeof(int)) &&
           gpu_make_stream(gpu, &state->ahead, true) &&
           gpu_make_event(gpu, &state->rest_may_start) && gpu_make_event(gpu, &state->rest_done);
}

static int width_of(struct lu_columns columns) {
    return columns.end - columns.begin;
}

// Where to cut several panels in two.
static int middle_of(struct lu_columns columns) {
    return columns.begin + (int)round_up(width_of(columns) / 2, LU_PANEL_WIDTH);
}

static struct lu_columns block_from(const struct blocked *state, int first) {
    const struct lu_matrix *matrix = &state->panel.matrix;
    const int rows = matrix->side - first;
    const int width = state->block_width
                          ? state->block_width
                          : lu_plan_block_width(&state->gpu->device, matrix->precision, rows);
    return (struct lu_columns){first, first + (int)min_u64(width, rows)};
}

static struct lu_panel panel_from(const struct blocked *state, int first) {
    struct lu_panel panel = state->panel;
    panel.first = first;
    panel.width = (int)min_u64(LU_PANEL_WIDTH, panel.matrix.side - first);
    panel.pivots += first;
    return panel;
}

static cudaError_t getrf_panel(const struct blocked *state, const struct lu_panel *panel) {
    const struct lu_panel_plan plan = plan_for(state, panel);
    switch (plan.kernel) {
    case LU_PANEL_IN_REGISTERS:
        return lu_launch_cluster_panel(panel, &plan, state->ahead);
    case LU_PANEL_TALL:
        return lu_launch_tall_panel(panel, &plan, state->ahead);
    default:
        return lu_launch_panel(panel, state->ahead);
    }
}

// Subtracts the contribution of the `factored` columns from `columns`, in the rows from the end of
// `factored` up to `end_row`.
static bool trailing_update(const struct blocked *state, struct lu_columns factored, int end_row,
                            struct lu_columns columns, cudaStream_t stream) {
    const struct lu_matrix *matrix = &state->panel.matrix;
    const struct device *device = &state->gpu->device;
    const int step = lu_plan_update_rows(device, state->slowdown, end_row - factored.end,
                                         width_of(columns), width_of(factored));
    for (int row = factored.end; row < end_row; row += step) {
        const struct gemm update = {
            .precision = matrix->precision,
            .m = (uint32_t)min_u64(step, end_row - row),
            .n = width_of(columns),
            .k = width_of(factored),
            .a = {lu_element(matrix, row, factored.begin), matrix->row_stride, GEMM_K_MAJOR},
            .b = {lu_element(matrix, factored.begin, columns.begin), matrix->row_stride,
                  GEMM_MN_MAJOR},
            .c = lu_element(matrix, row, columns.begin),
            .c_stride = matrix->row_stride,
            .epilogue = GEMM_SUBTRACT,
        };
        GPU_TRY(state->gpu, gemm_launch(device, &update, stream));
    }
    return true;
}

// Halves the triangle until it is one panel's, so that products do most of the work.
static bool trsm(const struct blocked *state, struct lu_columns triangle,
                 struct lu_columns columns) {
    if (width_of(triangle) <= LU_PANEL_WIDTH) {
        return GPU_OK(state->gpu,
                      lu_launch_trsm(&state->panel.matrix, triangle, columns, state->ahead));
    }
    const int middle = middle_of(triangle);
    const struct lu_columns upper = {triangle.begin, middle};
    return trsm(state, upper, columns) &&
           trailing_update(state, upper, triangle.end, columns, state->ahead) &&
           trsm(state, (struct lu_columns){middle, triangle.end}, columns);
}

// Factors the `part` of an outer block by halves, so that its own updates are deep too. Rows are
// interchanged across the block, and no other column is touched. Where `part` is one panel, that
// launch also makes its rows of U up to column `solve_end`.
static bool getrf_part(const struct blocked *state, struct lu_columns block, struct lu_columns part,
                       int solve_end) {
    if (width_of(part) <= LU_PANEL_WIDTH) {
        const struct lu_panel panel = panel_from(state, part.begin);
        GPU_TRY(state->gpu, getrf_panel(state, &panel));
        return GPU_OK(state->gpu, lu_launch_laswp_trsm(&panel, block, solve_end, state->ahead));
    }
    const struct lu_columns left = {part.begin, middle_of(part)};
    const struct lu_columns right = {left.end, part.end};
    TRY(getrf_part(state, block, left, right.end));
    TRY(width_of(left) == LU_PANEL_WIDTH || trsm(state, left, right));
    return trailing_update(state, left, state->panel.matrix.side, right, state->ahead) &&
           getrf_part(state, block, right, right.end);
}

// A block of one panel leaves its rows for finish_block, which moves them all in one launch.
static bool getrf_block(const struct blocked *state, struct lu_columns block) {
    if (width_of(block) > LU_PANEL_WIDTH) {
        return getrf_part(state, block, block, block.end);
    }
    const struct lu_panel panel = panel_from(state, block.begin);
    return GPU_OK(state->gpu, getrf_panel(state, &panel));
}

// Makes a factored block's row interchanges in all other columns, and its rows of U.
static bool finish_block(const struct blocked *state, struct lu_columns block) {
    const struct lu_matrix *matrix = &state->panel.matrix;
    const struct lu_columns left = {0, block.begin};
    const struct lu_columns right = {block.end, matrix->side + LU_SIDE_STEP};
    if (width_of(block) <= LU_PANEL_WIDTH) {
        const struct lu_panel panel = panel_from(state, block.begin);
        const struct lu_columns all = {0, right.end};
        return GPU_OK(state->gpu, lu_launch_laswp_trsm(&panel, all, all.end, state->ahead));
    }
    const int *pivots = state->panel.pivots;
    if (block.begin > 0) {
        GPU_TRY(state->gpu, lu_launch_laswp(matrix, pivots, block, left, state->ahead));
    }
    GPU_TRY(state->gpu, lu_launch_laswp(matrix, pivots, block, right, state->ahead));
    return trsm(state, block, right);
}

// Makes what is queued on `later` from now on wait for what is queued on `earlier`.
static bool order_streams(struct gpu *gpu, cudaStream_t earlier, cudaEvent_t event,
                          cudaStream_t later) {
    GPU_TRY(gpu, cudaEventRecord(event, earlier));
    return GPU_OK(gpu, cudaStreamWaitEvent(later, event, 0));
}

static bool update_and_look_ahead(const struct blocked *state, struct lu_columns block,
                                  struct lu_columns next) {
    struct gpu *gpu = state->gpu;
    const int side = state->panel.matrix.side;
    const struct lu_columns rest = {next.end, side + LU_SIDE_STEP};
    // The rest starts only after the next block's update, so that its first cluster finds SMs free.
    return trailing_update(state, block, side, next, state->ahead) &&
           order_streams(gpu, state->ahead, state->rest_may_start, gpu->stream) &&
           getrf_block(state, next) && trailing_update(state, block, side, rest, gpu->stream) &&
           order_streams(gpu, gpu->stream, state->rest_done, state->ahead);
}

bool lu_blocked_factor(struct lu_solver *solver) {
    struct gpu *gpu = solver->gpu;
    const struct blocked *state = solver->state;
    struct lu_columns block = block_from(state, 0);
    TRY(order_streams(gpu, gpu->stream, state->rest_done, state->ahead));
    TRY(getrf_block(state, block) && finish_block(state, block));
    while (block.end < solver->matrix.side) {
        TRY(solver->plan.continues(solver->plan.context));
        const struct lu_columns next = block_from(state, block.end);
        TRY(update_and_look_ahead(state, block, next) && finish_block(state, next));
        block = next;
    }
    return order_streams(gpu, state->ahead, state->rest_may_start, gpu->stream);
}

// A panel names its pivots by where they stood before any of its interchanges. One that stood
// above the current row has since been swapped down, perhaps more than once.
bool lu_blocked_permute(const struct lu_solver *solver, int *rows) {
    const struct blocked *state = solver->state;
    const int side = solver->matrix.side;
    int *pivots = state->host_pivots;
    TRY(gpu_copy(solver->gpu, pivots, state->panel.pivots, side * sizeof *pivots));
    for (int row = 0; row < side; row++) {
        const int first = row - row % LU_PANEL_WIDTH;
        int64_t pivot = (int64_t)first + pivots[row];
        while (pivot >= first && pivot < row && pivots[pivot] != pivot) {
            pivot = pivots[pivot];
        }
        TRY(lu_swap_rows(solver, rows, row, pivot));
        pivots[row] = (int)pivot;
    }
    return true;
}
