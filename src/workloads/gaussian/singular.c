// A singular matrix rarely leaves a pivot of exactly zero, and rounding may make its factors look
// sound. So a matrix must show that it is regular, by refinement that converges. One that cannot is
// singular if it is so exactly, or if rounding its entries could make it so and its pivots lose
// their digits all at once. Hilbert's matrix is as near to a singular one, but its pivots lose
// their digits little by little, and it earns only a warning.
#include "workloads/gaussian/singular.h"

#include "workloads/gaussian/refine.h"

#include <float.h>
#include <string.h>

// Shares of the terms that made a pivot: below the first it is rounding noise, and up to the second
// it has lost many of its digits but not all.
static const double NOISE_SHARE = 1e-12;
static const double WEAKENED_SHARE = 1e-7;

bool factors_are_usable(const struct factors *factors) {
    return factors->zero_pivot == NO_COLUMN && !factors->overflowed;
}

bool factors_examine(const struct solve_attempt *attempt, struct factors *factors) {
    const struct system *system = &attempt->system;
    *factors = (struct factors){.zero_pivot = NO_COLUMN};
    TRY(gpu_allocate_host(attempt->run->gpu, &factors->pivots,
                          system->n * sizeof(struct lu_pivot)) &&
        lu_read_pivots(&attempt->solver, factors->pivots));
    for (int j = 0; j < system->n && factors_are_usable(factors); j++) {
        factors->overflowed = !isfinite(factors->pivots[j].value);
        factors->zero_pivot = factors->pivots[j].value == 0 ? j : NO_COLUMN;
    }
    if (!factors_are_usable(factors) || !system->file) {
        return true;
    }
    const double norm = largest_magnitude(system->scaling->row_norms, system->n);
    return lu_estimate_rcond(&attempt->solver, norm, &factors->rcond) &&
           refinement_converges(attempt, &factors->converges);
}

int smallest_pivot(const struct factors *factors, int n) {
    int smallest = 0;
    for (int j = 0; j < n; j++) {
        smallest =
            fabs(factors->pivots[j].value) < fabs(factors->pivots[smallest].value) ? j : smallest;
    }
    return smallest;
}

static double share_left(const struct lu_pivot *pivot) {
    return relative(fabs(pivot->value), pivot->subtracted);
}

// The first column whose pivot is noise, or else the one that is most like it.
static int weakest_column(const struct factors *factors, int n) {
    int weakest = 0;
    for (int j = 0; j < n && share_left(&factors->pivots[weakest]) > NOISE_SHARE; j++) {
        weakest =
            share_left(&factors->pivots[j]) < share_left(&factors->pivots[weakest]) ? j : weakest;
    }
    return weakest;
}

static bool loses_digits_gradually(const struct factors *factors, int n) {
    const int weakest = weakest_column(factors, n);
    for (int j = 0; j < weakest; j++) {
        if (share_left(&factors->pivots[j]) < WEAKENED_SHARE) {
            return true;
        }
    }
    return false;
}

static bool solve_and_normalise(const struct solve_attempt *attempt, bool transposed, double *v) {
    TRY(lu_solve_any_size(&attempt->solver, transposed, v));
    const double norm = largest_magnitude(v, attempt->system.n);
    for (int i = 0; i < attempt->system.n; i++) {
        v[i] /= norm;
    }
    return true;
}

// With y and x the nearest that A has to null vectors on the left and the right, changing each
// entry by a share of |y' A x| / (|y|' |A| |x|) makes it singular, to first order.
static bool measure_distance_to_singular(const struct solve_attempt *attempt, double *distance) {
    const int64_t n = attempt->system.n;
    double *y = NULL;
    TRY(gpu_allocate_host(attempt->run->gpu, &y, n * sizeof(double[4])));
    double *x = y + n;
    double *product = y + 2 * n;
    double *terms = y + 3 * n;
    fill_with_noise(y, (int)n);
    TRY(solve_and_normalise(attempt, true, y));
    memcpy(x, y, n * sizeof(double));
    TRY(solve_and_normalise(attempt, false, x) &&
        residual_compute(attempt, x, NULL, product, terms));
    double sum = 0;
    double magnitude = 0;
    for (int i = 0; i < n; i++) {
        sum += y[i] * product[i];
        magnitude += fabs(y[i]) * terms[i];
    }
    *distance = relative(fabs(sum), magnitude);
    return true;
}

// Refinement in fp64 can converge on a matrix that only the rounding of its entries made regular.
static bool shown_regular(const struct solve_attempt *attempt, const struct factors *factors) {
    return factors->converges &&
           (precision_of(attempt) == PRECISION_FP32 || factors->rcond >= 2 * DBL_EPSILON);
}

static bool judge_by_fp64_factors(const struct solve_attempt *attempt,
                                  const struct factors *factors, int *column) {
    const int n = attempt->system.n;
    if (shown_regular(attempt, factors)) {
        return true;
    }
    bool singular = factors->zero_pivot != NO_COLUMN;
    if (factors_are_usable(factors) && !loses_digits_gradually(factors, n)) {
        double distance = 0;
        TRY(measure_distance_to_singular(attempt, &distance));
        singular = distance <= DBL_EPSILON;
    }
    if (!singular && !factors->converges && n <= EXACT_ORDER_LIMIT) {
        return find_exactly_dependent_column(attempt->run, attempt->system.file, column);
    }
    // Too large for the exact test, and not shown to be regular.
    singular |= !factors->converges && !factors->overflowed &&
                share_left(&factors->pivots[weakest_column(factors, n)]) < WEAKENED_SHARE;
    *column = singular ? weakest_column(factors, n) : NO_COLUMN;
    return true;
}

bool find_dependent_column(const struct solve_attempt *attempt, const struct factors *factors,
                           int *column) {
    struct gpu *gpu = attempt->run->gpu;
    struct lu_plan plan = attempt->solver.plan;
    *column = NO_COLUMN;
    if (shown_regular(attempt, factors) ||
        (plan.precision == PRECISION_FP64 && plan.method != LU_FAN)) {
        return judge_by_fp64_factors(attempt, factors, column);
    }
    plan.precision = PRECISION_FP64;
    plan.method = lu_best_method(&gpu->device);
    const size_t mark = gpu_mark(gpu);
    struct solve_attempt second = *attempt;
    struct factors second_factors;
    return lu_make(gpu, &plan, &second.solver) &&
           system_load(gpu, &second.system, &second.solver.matrix) && lu_solve(&second.solver) &&
           factors_examine(&second, &second_factors) &&
           judge_by_fp64_factors(&second, &second_factors, column) && gpu_release_to(gpu, mark);
}
