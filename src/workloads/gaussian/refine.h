// Iterative refinement of a user's system and the bound on its error, after LAPACK's gerfs.
// Residuals are summed on the host in twice a double's precision; corrections are solved on the
// GPU.
#pragma once

#include "linalg/lu/condition.h"
#include "workloads/gaussian/gaussian.h"

// Sets r to b - A y for the equilibrated A, and `terms` to |A| |y| + |b|. `b` may be NULL for zero.
MUST_CHECK bool residual_compute(const struct solve_attempt *attempt, const double *y,
                                 const double *b, double *r, double *terms);

// Whether refinement with the attempt's factors shrinks a random error to nothing. It cannot if the
// matrix is singular, because no residual shows an error that lies along a null vector.
MUST_CHECK bool refinement_converges(const struct solve_attempt *attempt, bool *converges);

// Each figure is the worst among the right-hand sides.
struct refinement {
    double first_residual; // normwise, of the equilibrated system, before any refinement
    double backward_error; // componentwise, max |A x - b| / (|A| |x| + |b|)
    double error_bound;    // on |x - x*| / |x|; NaN unless refinement converges
    int steps;
};

// The attempt's x starts as the GPU's y for the first right-hand side, and ends as x for all.
MUST_CHECK bool refine(const struct solve_attempt *attempt, bool converges,
                       struct refinement *outcome);
