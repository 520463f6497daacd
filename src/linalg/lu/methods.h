// The inside of the LU solvers: each method's host side, and the kernels' launchers.
#pragma once

#include "linalg/lu/plan.h"
#include "linalg/lu/solver.h"

C_API_BEGIN

MUST_CHECK bool lu_getrs_make(struct lu_solver *solver);
MUST_CHECK bool lu_blocked_make(struct lu_solver *solver);
uint64_t lu_blocked_split_bytes(const struct device *device, const struct lu_plan *plan, int side);
MUST_CHECK bool lu_blocked_factor(struct lu_solver *solver);
MUST_CHECK bool lu_cusolver_load(struct error *error);
MUST_CHECK bool lu_cusolver_make(struct lu_solver *solver);
MUST_CHECK bool lu_cusolver_solve(struct lu_solver *solver);

// These make the finished factorisation's row interchanges on matrix.side entries on the host.
MUST_CHECK bool lu_blocked_permute(const struct lu_solver *solver, int *rows);
MUST_CHECK bool lu_cusolver_permute(const struct lu_solver *solver, int *rows);

// Fails with ERROR_DEVICE where `pivot`, which the GPU gave, is not `row` or one below it.
MUST_CHECK bool lu_swap_rows(const struct lu_solver *solver, int *rows, int row, int64_t pivot);

// Eliminates below the diagonal in one column, without pivoting.
cudaError_t lu_launch_fan(const struct lu_matrix *matrix, const struct lu_plan *plan, int column,
                          cudaStream_t stream);

enum { LU_SEARCH_MAX_BLOCKS = 256 };

// A row that may become the pivot.
struct lu_candidate {
    double magnitude; // negative where there is no row
    int row;
};

// What the portable panel keeps between its launches.
struct lu_search {
    int blocks;
    struct lu_candidate *candidates; // two sets of LU_SEARCH_MAX_BLOCKS
    bool *used;                      // for each row, whether it has been a pivot
};

// The columns from `first`, and the rows from `first` down, of a row-major matrix. Factoring a
// panel moves no row: it names the pivot rows and leaves their finished values in `top`.
struct lu_panel {
    struct lu_matrix matrix;
    int first;
    int width;   // a multiple of LU_SIDE_STEP, up to LU_PANEL_WIDTH
    int *pivots; // for each column its pivot's row, counted from `first`
    void *top;   // `width` rows of LU_PANEL_WIDTH values
    void *copy;  // for LU_PANEL_TALL: room for the whole panel
    struct lu_search search;
};

// The columns from `begin` up to `end`, both multiples of LU_SIDE_STEP.
struct lu_columns {
    int begin, end;
};

// The three ways to factor a panel (getrf), as in enum lu_panel_kernel.
cudaError_t lu_launch_panel(const struct lu_panel *panel, cudaStream_t stream);
cudaError_t lu_launch_cluster_panel(const struct lu_panel *panel, const struct lu_panel_plan *plan,
                                    cudaStream_t stream);
cudaError_t lu_launch_tall_panel(const struct lu_panel *panel, const struct lu_panel_plan *plan,
                                 cudaStream_t stream);

// The largest cluster, up to LU_MAX_CLUSTER_BLOCKS, of blocks that each take a whole SM.
cudaError_t lu_cluster_blocks(const struct device *device, int *blocks);

// Within `columns`, which include the panel's own, moves a factored panel's pivot rows to its top
// (laswp), and turns their part from the panel to column `solve_end` into rows of U (trsm).
cudaError_t lu_launch_laswp_trsm(const struct lu_panel *panel, struct lu_columns columns,
                                 int solve_end, cudaStream_t stream);

// Within `columns`, makes the row interchanges of all the panels of `block`. `pivots` has an entry
// for each column of the matrix.
cudaError_t lu_launch_laswp(const struct lu_matrix *matrix, const int *pivots,
                            struct lu_columns block, struct lu_columns columns,
                            cudaStream_t stream);

// Within `columns`, turns the top rows of a finished panel into rows of U.
cudaError_t lu_launch_trsm(const struct lu_matrix *matrix, struct lu_columns panel,
                           struct lu_columns columns, cudaStream_t stream);

// The same, sooner where there are too few columns to give every SM's threads one each.
cudaError_t lu_launch_narrow_trsm(const struct lu_matrix *matrix, struct lu_columns panel,
                                  struct lu_columns columns, cudaStream_t stream);

enum lu_triangle { LU_LOWER, LU_UPPER, LU_UPPER_TRANSPOSED, LU_LOWER_TRANSPOSED };

// Solves with one triangle of the factors, for so many vectors that lie `side` elements apart.
// `rhs` must not be `x`.
cudaError_t lu_launch_triangular(const struct lu_matrix *factors, enum lu_triangle triangle,
                                 int vectors, const void *rhs, int64_t rhs_stride, void *x,
                                 cudaStream_t stream);

// Vectors of `side` elements in the factors' precision, each scaled by a power of two.
struct lu_vectors {
    int count;
    void *values;
    int *exponents;
    const int *rows; // element i belongs to element rows[i] of the doubles; NULL keeps the order
};

cudaError_t lu_launch_gather(const struct lu_matrix *factors, const struct lu_vectors *vectors,
                             const double *from, cudaStream_t stream);
cudaError_t lu_launch_scatter(const struct lu_matrix *factors, const struct lu_vectors *vectors,
                              double *to, cudaStream_t stream);
cudaError_t lu_launch_copy_diagonal(const struct lu_matrix *factors, double *to,
                                    cudaStream_t stream);

enum { LU_SPLIT_TERMS = 3 };

struct lu_split_scaling {
    int largest_bits;    // of U's largest magnitude
    float product_scale; // undoes the scaling of both operands
};

// The fp16 operands of an update: L's rows and U's columns, each LU_SPLIT_TERMS times as long.
struct lu_split {
    void *lower, *upper;
    struct lu_split_scaling *scaling;
};

// `factored` is whole panels, and the rows are those from its end up to `end_row`.
cudaError_t lu_launch_split(const struct lu_matrix *matrix, struct lu_columns factored, int end_row,
                            struct lu_columns columns, const struct lu_split *split,
                            cudaStream_t stream);

static inline void *lu_element(const struct lu_matrix *matrix, int row, int column) {
    return (char *)matrix->values +
           lu_index(matrix, row, column) * (int64_t)precision_bytes(matrix->precision);
}

C_API_END
