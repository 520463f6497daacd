#include "linalg/solve/gmres.h"

#include "linalg/solve/kernels.h"
#include "linalg/solve/norms.h"

// It gives up when so many steps in a row fail to gain a digit.
enum { PATIENCE = 4, STEP_LIMIT = 2 * GMRES_RESTART };

// The backward error that it aims at, in roundoffs. It settles for LAPACK dsgesv's sqrt(n).
static const double AIM = 8;

bool gmres_make(struct gpu *gpu, int side, struct gmres *gmres) {
    const int64_t length = side;
    double *vectors = NULL;
    TRY(gpu_allocate(gpu, &vectors, (5 + 2 * GMRES_RESTART) * length * sizeof(double)));
    *gmres = (struct gmres){.b = vectors,
                            .row_norms = vectors + length,
                            .unrefined = vectors + 2 * length,
                            .x = vectors + 3 * length,
                            .directions = vectors + 4 * length,
                            .basis = vectors + (4 + GMRES_RESTART) * length};
    return gpu_allocate(gpu, &gmres->h, sizeof(double[GMRES_RESTART + 1])) &&
           gpu_allocate(gpu, &gmres->norms, sizeof *gmres->norms);
}

// The small problem of one cycle, which Givens rotations keep triangular.
struct least_squares {
    int count;
    double columns[GMRES_RESTART][GMRES_RESTART + 1];
    double cosines[GMRES_RESTART], sines[GMRES_RESTART];
    double rhs[GMRES_RESTART + 1];
};

static void rotate(const struct least_squares *problem, int k, double *column) {
    const double upper = problem->cosines[k] * column[k] + problem->sines[k] * column[k + 1];
    column[k + 1] = problem->cosines[k] * column[k + 1] - problem->sines[k] * column[k];
    column[k] = upper;
}

// Takes in the column after the last, and returns the length of the residual that is left.
static double add_column(struct least_squares *problem) {
    const int j = problem->count++;
    double *column = problem->columns[j];
    for (int k = 0; k < j; k++) {
        rotate(problem, k, column);
    }
    const double length = hypot(column[j], column[j + 1]);
    problem->cosines[j] = column[j] / length;
    problem->sines[j] = column[j + 1] / length;
    rotate(problem, j, column);
    rotate(problem, j, problem->rhs);
    return fabs(problem->rhs[j + 1]);
}

static struct gmres_weights best_weights(const struct least_squares *problem) {
    struct gmres_weights weights = {.count = problem->count};
    for (int j = problem->count - 1; j >= 0; j--) {
        double rest = problem->rhs[j];
        for (int k = j + 1; k < problem->count; k++) {
            rest -= problem->columns[k][j] * weights.at[k];
        }
        weights.at[j] = rest / problem->columns[j][j];
    }
    return weights;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes r
static bool queue_residual(struct gpu *gpu, const struct lu_matrix *a, const double *x,
                           const double *b, double *r) {
    const struct residual_job job = {.a = *a, .rows = a->side, .count = 1, .x = x, .b = b, .r = r};
    return GPU_OK(gpu, solve_launch_residual(&job, gpu->stream));
}

// The basis is that of -A, whose product is a residual with no b.
static bool run_cycle(const struct lu_matrix *a, const struct lu_solver *factors,
                      struct gmres *gmres, double length, double wanted_length, bool *stalled) {
    struct gpu *gpu = factors->gpu;
    const int64_t side = a->side;
    struct least_squares problem = {.rhs = {length}};
    double lengths[GMRES_RESTART + 1] = {length};
    int j = 0;
    do {
        double *direction = gmres->directions + j * side;
        double *latest = gmres->basis + j * side;
        TRY(gpu_continues(gpu) && lu_getrs(factors, false, 1, latest, direction) &&
            queue_residual(gpu, a, direction, NULL, latest + side));
        GPU_TRY(gpu, gmres_launch_arnoldi(a->side, gmres->basis, j + 1, gmres->h, gpu->stream));
        TRY(gpu_copy(gpu, problem.columns[j], gmres->h, (j + 2) * sizeof(double)));
        lengths[++j] = add_column(&problem);
        gmres->steps++;
        *stalled = j >= PATIENCE && !(lengths[j] <= lengths[j - PATIENCE] / 10);
    } while (lengths[j] > wanted_length && j < GMRES_RESTART && !*stalled);
    const struct gmres_weights weights = best_weights(&problem);
    return GPU_OK(gpu,
                  gmres_launch_update(a->side, gmres->directions, &weights, gmres->x, gpu->stream));
}

// Leaves the residual's direction at the start of the basis.
static bool measure(struct gpu *gpu, const struct lu_matrix *a, const struct gmres *gmres,
                    struct gmres_norms *norms, double *error) {
    TRY(queue_residual(gpu, a, gmres->x, gmres->b, gmres->basis));
    GPU_TRY(gpu, gmres_launch_start(a->side, gmres->row_norms, gmres->x, gmres->basis, gmres->norms,
                                    gpu->stream));
    TRY(gpu_copy(gpu, norms, gmres->norms, sizeof *norms));
    *error = relative(norms->r, norms->a * norms->x);
    return true;
}

bool gmres_solve(const struct lu_matrix *a, const struct lu_solver *factors, struct gmres *gmres) {
    struct gpu *gpu = factors->gpu;
    const double aim = AIM * unit_roundoff(a->precision);
    struct gmres_norms norms;
    double error = 0;
    gmres->steps = 0;
    TRY(lu_getrs(factors, false, 1, gmres->b, gmres->unrefined));
    GPU_TRY(gpu, cudaMemcpyAsync(gmres->x, gmres->unrefined, a->side * sizeof(double),
                                 cudaMemcpyDeviceToDevice, gpu->stream));
    TRY(measure(gpu, a, gmres, &norms, &error));
    // One step is always taken. The tensor cores' errors lean one way, so they can cost digits of x
    // that a small residual does not show.
    bool goes_on = error > 0 && isfinite(error);
    while (goes_on) {
        const double before = error;
        bool stalled = false;
        TRY(run_cycle(a, factors, gmres, norms.r_length, norms.r_length * aim / error, &stalled) &&
            measure(gpu, a, gmres, &norms, &error));
        goes_on = error > 2 * aim && error <= before / 10 && !stalled && gmres->steps < STEP_LIMIT;
    }
    gmres->converged = error <= fmax(2 * aim, sqrt(a->n) * unit_roundoff(a->precision));
    return true;
}
