// Flexible GMRES in fp64 on the GPU, with approximate factors as its preconditioner.
#pragma once

#include "linalg/lu/lu.h"

// Vectors are as in kernels.h.
struct gmres {
    double *b, *row_norms; // the caller fills these
    double *unrefined, *x; // the answer of the factors alone, and the refined one
    int steps;
    bool converged;

    double *basis, *directions, *h;
    struct gmres_norms *norms;
};

MUST_CHECK bool gmres_make(struct gpu *gpu, int side, struct gmres *gmres);

// Solves A x = b to a backward error near the roundoff of A's precision, or soon gives up. It waits
// for the GPU after each step.
MUST_CHECK bool gmres_solve(const struct lu_matrix *a, const struct lu_solver *factors,
                            struct gmres *gmres);
