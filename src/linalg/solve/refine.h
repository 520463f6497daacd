// Iterative refinement of an equilibrated system and the bound on its error, after LAPACK's gerfs.
// It runs on the GPU, on many right-hand sides at once, with residuals summed in twice a double's
// precision.
#pragma once

#include "linalg/solve/kernels.h"
#include "linalg/solve/solver.h"

// The host's side of the system, whose unknowns are x = C y.
struct refine_source {
    const double *row_norms;     // the 1-norm of each row
    const double *column_scales; // the diagonal of C
    // Puts so many rows of the padded matrix, from `first_row` on, at the start of `band`.
    bool (*load_rows)(const void *context, const struct lu_matrix *band, int first_row, int rows);
    const void *context;
};

struct refiner {
    const struct linear_solver *solver;
    struct refine_source source;
    struct lu_matrix band; // in fp64: all the rows, or where memory is short some at a time
    int band_rows;
    struct refine_batch batch;
    double *staged; // on the host, a batch of vectors
    bool converges;
};

// Each figure is the worst among the right-hand sides.
struct refinement {
    double first_residual; // normwise, before the first step
    double backward_error; // componentwise, max |A y - b| / (|A| |y| + |b|)
    double error_bound;    // on |x - x*| / |x|
    int steps;
    bool confirmed; // the leading digit of each x survives the rounding of A and b to fp64
};

// How many of `count` right-hand sides to refine at once, for lu_plan's `vectors`.
int refine_batch_size(const struct lu_plan *plan, uint64_t count);

// It needs the solver's factors, after lu_prepare_getrs. It finds whether refinement `converges`:
// whether it shrinks a random error to nothing. It cannot if the matrix is singular, because no
// residual shows an error that lies along a null vector.
MUST_CHECK bool refiner_make(const struct linear_solver *solver, const struct refine_source *source,
                             struct refiner *refiner);

// Only where it converges. `b` and `y` are `count` vectors of n on the host. The first y starts as
// an answer.
MUST_CHECK bool refine(struct refiner *refiner, uint64_t count, const double *b, double *y,
                       struct refinement *outcome);

// Whether the x of a random b is confirmed. A user's b may hide that the matrix is singular to
// within the rounding of its entries, as b = 0 does.
MUST_CHECK bool refine_random_rhs(struct refiner *refiner, bool *confirmed);
