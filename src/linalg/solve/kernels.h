// The launchers of refinement. A vector is `side` doubles on the device, of which those from n on
// are zero, and several lie one after another. Every sum has a fixed order.
#pragma once

#include "linalg/lu/solver.h"

C_API_BEGIN

// r = b - A x, in `rows` rows from `first_row`, which are all that `a` need hold. It is row-major.
struct residual_job {
    struct lu_matrix a;
    int first_row, rows; // multiples of LU_SIDE_STEP
    int count;
    const double *x;
    const double *b; // NULL for zero
    double *r;
    // If not NULL it gets |A| |x| + |b|, and r is summed in twice a double's precision. A is fp64.
    double *terms;
};

cudaError_t solve_launch_residual(const struct residual_job *job, cudaStream_t stream);

// Rounds A to fp32, and gives b and the 1-norm of each row.
cudaError_t solve_launch_demote(const struct lu_matrix *system, const struct lu_matrix *copy,
                                double *b, double *row_norms, cudaStream_t stream);

enum { GMRES_RESTART = 12 };

struct gmres_norms {
    double a, x, r; // in the infinity norm
    double r_length;
};

// Measures a solution and its residual, which it scales to a length of 1.
cudaError_t gmres_launch_start(int side, const double *row_norms, const double *x, double *r,
                               struct gmres_norms *norms, cudaStream_t stream);

// Makes vector `count` of the basis orthonormal to those before it. `h` gets count + 1 values.
cudaError_t gmres_launch_arnoldi(int side, double *basis, int count, double *h,
                                 cudaStream_t stream);

struct gmres_weights {
    int count;
    double at[GMRES_RESTART];
};

// Subtracts the weighted `directions` from x.
cudaError_t gmres_launch_update(int side, const double *directions,
                                const struct gmres_weights *weights, double *x,
                                cudaStream_t stream);

enum { REFINE_MAX_VECTORS = 256 };

struct refine_norms {
    double normwise_error, backward_error;
    double y, x;
    double y_change, x_change; // that the correction would make, relative to each
};

// Some right-hand sides of an equilibrated system, whose unknowns are x = C y.
struct refine_batch {
    int n, side, count;
    double roundoff;
    double *row_norms, *column_scales, *weights; // one vector each
    double *b, *y, *r, *terms, *correction;
    struct refine_norms *norms;
};

struct refine_choice {
    bool corrects[REFINE_MAX_VECTORS];
};

cudaError_t refine_launch_measure(const struct refine_batch *batch, cudaStream_t stream);
cudaError_t refine_launch_correct(const struct refine_batch *batch,
                                  const struct refine_choice *choice, cudaStream_t stream);

// The relative error of each x is at most the norm of |C| |A^-1| times the weights that this
// leaves. Beside the residual they allow for the rounding of the user's numbers to doubles.
cudaError_t refine_launch_raise_weights(const struct refine_batch *batch, cudaStream_t stream);

C_API_END
