#include "workloads/gaussian/refine.h"

#include <float.h>
#include <string.h>

enum { STEP_LIMIT = 64, SLOW_STEP_LIMIT = 3 };

// A step that leaves more than this share of the error is slow.
static const double SLOW_RATIO = 0.7;
static const double VANISHED_ERROR = 1e-9;

// The factors' inverse may fall short of the true one by 1 / (1 - SLOW_RATIO), and its norm is an
// estimate from below.
static const double BOUND_MARGIN = 4;

struct residual_pass {
    const struct system *system;
    const double *y, *b;
    double *r, *terms;
};

// Each product and each sum gives up its rounding error exactly (Ogita, Rump and Oishi's Dot2).
#ifdef __x86_64__
__attribute__((target_clones("fma", "default")))
#endif
static void sum_residuals(void *context, uint64_t begin, uint64_t end) {
    const struct residual_pass *pass = context;
    const struct system *system = pass->system;
    for (uint64_t i = begin; i < end; i++) {
        double sum = pass->b ? pass->b[i] : 0;
        double lost = 0;
        double terms = fabs(sum);
        for (int j = 0; j < system->n; j++) {
            const double entry = -equilibrated_entry(system->file, system->scaling, i, j);
            const double product = entry * pass->y[j];
            const double next = sum + product;
            const double added = next - sum;
            lost += (sum - (next - added)) + (product - added) + fma(entry, pass->y[j], -product);
            sum = next;
            terms += fabs(product);
        }
        pass->r[i] = sum + lost;
        pass->terms[i] = terms;
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the pass writes through both
bool residual_compute(const struct solve_attempt *attempt, const double *y, const double *b,
                      double *r, double *terms) {
    struct residual_pass pass = {&attempt->system, y, b, r, terms};
    return for_each_row(attempt->run, attempt->system.n, sum_residuals, &pass);
}

static void add_to(double *y, const double *correction, int n) {
    for (int i = 0; i < n; i++) {
        y[i] += correction[i];
    }
}

bool refinement_converges(const struct solve_attempt *attempt, bool *converges) {
    const int n = attempt->system.n;
    double *error = NULL;
    TRY(gpu_allocate_host(attempt->run->gpu, &error, n * sizeof(double[3])));
    double *r = error + n;
    fill_with_noise(error, n);
    double size = largest_magnitude(error, n);
    for (int slow_steps = 0; size > VANISHED_ERROR && slow_steps < SLOW_STEP_LIMIT;) {
        TRY(residual_compute(attempt, error, NULL, r, r + n) &&
            lu_solve_any_size(&attempt->solver, false, r));
        add_to(error, r, n);
        const double before = size;
        size = largest_magnitude(error, n);
        slow_steps += !(size <= SLOW_RATIO * before);
    }
    *converges = size <= VANISHED_ERROR;
    return true;
}

// One right-hand side of the equilibrated system.
struct rhs_column {
    const struct solve_attempt *attempt;
    double *y, *b, *r, *terms, *correction;
    double backward_error;
    double change; // that the correction would make, relative to y or to x, whichever is more
};

// The norm of C v: what v's is in the user's units, but for a factor.
static double unscaled_norm(const struct system *system, const double *v) {
    double norm = 0;
    for (int i = 0; i < system->n; i++) {
        norm = larger(norm, fabs(v[i]) * system->scaling->columns[i]);
    }
    return norm;
}

// In a sparse system all of an equation's terms can be zero but for rounding, and its residual is
// then as large as they are. So they count as no less than that rounding (after Arioli, Demmel
// and Duff).
static double componentwise_error(const struct rhs_column *column) {
    const struct system *system = &column->attempt->system;
    const double noise =
        system->n * roundoff(column->attempt) * largest_magnitude(column->y, system->n);
    double error = 0;
    for (int i = 0; i < system->n; i++) {
        const double terms = fmax(column->terms[i], noise * system->scaling->row_norms[i]);
        error = larger(error, relative(fabs(column->r[i]), terms));
    }
    return error;
}

static double normwise_error(const struct rhs_column *column) {
    const struct system *system = &column->attempt->system;
    const int n = system->n;
    return relative(largest_magnitude(column->r, n),
                    largest_magnitude(system->scaling->row_norms, n) *
                            largest_magnitude(column->y, n) +
                        largest_magnitude(column->b, n));
}

static bool find_correction(struct rhs_column *column) {
    const struct system *system = &column->attempt->system;
    const int n = system->n;
    TRY(residual_compute(column->attempt, column->y, column->b, column->r, column->terms));
    memcpy(column->correction, column->r, n * sizeof(double));
    TRY(lu_solve_any_size(&column->attempt->solver, false, column->correction));
    column->backward_error = componentwise_error(column);
    column->change = larger(
        relative(largest_magnitude(column->correction, n), largest_magnitude(column->y, n)),
        relative(unscaled_norm(system, column->correction), unscaled_norm(system, column->y)));
    return true;
}

// A first step is taken for the last bit alone, so that 0.5 is not written as 0.49999999999999989.
static bool is_worth_a_step(const struct rhs_column *column, bool converges, int steps) {
    const double unit = roundoff(column->attempt);
    return column->backward_error > unit || (converges && column->change > (steps == 0 ? 0 : unit));
}

// Where refinement does not converge it can still lower the backward error, and stops with that.
static bool refine_column(struct rhs_column *column, bool converges, struct refinement *outcome) {
    TRY(find_correction(column));
    outcome->first_residual = larger(outcome->first_residual, normwise_error(column));
    int steps = 0;
    for (int slow_steps = 0; steps < STEP_LIMIT && slow_steps < (converges ? SLOW_STEP_LIMIT : 1) &&
                             is_worth_a_step(column, converges, steps);
         steps++) {
        const struct rhs_column before = *column;
        add_to(column->y, column->correction, column->attempt->system.n);
        TRY(find_correction(column));
        slow_steps += !(column->backward_error <= SLOW_RATIO * before.backward_error ||
                        (converges && column->change <= SLOW_RATIO * before.change));
    }
    outcome->steps = steps > outcome->steps ? steps : outcome->steps;
    outcome->backward_error = larger(outcome->backward_error, column->backward_error);
    return true;
}

// The error is at most |C| |A^-1| times these weights. Beside the residual they allow for the
// rounding of the user's numbers to doubles. One set, the largest, serves all right-hand sides.
static void raise_weights(const struct rhs_column *column, double *weights, double *least_bound) {
    const struct system *system = &column->attempt->system;
    const double norm = unscaled_norm(system, column->y);
    for (int i = 0; i < system->n; i++) {
        const double slack = fabs(column->r[i]) + DBL_EPSILON / 2 * column->terms[i];
        weights[i] = larger(weights[i], relative(slack, norm));
    }
    *least_bound = larger(*least_bound, relative(unscaled_norm(system, column->correction), norm));
}

bool refine(const struct solve_attempt *attempt, bool converges, struct refinement *outcome) {
    const struct system *system = &attempt->system;
    const int64_t n = system->n;
    double *weights = NULL;
    TRY(gpu_allocate_host(attempt->run->gpu, &weights, n * sizeof(double[5])));
    struct rhs_column column = {.attempt = attempt,
                                .b = weights + n,
                                .r = weights + 2 * n,
                                .terms = weights + 3 * n,
                                .correction = weights + 4 * n};
    *outcome = (struct refinement){.error_bound = NAN};
    double least_bound = 0;
    for (uint64_t k = 0; k < system->file->rhs_count; k++) {
        const int exponent = equilibrate_rhs(system->file, system->scaling, k, column.b);
        column.y = attempt->x + k * n;
        if (k > 0) {
            memcpy(column.y, column.b, n * sizeof(double));
            TRY(lu_solve_any_size(&attempt->solver, false, column.y));
        }
        TRY(refine_column(&column, converges, outcome));
        raise_weights(&column, weights, &least_bound);
        equilibration_undo(system->scaling, n, exponent, column.y);
    }
    if (converges) {
        double estimate = 0;
        TRY(lu_estimate_inverse_norm(&attempt->solver, system->scaling->columns, weights,
                                     &estimate));
        outcome->error_bound = BOUND_MARGIN * larger(estimate, least_bound);
    }
    return true;
}
