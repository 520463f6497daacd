// More solves with finished factors, and the order in which pivoting took the rows.
#include "linalg/lu/lu.h"
#include "linalg/lu/methods.h"

#include <inttypes.h>
#include <string.h>

struct lu_scratch {
    int *rows;           // on the host, matrix.side of them
    void *vector;        // on the host, in the matrix's precision
    void *ends, *middle; // on the device
};

bool lu_getrs_make(struct lu_solver *solver) {
    struct gpu *gpu = solver->gpu;
    const uint64_t bytes = solver->matrix.n * precision_bytes(solver->matrix.precision);
    TRY(gpu_allocate_host(gpu, &solver->scratch, sizeof *solver->scratch));
    struct lu_scratch *scratch = solver->scratch;
    return gpu_allocate_host(gpu, &scratch->rows, solver->matrix.side * sizeof(int)) &&
           gpu_allocate_host(gpu, &scratch->vector, bytes) &&
           gpu_allocate(gpu, &scratch->ends, bytes) && gpu_allocate(gpu, &scratch->middle, bytes);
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
    int *rows = solver->scratch->rows;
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
    memcpy(rows, solver->scratch->rows, solver->matrix.n * sizeof *rows);
    return true;
}

// P A = L U, so A x = v is L U x = P v, and the transposed system is U' L' P x = v.
bool lu_getrs(const struct lu_solver *solver, bool transposed, double *vector) {
    struct gpu *gpu = solver->gpu;
    const struct lu_matrix *factors = &solver->matrix;
    const struct lu_scratch *scratch = solver->scratch;
    const int n = factors->n;
    const uint64_t bytes = n * precision_bytes(factors->precision);
    TRY(find_row_order(solver));
    for (int i = 0; i < n; i++) {
        const int from = transposed ? i : scratch->rows[i];
        lu_set(factors->precision, scratch->vector, i, from < n ? vector[from] : 0);
    }
    TRY(gpu_copy(gpu, scratch->ends, scratch->vector, bytes));
    GPU_TRY(gpu, lu_launch_triangular(factors, transposed ? LU_UPPER_TRANSPOSED : LU_LOWER,
                                      scratch->ends, 1, scratch->middle, gpu->stream));
    GPU_TRY(gpu, lu_launch_triangular(factors, transposed ? LU_LOWER_TRANSPOSED : LU_UPPER,
                                      scratch->middle, 1, scratch->ends, gpu->stream));
    TRY(gpu_copy(gpu, scratch->vector, scratch->ends, bytes));
    for (int i = 0; i < n; i++) {
        const int to = transposed ? scratch->rows[i] : i;
        if (to < n) {
            vector[to] = lu_get(factors->precision, scratch->vector, i);
        }
    }
    return true;
}
