// More solves with finished factors, and the order in which pivoting took the rows.
#include "linalg/lu/lu.h"
#include "linalg/lu/methods.h"

#include <inttypes.h>
#include <string.h>

struct lu_scratch {
    int *host_rows, *rows; // matrix.side of them
    int *exponents;
    void *ends, *middle; // plan.vectors, in the matrix's precision
    double *vector;      // for one that comes from the host
};

bool lu_getrs_make(struct lu_solver *solver) {
    struct gpu *gpu = solver->gpu;
    const uint64_t side = solver->matrix.side;
    const uint64_t vectors = max_u64(solver->plan.vectors, 1);
    const uint64_t bytes = vectors * side * precision_bytes(solver->matrix.precision);
    TRY(gpu_allocate_host(gpu, &solver->scratch, sizeof *solver->scratch));
    struct lu_scratch *scratch = solver->scratch;
    return gpu_allocate_host(gpu, &scratch->host_rows, side * sizeof(int)) &&
           gpu_allocate(gpu, &scratch->rows, side * sizeof(int)) &&
           gpu_allocate(gpu, &scratch->exponents, vectors * sizeof(int)) &&
           gpu_allocate(gpu, &scratch->ends, bytes) && gpu_allocate(gpu, &scratch->middle, bytes) &&
           gpu_allocate(gpu, &scratch->vector, side * sizeof(double));
}

bool lu_swap_rows(const struct lu_solver *solver, int *rows, int row, int64_t pivot) {
    if (pivot < row || pivot >= solver->matrix.side) {
        return FAIL(&solver->gpu->error, ERROR_DEVICE,
                    "the GPU gave row %" PRId64 " as the pivot of column %d, which is impossible",
                    pivot, row);
    }
    const int displaced = rows[row];
    rows[row] = rows[pivot];
    rows[pivot] = displaced;
    return true;
}

static bool find_row_order(const struct lu_solver *solver) {
    int *rows = solver->scratch->host_rows;
    for (int i = 0; i < solver->matrix.side; i++) {
        rows[i] = i;
    }
    if (solver->plan.method == LU_FAN) {
        return true;
    }
    return solver->plan.method == LU_CUSOLVER ? lu_cusolver_permute(solver, rows)
                                              : lu_blocked_permute(solver, rows);
}

bool lu_read_row_order(const struct lu_solver *solver, int *rows) {
    TRY(find_row_order(solver));
    memcpy(rows, solver->scratch->host_rows, solver->matrix.n * sizeof *rows);
    return true;
}

bool lu_prepare_getrs(const struct lu_solver *solver) {
    const struct lu_scratch *scratch = solver->scratch;
    return find_row_order(solver) && gpu_copy(solver->gpu, scratch->rows, scratch->host_rows,
                                              solver->matrix.side * sizeof(int));
}

// P A = L U, so A x = b is L U x = P b, and the transposed system is U' L' P x = b.
bool lu_getrs(const struct lu_solver *solver, bool transposed, int count, const double *b,
              double *x) {
    struct gpu *gpu = solver->gpu;
    const struct lu_matrix *factors = &solver->matrix;
    const struct lu_scratch *scratch = solver->scratch;
    struct lu_vectors vectors = {count, scratch->ends, scratch->exponents,
                                 transposed ? NULL : scratch->rows};
    GPU_TRY(gpu, lu_launch_gather(factors, &vectors, b, gpu->stream));
    GPU_TRY(gpu, lu_launch_triangular(factors, transposed ? LU_UPPER_TRANSPOSED : LU_LOWER, count,
                                      scratch->ends, 1, scratch->middle, gpu->stream));
    GPU_TRY(gpu, lu_launch_triangular(factors, transposed ? LU_LOWER_TRANSPOSED : LU_UPPER, count,
                                      scratch->middle, 1, scratch->ends, gpu->stream));
    vectors.rows = transposed ? scratch->rows : NULL;
    return GPU_OK(gpu, lu_launch_scatter(factors, &vectors, x, gpu->stream));
}

bool lu_getrs_host(const struct lu_solver *solver, bool transposed, double *vector) {
    double *on_device = solver->scratch->vector;
    const uint64_t bytes = solver->matrix.n * sizeof *vector;
    return gpu_copy(solver->gpu, on_device, vector, bytes) &&
           lu_getrs(solver, transposed, 1, on_device, on_device) &&
           gpu_copy(solver->gpu, vector, on_device, bytes);
}

bool lu_read_pivots(const struct lu_solver *solver, double *pivots) {
    struct gpu *gpu = solver->gpu;
    double *on_device = solver->scratch->vector;
    GPU_TRY(gpu, lu_launch_copy_diagonal(&solver->matrix, on_device, gpu->stream));
    return gpu_copy(gpu, pivots, on_device, solver->matrix.n * sizeof *pivots);
}
