#include "linalg/solve/refine.h"

#include "core/random.h"
#include "linalg/solve/condition.h"
#include "linalg/solve/norms.h"

#include <string.h>

enum { STEP_LIMIT = 64, SLOW_STEP_LIMIT = 3 };

// A step that leaves more than this share of the error is slow. Mixed factors are held to more,
// since plain ones can take their place.
static const double SLOW_RATIO = 0.7;
static const double SLOW_MIXED_RATIO = 0.25;
static const double VANISHED_ERROR = 1e-9;

// The factors' inverse may fall short of the true one by 1 / (1 - SLOW_RATIO), and its norm is an
// estimate from below.
static const double BOUND_MARGIN = 4;

static const double LEADING_DIGIT = 0.1;

// A launch cannot be cancelled, so it is kept to tens of milliseconds.
int refine_batch_size(const struct lu_plan *plan, uint64_t count) {
    const uint64_t most = (UINT64_C(1) << 35) / max_u64(plan->fp64_slowdown, 1) / plan->n / plan->n;
    return (int)max_u64(min_u64(min_u64(most, REFINE_MAX_VECTORS), count), 1);
}

static struct gpu *gpu_of(const struct refiner *refiner) {
    return refiner->solver->lu.gpu;
}

static int capacity_of(const struct refiner *refiner) {
    return (int)max_u64(refiner->solver->lu.plan.vectors, 1);
}

static bool upload(const struct refiner *refiner, double *to, const double *from, int64_t count) {
    const int64_t n = refiner->batch.n;
    const int64_t side = refiner->batch.side;
    for (int64_t k = 0; k < count; k++) {
        memcpy(refiner->staged + k * side, from + k * n, n * sizeof *from);
        memset(refiner->staged + k * side + n, 0, (side - n) * sizeof *from);
    }
    return gpu_copy(gpu_of(refiner), to, refiner->staged, count * side * sizeof *from);
}

static bool download(const struct refiner *refiner, double *to, const double *from, int64_t count) {
    const int64_t n = refiner->batch.n;
    const int64_t side = refiner->batch.side;
    TRY(gpu_copy(gpu_of(refiner), refiner->staged, from, count * side * sizeof *from));
    for (int64_t k = 0; k < count; k++) {
        memcpy(to + k * n, refiner->staged + k * side, n * sizeof *from);
    }
    return true;
}

// Always the same numbers from -1 to 1, with all of a double's bits.
static bool make_noise(const struct refiner *refiner, double **noise) {
    TRY(gpu_allocate_host(gpu_of(refiner), noise, refiner->batch.n * sizeof **noise));
    for (int i = 0; i < refiner->batch.n; i++) {
        (*noise)[i] = ldexp((double)(int64_t)random_bits(0, i), -63);
    }
    return true;
}

static bool queue_residuals(const struct refiner *refiner) {
    struct gpu *gpu = gpu_of(refiner);
    const struct refine_batch *batch = &refiner->batch;
    struct residual_job job = {.a = refiner->band,
                               .count = batch->count,
                               .x = batch->y,
                               .b = batch->b,
                               .r = batch->r,
                               .terms = batch->terms};
    for (; job.first_row < batch->side; job.first_row += job.rows) {
        job.rows = (int)min_u64(refiner->band_rows, batch->side - job.first_row);
        if (job.rows < batch->side) {
            TRY(refiner->source.load_rows(refiner->source.context, &job.a, job.first_row,
                                          job.rows));
        }
        GPU_TRY(gpu, solve_launch_residual(&job, gpu->stream));
    }
    return true;
}

static bool find_corrections(const struct refiner *refiner, struct refine_norms *norms) {
    struct gpu *gpu = gpu_of(refiner);
    const struct refine_batch *batch = &refiner->batch;
    TRY(gpu_continues(gpu) && queue_residuals(refiner) &&
        lu_getrs(&refiner->solver->lu, false, batch->count, batch->r, batch->correction));
    GPU_TRY(gpu, refine_launch_measure(batch, gpu->stream));
    return gpu_copy(gpu, norms, batch->norms, batch->count * sizeof *norms);
}

static bool take_step(const struct refiner *refiner, const struct refine_choice *choice,
                      struct refine_norms *norms) {
    struct gpu *gpu = gpu_of(refiner);
    GPU_TRY(gpu, refine_launch_correct(&refiner->batch, choice, gpu->stream));
    return find_corrections(refiner, norms);
}

static bool test_convergence(struct refiner *refiner) {
    struct refine_batch *batch = &refiner->batch;
    const double slow_ratio = refiner->solver->mixed ? SLOW_MIXED_RATIO : SLOW_RATIO;
    double *error = NULL;
    struct refine_norms norms;
    batch->count = 1;
    TRY(make_noise(refiner, &error) && upload(refiner, batch->y, error, 1) &&
        gpu_fill(gpu_of(refiner), batch->b, 0, batch->side * sizeof(double)) &&
        find_corrections(refiner, &norms));
    for (int slow_steps = 0; norms.y > VANISHED_ERROR && slow_steps < SLOW_STEP_LIMIT;) {
        const double before = norms.y;
        TRY(take_step(refiner, &(struct refine_choice){{true}}, &norms));
        slow_steps += !(norms.y <= slow_ratio * before);
    }
    refiner->converges = norms.y <= VANISHED_ERROR;
    return true;
}

static bool make_band(struct refiner *refiner) {
    struct gpu *gpu = gpu_of(refiner);
    const struct linear_solver *solver = refiner->solver;
    const int side = solver->matrix.side;
    refiner->band_rows = side;
    if (solver->mixed && solver->matrix.precision == PRECISION_FP64) {
        refiner->band = solver->matrix;
        return true;
    }
    refiner->band = lu_row_major(PRECISION_FP64, solver->matrix.n);
    const uint64_t row_bytes = refiner->band.row_stride * sizeof(double);
    uint64_t free_bytes = 0;
    TRY(gpu_usable_memory(gpu, &free_bytes));
    // Half is left for others, and on an integrated GPU for the host.
    if (side * row_bytes > free_bytes / 2) {
        const uint64_t rows = min_u64(free_bytes / 2, 256 * MIB) / row_bytes;
        refiner->band_rows = (int)max_u64(rows - rows % LU_SIDE_STEP, LU_SIDE_STEP);
    }
    TRY(gpu_allocate(gpu, &refiner->band.values, refiner->band_rows * row_bytes));
    return refiner->band_rows < side ||
           refiner->source.load_rows(refiner->source.context, &refiner->band, 0, side);
}

bool refiner_make(const struct linear_solver *solver, const struct refine_source *source,
                  struct refiner *refiner) {
    struct gpu *gpu = solver->lu.gpu;
    *refiner = (struct refiner){.solver = solver, .source = *source};
    const int64_t side = solver->matrix.side;
    const int64_t length = capacity_of(refiner) * side;
    double *vectors = NULL;
    TRY(gpu_allocate_host(gpu, &refiner->staged, length * sizeof(double)) &&
        gpu_allocate(gpu, &vectors, (5 * length + 3 * side) * sizeof(double)));
    struct refine_batch *batch = &refiner->batch;
    *batch = (struct refine_batch){.n = solver->matrix.n,
                                   .side = solver->matrix.side,
                                   .roundoff = unit_roundoff(solver->matrix.precision),
                                   .b = vectors,
                                   .y = vectors + length,
                                   .r = vectors + 2 * length,
                                   .terms = vectors + 3 * length,
                                   .correction = vectors + 4 * length,
                                   .row_norms = vectors + 5 * length,
                                   .column_scales = vectors + 5 * length + side,
                                   .weights = vectors + 5 * length + 2 * side};
    return gpu_allocate(gpu, &batch->norms, capacity_of(refiner) * sizeof *batch->norms) &&
           upload(refiner, batch->row_norms, source->row_norms, 1) &&
           upload(refiner, batch->column_scales, source->column_scales, 1) && make_band(refiner) &&
           test_convergence(refiner);
}

static double change_of(const struct refine_norms *norms) {
    return larger(norms->y_change, norms->x_change);
}

// A first step is taken for the last bit alone, so that 0.5 is not written as 0.49999999999999989.
static bool is_worth_a_step(const struct refiner *refiner, const struct refine_norms *norms,
                            int steps) {
    const double unit = refiner->batch.roundoff;
    return norms->backward_error > unit || change_of(norms) > (steps == 0 ? 0 : unit);
}

static bool refine_together(const struct refiner *refiner, struct refinement *outcome) {
    const int count = refiner->batch.count;
    struct refine_norms norms[REFINE_MAX_VECTORS];
    struct refine_norms before[REFINE_MAX_VECTORS];
    int slow_steps[REFINE_MAX_VECTORS] = {0};
    TRY(find_corrections(refiner, norms));
    for (int k = 0; k < count; k++) {
        outcome->first_residual = larger(outcome->first_residual, norms[k].normwise_error);
    }
    for (int steps = 0; steps < STEP_LIMIT; steps++) {
        struct refine_choice choice = {{false}};
        bool any = false;
        for (int k = 0; k < count; k++) {
            choice.corrects[k] =
                slow_steps[k] < SLOW_STEP_LIMIT && is_worth_a_step(refiner, &norms[k], steps);
            any |= choice.corrects[k];
            before[k] = norms[k];
        }
        if (!any) {
            break;
        }
        TRY(take_step(refiner, &choice, norms));
        outcome->steps = steps >= outcome->steps ? steps + 1 : outcome->steps;
        for (int k = 0; k < count; k++) {
            slow_steps[k] += !(norms[k].backward_error <= SLOW_RATIO * before[k].backward_error ||
                               change_of(&norms[k]) <= SLOW_RATIO * change_of(&before[k]));
        }
    }
    // The correction that is left is itself a measure of the error.
    for (int k = 0; k < count; k++) {
        outcome->backward_error = larger(outcome->backward_error, norms[k].backward_error);
        outcome->error_bound = larger(outcome->error_bound, norms[k].x_change);
    }
    return true;
}

// The bound supposes that all roundings pull one way, which overstates a large system's error many
// times over. So where it leaves the leading digit in doubt, they are tried with random signs.
static bool try_roundings(const struct refiner *refiner, const double *weights, bool *survives) {
    enum { TRIALS = 8 };
    const int n = refiner->batch.n;
    double *change = NULL;
    TRY(gpu_allocate_host(gpu_of(refiner), &change, n * sizeof *change));
    *survives = true;
    for (int trial = 0; trial < TRIALS && *survives; trial++) {
        for (int i = 0; i < n; i++) {
            change[i] = random_bits(random_key(0, trial), i) >> 63 ? -weights[i] : weights[i];
        }
        TRY(lu_getrs_host(&refiner->solver->lu, false, change));
        for (int i = 0; i < n; i++) {
            *survives &= fabs(change[i]) * refiner->source.column_scales[i] < LEADING_DIGIT;
        }
    }
    return true;
}

// One set of weights, the largest, serves all right-hand sides.
bool refine(struct refiner *refiner, uint64_t count, const double *b, double *y,
            struct refinement *outcome) {
    struct gpu *gpu = gpu_of(refiner);
    struct refine_batch *batch = &refiner->batch;
    const struct lu_solver *factors = &refiner->solver->lu;
    *outcome = (struct refinement){0};
    TRY(gpu_fill(gpu, batch->weights, 0, batch->side * sizeof(double)));
    for (uint64_t first = 0; first < count; first += batch->count) {
        batch->count = (int)min_u64(capacity_of(refiner), count - first);
        TRY(upload(refiner, batch->b, b + first * batch->n, batch->count));
        TRY(count == 1 || lu_getrs(factors, false, batch->count, batch->b, batch->y));
        TRY(first > 0 || upload(refiner, batch->y, y, 1));
        TRY(refine_together(refiner, outcome));
        GPU_TRY(gpu, refine_launch_raise_weights(batch, gpu->stream));
        TRY(download(refiner, y + first * batch->n, batch->y, batch->count));
    }
    double estimate = 0;
    TRY(gpu_copy(gpu, refiner->staged, batch->weights, batch->n * sizeof(double)) &&
        estimate_inverse_norm(factors, refiner->source.column_scales, refiner->staged, &estimate));
    const bool settled = BOUND_MARGIN * outcome->error_bound < LEADING_DIGIT;
    outcome->error_bound = BOUND_MARGIN * larger(outcome->error_bound, estimate);
    outcome->confirmed = outcome->error_bound < LEADING_DIGIT;
    return outcome->confirmed || !settled ||
           try_roundings(refiner, refiner->staged, &outcome->confirmed);
}

bool refine_random_rhs(struct refiner *refiner, bool *confirmed) {
    double *b = NULL;
    double *y = NULL;
    struct refinement outcome;
    TRY(make_noise(refiner, &b) && make_noise(refiner, &y) &&
        lu_getrs_host(&refiner->solver->lu, false, y) && refine(refiner, 1, b, y, &outcome));
    *confirmed = outcome.confirmed;
    return true;
}
