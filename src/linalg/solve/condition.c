// The norm of a matrix's inverse, by Hager's and Higham's estimator as in LAPACK's lacn2.
#include "linalg/solve/condition.h"

#include <math.h>

enum { MAX_CLIMBS = 4 };

// Of the matrix M = diag(left) A^-1 diag(right).
struct estimator {
    const struct lu_solver *solver;
    const double *left, *right;
    double *vector;
    int n;
};

static void weigh(const struct estimator *estimator, const double *weights) {
    for (int i = 0; weights && i < estimator->n; i++) {
        estimator->vector[i] *= weights[i];
    }
}

static bool multiply(const struct estimator *estimator, bool transposed) {
    weigh(estimator, transposed ? estimator->left : estimator->right);
    TRY(lu_getrs_host(estimator->solver, transposed, estimator->vector));
    weigh(estimator, transposed ? estimator->right : estimator->left);
    return true;
}

// The vector has a 1-norm of 1, so the 1-norm of M' times it is a lower bound on |M|.
static bool raise_bound(const struct estimator *estimator, double *bound) {
    TRY(multiply(estimator, true));
    double sum = 0;
    for (int i = 0; i < estimator->n; i++) {
        sum += fabs(estimator->vector[i]);
    }
    *bound = isnan(sum) ? INFINITY : fmax(*bound, sum);
    return true;
}

// Replaces the last product by the unit vector along which the bound rises fastest.
static bool turn_uphill(const struct estimator *estimator) {
    double *vector = estimator->vector;
    for (int i = 0; i < estimator->n; i++) {
        vector[i] = copysign(1, vector[i]);
    }
    TRY(multiply(estimator, false));
    int steepest = 0;
    for (int i = 0; i < estimator->n; i++) {
        steepest = fabs(vector[i]) > fabs(vector[steepest]) ? i : steepest;
    }
    for (int i = 0; i < estimator->n; i++) {
        vector[i] = i == steepest;
    }
    return true;
}

bool estimate_inverse_norm(const struct lu_solver *solver, const double *left, const double *right,
                           double *norm) {
    const int n = solver->matrix.n;
    struct estimator estimator = {.solver = solver, .left = left, .right = right, .n = n};
    TRY(gpu_allocate_host(solver->gpu, &estimator.vector, n * sizeof(double)));
    *norm = 0;
    for (int i = 0; i < n; i++) {
        estimator.vector[i] = 1.0 / n;
    }
    TRY(raise_bound(&estimator, norm));
    double before = -1;
    for (int climb = 0; climb < MAX_CLIMBS && *norm > before; climb++) {
        before = *norm;
        TRY(turn_uphill(&estimator) && raise_bound(&estimator, norm));
    }
    // An alternating ramp catches the matrices that mislead the climb.
    for (int i = 0; i < n; i++) {
        estimator.vector[i] = (i % 2 ? -1 : 1) * (1 + i / (double)n) / (1.5 * n - 0.5);
    }
    return raise_bound(&estimator, norm);
}

bool estimate_rcond(const struct lu_solver *solver, double norm, double *rcond) {
    double inverse_norm = 0;
    TRY(estimate_inverse_norm(solver, NULL, NULL, &inverse_norm));
    const double condition = norm * inverse_norm;
    *rcond = isfinite(condition) ? 1 / fmax(condition, 1) : 0;
    return true;
}
