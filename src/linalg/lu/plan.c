#include "linalg/lu/plan.h"

enum { ROW_STEP = 32 }; // a warp's rows

// The shapes that cluster_sm90.cu is compiled for, the fastest first.
static const struct {
    enum precision precision;
    int slice_width, rows_per_thread;
} REGISTER_SHAPES[] = {
    {PRECISION_FP32, 32, 1}, {PRECISION_FP32, 32, 2}, {PRECISION_FP32, 32, 4},
    {PRECISION_FP32, 16, 8}, {PRECISION_FP64, 32, 1}, {PRECISION_FP64, 32, 2},
    {PRECISION_FP64, 16, 2}, {PRECISION_FP64, 16, 4},
};

struct lu_panel_plan lu_plan_panel(const struct device *device, int cluster_blocks,
                                   enum precision precision, int rows) {
    if (cluster_blocks < 2) {
        return (struct lu_panel_plan){.kernel = LU_PANEL_BY_COLUMNS};
    }
    // A short panel takes fewer blocks, but two at least: one alone is not a cluster.
    const uint64_t even_share = round_up(divide_up(rows, cluster_blocks), ROW_STEP);
    const int share = (int)min_u64(max_u64(even_share, 2 * ROW_STEP), rows / 2);
    struct lu_panel_plan plan = {.blocks = (int)divide_up(rows, share), .rows_per_block = share};
    for (size_t i = 0; i < COUNT_OF(REGISTER_SHAPES); i++) {
        const int width = REGISTER_SHAPES[i].slice_width;
        const int held = REGISTER_SHAPES[i].rows_per_thread;
        const uint64_t bytes = LU_REGISTER_SHARED_BYTES(precision_bytes(precision), width, held);
        if (REGISTER_SHAPES[i].precision == precision && share <= held * LU_REGISTER_THREADS &&
            bytes <= device->max_shared_bytes_per_block) {
            plan.kernel = LU_PANEL_IN_REGISTERS;
            plan.threads = LU_REGISTER_THREADS;
            plan.slice_width = width;
            plan.rows_per_thread = held;
            plan.shared_bytes = bytes;
            return plan;
        }
    }
    if (share > LU_TALL_THREADS * LU_TALL_ROWS_PER_THREAD) {
        return (struct lu_panel_plan){.kernel = LU_PANEL_BY_COLUMNS};
    }
    plan.kernel = LU_PANEL_TALL;
    plan.threads = LU_TALL_THREADS;
    const uint64_t with_slice =
        LU_TALL_SHARED_BYTES + precision_bytes(precision) * LU_TALL_SLICE_WIDTH * share;
    plan.shared_bytes =
        with_slice <= device->max_shared_bytes_per_block ? with_slice : LU_TALL_SHARED_BYTES;
    return plan;
}

// A deeper update runs faster, but the block's own factoring must stay hidden behind it. That takes
// time in proportion to the rows, and the update to their square over the SMs. So the width doubles
// at these many elements of the trailing matrix for each SM, which were measured on Hopper. fp64
// gains more from depth, since it moves twice the bytes at about the same rate of arithmetic.
int lu_plan_block_width(const struct device *device, enum precision precision, int rows) {
    static const uint64_t DOUBLINGS[PRECISION_COUNT][4] = {
        [PRECISION_FP64] = {250000, 600000, 1500000, UINT64_MAX},
        [PRECISION_FP32] = {520000, 1100000, 4400000, UINT64_MAX},
        [PRECISION_FP16] = {200000, 800000, 2000000, 5000000},
    };
    const uint64_t *doublings = DOUBLINGS[precision];
    const uint64_t elements_per_sm = (uint64_t)rows * rows / device->sm_count;
    int width = LU_PANEL_WIDTH;
    for (size_t i = 0; i < COUNT_OF(*DOUBLINGS) && elements_per_sm > doublings[i]; i++) {
        width *= 2;
    }
    return width;
}

bool lu_plan_split_pays(const struct device *device, int rows, int columns, int depth) {
    const uint64_t LEAST_PRODUCTS_PER_SM = 6000000;
    return min_u64(rows, columns) > LU_PANEL_WIDTH &&
           (uint64_t)rows * columns * depth >= LEAST_PRODUCTS_PER_SM * device->sm_count;
}

int lu_plan_update_rows(const struct device *device, int slowdown, int rows, int columns,
                        int depth) {
    const uint64_t FP32_FLOPS_PER_SM = UINT64_C(16) << 30;
    const uint64_t TILE_ROWS = 128;
    const uint64_t flops = UINT64_C(2) * rows * columns * depth;
    const uint64_t launches =
        divide_up(flops * max_u64(slowdown, 1), FP32_FLOPS_PER_SM * device->sm_count);
    return (int)round_up(divide_up(rows, max_u64(launches, 1)), TILE_ROWS);
}
