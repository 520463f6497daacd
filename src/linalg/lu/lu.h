// Solves a dense system A x = b on the GPU by LU factorisation, in place.
#pragma once

#include "linalg/lu/solver.h"

C_API_BEGIN

// Fails with ERROR_UNSUPPORTED, and the reason, where this card or machine cannot run the method.
MUST_CHECK bool lu_method_available(const struct device *device, enum lu_method method,
                                    enum precision precision, struct error *error);

// The fastest of our own methods that is available.
enum lu_method lu_best_method(const struct device *device);

// Takes all that the method needs from `gpu`, which owns it: lu_matrix_bytes, and for our own
// methods under 2 KiB an equation more. Where the GPU turns out to have no room for a cluster, as
// a small share of one may not, solver->plan.method changes from LU_CLUSTER to LU_BLOCKED.
MUST_CHECK bool lu_make(struct gpu *gpu, const struct lu_plan *plan, struct lu_solver *solver);

uint64_t lu_matrix_bytes(const struct lu_matrix *matrix);

// Queues the factorisation and both triangular solves on gpu->stream. A zero pivot stays on U's
// diagonal and eliminates nothing; x is then not finite.
MUST_CHECK bool lu_solve(struct lu_solver *solver);

// The rest need the factors of a finished lu_solve.

// Fills n entries on the host: the row of A that became each row of U. Only a singular or
// non-finite matrix can name a row of the padding.
MUST_CHECK bool lu_read_row_order(const struct lu_solver *solver, int *rows);

// Solves A x = v, or the transposed system, in place on n values on the host. They are rounded to
// the matrix's precision on the way.
MUST_CHECK bool lu_getrs(const struct lu_solver *solver, bool transposed, double *vector);

// Estimates 1 / (|A| |A^-1|) in the infinity norm, given |A|. It is 0 if A^-1 overflows.
MUST_CHECK bool lu_estimate_rcond(const struct lu_solver *solver, double norm, double *rcond);

// A pivot, and the summed magnitude of the terms that were subtracted to make it.
struct lu_pivot {
    double value;
    double subtracted;
};

// Fills n entries on the host.
MUST_CHECK bool lu_read_pivots(const struct lu_solver *solver, struct lu_pivot *pivots);

// Fails with ERROR_UNSUPPORTED where the library is missing.
MUST_CHECK bool lu_cusolver_load(struct error *error);

C_API_END
