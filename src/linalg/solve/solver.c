#include "linalg/solve/solver.h"

#include "linalg/solve/kernels.h"

enum { VOLTA = 70, A100 = 80, HOPPER = 90, CONSUMER_BLACKWELL = 120 };

bool solver_mixed_available(const struct device *device, struct error *error) {
    return device->compute_capability >= VOLTA ||
           FAIL(error, ERROR_UNSUPPORTED,
                "mixed needs the tensor cores of compute capability 7.0, and this GPU has %d.%d",
                device->compute_capability / 10, device->compute_capability % 10);
}

// Three fp16 products beat one in fp32 clearly only on the large data-centre chips.
static bool has_wide_tensor_cores(const struct device *device) {
    const int capability = device->compute_capability;
    return capability == A100 || (capability >= HOPPER && capability < CONSUMER_BLACKWELL);
}

// A small system's time goes on its panels, which are no faster in mixed precision. The thresholds
// for elements of the matrix on each SM were measured on Hopper.
bool solver_mixed_is_faster(const struct device *device, const struct lu_plan *plan,
                            uint64_t rhs_count) {
    const uint64_t least_elements_per_sm = plan->precision == PRECISION_FP64 ? 200000 : 400000;
    const int SLOW_FP64 = 8;
    const int LEAST_N_IF_SLOW = 1024;
    // In fp64 each further b takes several more steps of refinement than plain factors would need.
    const uint64_t EQUATIONS_PER_RHS = 512;
    const int n = plan->n;
    const bool large = (uint64_t)n * n / device->sm_count >= least_elements_per_sm;
    if (device->compute_capability < VOLTA) {
        return false;
    }
    if (plan->precision == PRECISION_FP32) {
        return large && has_wide_tensor_cores(device);
    }
    return (plan->fp64_slowdown >= SLOW_FP64 ? n >= LEAST_N_IF_SLOW : large) &&
           rhs_count * EQUATIONS_PER_RHS <= (uint64_t)n;
}

static struct lu_plan factor_plan(struct lu_plan plan, bool mixed) {
    plan.precision = mixed ? PRECISION_FP32 : plan.precision;
    plan.splits_updates = mixed;
    return plan;
}

uint64_t solver_bytes(const struct device *device, const struct lu_plan *plan, bool mixed) {
    const struct lu_plan factors = factor_plan(*plan, mixed);
    const struct lu_matrix system = lu_row_major(plan->precision, plan->n);
    return lu_bytes(device, &factors) + (mixed ? lu_matrix_bytes(&system) : 0);
}

bool solver_make(struct gpu *gpu, const struct lu_plan *plan, bool mixed,
                 struct linear_solver *solver) {
    const struct lu_plan factors = factor_plan(*plan, mixed);
    *solver = (struct linear_solver){.mixed = mixed};
    TRY(!mixed || gpu_require_memory(gpu, solver_bytes(&gpu->device, plan, mixed)));
    TRY(lu_make(gpu, &factors, &solver->lu));
    if (!mixed) {
        solver->matrix = solver->lu.matrix;
        return gpu_allocate_host(gpu, &solver->host_x, plan->n * sizeof(double));
    }
    solver->matrix = lu_row_major(plan->precision, plan->n);
    return gpu_allocate(gpu, &solver->matrix.values, lu_matrix_bytes(&solver->matrix)) &&
           gmres_make(gpu, solver->matrix.side, &solver->gmres);
}

static bool factor_copy(struct linear_solver *solver) {
    struct gpu *gpu = solver->lu.gpu;
    GPU_TRY(gpu, solve_launch_demote(&solver->matrix, &solver->lu.matrix, solver->gmres.b,
                                     solver->gmres.row_norms, gpu->stream));
    return lu_factor(&solver->lu) && lu_prepare_getrs(&solver->lu);
}

bool solver_run(struct linear_solver *solver) {
    if (!solver->mixed) {
        return lu_solve(&solver->lu);
    }
    return factor_copy(solver) && gmres_solve(&solver->matrix, &solver->lu, &solver->gmres);
}

static bool flip_sign(const struct lu_solver *lu, void *values, int64_t index) {
    char *end = (char *)values + (index + 1) * precision_bytes(lu->matrix.precision);
    return gpu_flip_bits(lu->gpu, end - sizeof(uint32_t), UINT32_C(1) << 31);
}

bool solver_run_with_fault(struct linear_solver *solver, int index) {
    struct lu_solver *lu = &solver->lu;
    if (!solver->mixed) {
        return lu_solve(lu) && flip_sign(lu, lu->x, index);
    }
    return factor_copy(solver) &&
           flip_sign(lu, lu->matrix.values, lu_index(&lu->matrix, index, index)) &&
           gmres_solve(&solver->matrix, lu, &solver->gmres);
}

static bool take(struct gpu *gpu, void *to, void *from, uint64_t bytes) {
    return gpu_copy(gpu, to, from, bytes) && gpu_fill(gpu, from, POISON_BYTE, bytes);
}

bool solver_take_answer(const struct linear_solver *solver, double *x, double *unrefined) {
    struct gpu *gpu = solver->lu.gpu;
    const enum precision precision = solver->matrix.precision;
    const int n = solver->matrix.n;
    if (!solver->mixed) {
        TRY(take(gpu, solver->host_x, solver->lu.x, n * precision_bytes(precision)));
        for (int i = 0; i < n; i++) {
            x[i] = unrefined[i] = lu_get(precision, solver->host_x, i);
        }
        return true;
    }
    TRY(take(gpu, x, solver->gmres.x, n * sizeof *x) &&
        take(gpu, unrefined, solver->gmres.unrefined, n * sizeof *x));
    for (int i = 0; i < n && precision == PRECISION_FP32; i++) {
        x[i] = (float)x[i];
    }
    return true;
}
