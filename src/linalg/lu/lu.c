#include "linalg/lu/lu.h"

#include "linalg/lu/methods.h"

uint64_t lu_matrix_bytes(const struct lu_matrix *matrix) {
    const uint64_t side = matrix->side;
    return side * (side + LU_SIDE_STEP) * precision_bytes(matrix->precision);
}

static bool has_clusters(const struct device *device) {
    return device->compute_capability >= LU_CLUSTER_CAPABILITY;
}

bool lu_method_available(const struct device *device, enum lu_method method, struct error *error) {
    if (method == LU_CLUSTER && !has_clusters(device)) {
        return FAIL(error, ERROR_UNSUPPORTED,
                    "cluster needs compute capability 9.0 and this GPU has %d.%d",
                    device->compute_capability / 10, device->compute_capability % 10);
    }
    return method != LU_CUSOLVER || lu_cusolver_load(error);
}

enum lu_method lu_best_method(const struct device *device) {
    return has_clusters(device) ? LU_CLUSTER : LU_BLOCKED;
}

uint64_t lu_bytes(const struct device *device, const struct lu_plan *plan) {
    const struct lu_matrix matrix = lu_row_major(plan->precision, plan->n);
    return lu_matrix_bytes(&matrix) + lu_blocked_split_bytes(device, plan, matrix.side);
}

bool lu_make(struct gpu *gpu, const struct lu_plan *plan, struct lu_solver *solver) {
    *solver = (struct lu_solver){
        .gpu = gpu, .plan = *plan, .matrix = lu_row_major(plan->precision, plan->n)};
    if (plan->method == LU_CUSOLVER) {
        solver->matrix.row_stride = 1;
        solver->matrix.column_stride = solver->matrix.side;
    }
    TRY(gpu_allocate(gpu, &solver->matrix.values, lu_matrix_bytes(&solver->matrix)));
    TRY(gpu_allocate(gpu, &solver->x, plan->n * precision_bytes(plan->precision)));
    TRY(lu_getrs_make(solver));
    if (plan->method == LU_FAN) {
        return true;
    }
    return plan->method == LU_CUSOLVER ? lu_cusolver_make(solver) : lu_blocked_make(solver);
}

static bool fan_factor(struct lu_solver *solver) {
    struct gpu *gpu = solver->gpu;
    for (int column = 0; column < solver->matrix.n - 1; column++) {
        TRY(solver->plan.continues(solver->plan.context));
        GPU_TRY(gpu, lu_launch_fan(&solver->matrix, &solver->plan, column, gpu->stream));
    }
    return true;
}

bool lu_factor(struct lu_solver *solver) {
    return solver->plan.method == LU_FAN ? fan_factor(solver) : lu_blocked_factor(solver);
}

bool lu_solve(struct lu_solver *solver) {
    if (solver->plan.method == LU_CUSOLVER) {
        return lu_cusolver_solve(solver);
    }
    TRY(lu_factor(solver));
    const struct lu_matrix *matrix = &solver->matrix;
    void *reduced_b = lu_element(matrix, 0, matrix->side);
    return GPU_OK(solver->gpu,
                  lu_launch_triangular(matrix, LU_UPPER, 1, reduced_b, matrix->row_stride,
                                       solver->x, solver->gpu->stream));
}
