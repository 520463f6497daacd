// The products of a blocked LU: in the matrix's own precision, or split for the fp16 tensor cores.
#pragma once

#include "linalg/lu/methods.h"

// A stream, and the memory that the updates on it use.
struct lu_queue {
    struct gpu *gpu;
    struct lu_matrix matrix;
    cudaStream_t stream;
    int slowdown;          // as lu_plan_update_rows takes it
    struct lu_split split; // all NULL unless the plan splits updates
};

// Takes room to split updates of up to that depth and so many columns.
MUST_CHECK bool lu_queue_make_split(struct lu_queue *queue, int depth, int columns);
uint64_t lu_split_bytes(int lines, int depth);

// Subtracts the contribution of the `factored` columns from `columns`, in the rows from the end of
// `factored` up to `end_row`. Unless it is the `bulk` of the trailing matrix, a small one is not
// split.
MUST_CHECK bool lu_update(const struct lu_queue *queue, struct lu_columns factored, int end_row,
                          struct lu_columns columns, bool bulk);

// Within `columns`, turns the rows of a factored `triangle` into rows of U.
MUST_CHECK bool lu_trsm(const struct lu_queue *queue, struct lu_columns triangle,
                        struct lu_columns columns);

static inline int lu_width(struct lu_columns columns) {
    return columns.end - columns.begin;
}

// Where to cut several panels in two.
static inline int lu_middle(struct lu_columns columns) {
    return columns.begin + (int)round_up(lu_width(columns) / 2, LU_PANEL_WIDTH);
}
