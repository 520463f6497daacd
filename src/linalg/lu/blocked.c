// Right-looking blocked LU with partial pivoting and look-ahead. The matrix is cut into outer
// blocks of columns, wide enough for an efficient trailing update, and each block into panels. Each
// step updates the next block first, so that a priority stream can factor it while the rest of the
// matrix is updated. b is one more column, which makes the forward solve part of the factorisation.
#include "linalg/lu/update.h"

struct blocked {
    struct gpu *gpu;
    struct lu_plan plan;
    struct lu_queue ahead, rest; // on the priority stream, and on gpu->stream
    cudaEvent_t rest_may_start, rest_done;
    struct lu_panel panel; // at column 0
    int cluster_blocks;    // 0 where every panel is the portable one
    int end_column;        // of the updates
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

static int block_width(const struct device *device, const struct lu_plan *plan, int rows) {
    const enum precision of_updates = plan->splits_updates ? PRECISION_FP16 : plan->precision;
    const int width =
        plan->block_width ? plan->block_width : lu_plan_block_width(device, of_updates, rows);
    return (int)min_u64(width, rows);
}

static struct lu_columns block_from(const struct blocked *state, int first) {
    const int rows = state->panel.matrix.side - first;
    return (struct lu_columns){first, first + block_width(&state->gpu->device, &state->plan, rows)};
}

uint64_t lu_blocked_split_bytes(const struct device *device, const struct lu_plan *plan, int side) {
    const int widest = block_width(device, plan, side);
    return plan->splits_updates ? lu_split_bytes(3 * side + widest, widest) : 0;
}

static bool make_queues(struct blocked *state) {
    struct gpu *gpu = state->gpu;
    state->rest = (struct lu_queue){
        .gpu = gpu,
        .matrix = state->panel.matrix,
        .stream = gpu->stream,
        .slowdown = state->plan.precision == PRECISION_FP64 ? state->plan.fp64_slowdown : 1};
    state->ahead = state->rest;
    if (state->plan.splits_updates) {
        const int widest = lu_width(block_from(state, 0));
        TRY(lu_queue_make_split(&state->ahead, widest, widest) &&
            lu_queue_make_split(&state->rest, widest, state->panel.matrix.side));
    }
    return gpu_make_stream(gpu, &state->ahead.stream, true) &&
           gpu_make_event(gpu, &state->rest_may_start) && gpu_make_event(gpu, &state->rest_done);
}

bool lu_blocked_make(struct lu_solver *solver) {
    struct gpu *gpu = solver->gpu;
    TRY(gpu_allocate_host(gpu, &solver->state, sizeof(struct blocked)));
    struct blocked *state = solver->state;
    *state = (struct blocked){
        .gpu = gpu,
        .plan = solver->plan,
        .end_column = solver->matrix.side + (solver->plan.splits_updates ? 0 : LU_SIDE_STEP),
        .panel.matrix = solver->matrix,
        .panel.search.blocks =
            (int)min_u64(2 * (uint64_t)gpu->device.sm_count, LU_SEARCH_MAX_BLOCKS),
    };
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
           make_queues(state);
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
        return lu_launch_cluster_panel(panel, &plan, state->ahead.stream);
    case LU_PANEL_TALL:
        return lu_launch_tall_panel(panel, &plan, state->ahead.stream);
    default:
        return lu_launch_panel(panel, state->ahead.stream);
    }
}

// Factors the `part` of an outer block by halves, so that its own updates are deep too. Rows are
// interchanged across the block, and no other column is touched. Where `part` is one panel, that
// launch also makes its rows of U up to column `solve_end`.
static bool getrf_part(const struct blocked *state, struct lu_columns block, struct lu_columns part,
                       int solve_end) {
    if (lu_width(part) <= LU_PANEL_WIDTH) {
        const struct lu_panel panel = panel_from(state, part.begin);
        GPU_TRY(state->gpu, getrf_panel(state, &panel));
        return GPU_OK(state->gpu,
                      lu_launch_laswp_trsm(&panel, block, solve_end, state->ahead.stream));
    }
    const struct lu_columns left = {part.begin, lu_middle(part)};
    const struct lu_columns right = {left.end, part.end};
    TRY(getrf_part(state, block, left, right.end));
    TRY(lu_width(left) == LU_PANEL_WIDTH || lu_trsm(&state->ahead, left, right));
    return lu_update(&state->ahead, left, state->panel.matrix.side, right, false) &&
           getrf_part(state, block, right, right.end);
}

// A block of one panel leaves its rows for finish_block, which moves them all in one launch.
static bool getrf_block(const struct blocked *state, struct lu_columns block) {
    if (lu_width(block) > LU_PANEL_WIDTH) {
        return getrf_part(state, block, block, block.end);
    }
    const struct lu_panel panel = panel_from(state, block.begin);
    return GPU_OK(state->gpu, getrf_panel(state, &panel));
}

static bool laswp(const struct blocked *state, const struct lu_queue *queue,
                  struct lu_columns block, struct lu_columns columns) {
    return lu_width(columns) == 0 ||
           GPU_OK(state->gpu, lu_launch_laswp(&queue->matrix, state->panel.pivots, block, columns,
                                              queue->stream));
}

static bool make_rows_of_u(const struct blocked *state, const struct lu_queue *queue,
                           struct lu_columns block, struct lu_columns columns) {
    return lu_width(columns) == 0 ||
           (laswp(state, queue, block, columns) && lu_trsm(queue, block, columns));
}

// Makes what is queued on `later` from now on wait for what is queued on `earlier`.
static bool order_streams(struct gpu *gpu, cudaStream_t earlier, cudaEvent_t event,
                          cudaStream_t later) {
    GPU_TRY(gpu, cudaEventRecord(event, earlier));
    return GPU_OK(gpu, cudaStreamWaitEvent(later, event, 0));
}

static bool rest_follows(const struct blocked *state) {
    return order_streams(state->gpu, state->ahead.stream, state->rest_may_start,
                         state->rest.stream);
}

static bool ahead_follows(const struct blocked *state) {
    return order_streams(state->gpu, state->rest.stream, state->rest_done, state->ahead.stream);
}

// Makes a factored block's row interchanges in all other columns, and its rows of U. Of a wide
// block's, the priority stream takes only those in the `next` block.
static bool finish_block(const struct blocked *state, struct lu_columns block,
                         struct lu_columns next) {
    if (lu_width(block) <= LU_PANEL_WIDTH) {
        const struct lu_panel panel = panel_from(state, block.begin);
        const struct lu_columns all = {0, state->end_column};
        return GPU_OK(state->gpu, lu_launch_laswp_trsm(&panel, all, all.end, state->ahead.stream));
    }
    return rest_follows(state) && make_rows_of_u(state, &state->ahead, block, next) &&
           make_rows_of_u(state, &state->rest, block,
                          (struct lu_columns){next.end, state->end_column}) &&
           laswp(state, &state->rest, block, (struct lu_columns){0, block.begin});
}

// The rest starts only after the next block's update, so that its first cluster finds SMs free.
static bool update_and_look_ahead(const struct blocked *state, struct lu_columns block,
                                  struct lu_columns next) {
    const int side = state->panel.matrix.side;
    const struct lu_columns rest = {next.end, state->end_column};
    return lu_update(&state->ahead, block, side, next, false) && rest_follows(state) &&
           getrf_block(state, next) && lu_update(&state->rest, block, side, rest, true) &&
           ahead_follows(state);
}

bool lu_blocked_factor(struct lu_solver *solver) {
    const struct blocked *state = solver->state;
    struct lu_columns block = block_from(state, 0);
    TRY(ahead_follows(state) && getrf_block(state, block));
    while (block.end < solver->matrix.side) {
        const struct lu_columns next = block_from(state, block.end);
        TRY(solver->plan.continues(solver->plan.context) && finish_block(state, block, next) &&
            update_and_look_ahead(state, block, next));
        block = next;
    }
    return finish_block(state, block, block_from(state, block.end)) && rest_follows(state);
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
