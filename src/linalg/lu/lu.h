// Solves a dense system A x = b on the GPU by LU factorisation, in place.
#pragma once

#include "linalg/lu/solver.h"

C_API_BEGIN

// Fails with ERROR_UNSUPPORTED, and the reason, where this card or machine cannot run the method.
MUST_CHECK bool lu_method_available(const struct device *device, enum lu_method method,
                                    struct error *error);

// The fastest of our own methods that is available.
enum lu_method lu_best_method(const struct device *device);

// Takes all that the method needs from `gpu`, which owns it. Where the GPU turns out to have no
// room for a cluster, as a small share of one may not, solver->plan.method changes from LU_CLUSTER
// to LU_BLOCKED.
MUST_CHECK bool lu_make(struct gpu *gpu, const struct lu_plan *plan, struct lu_solver *solver);

// What lu_make takes for our own methods, but for about 2 KiB an equation.
uint64_t lu_bytes(const struct device *device, const struct lu_plan *plan);
uint64_t lu_matrix_bytes(const struct lu_matrix *matrix);

// Queues the factorisation and both triangular solves on gpu->stream. A zero pivot stays on U's
// diagonal and eliminates nothing; x is then not finite.
MUST_CHECK bool lu_solve(struct lu_solver *solver);

// The factorisation alone, by one of our own methods.
MUST_CHECK bool lu_factor(struct lu_solver *solver);

// The rest need finished factors.

// Fills n entries on the host: the row of A that became each row of U. Only a singular or
// non-finite matrix can name a row of the padding.
MUST_CHECK bool lu_read_row_order(const struct lu_solver *solver, int *rows);

// Fills n entries on the host with U's diagonal.
MUST_CHECK bool lu_read_pivots(const struct lu_solver *solver, double *pivots);

// Checks the pivots, and turns them into the order of rows that the next two use.
MUST_CHECK bool lu_prepare_getrs(const struct lu_solver *solver);

// Queues the solution of A x = b, or of the transposed system, in the matrix's precision. `b` and
// `x`, which may be the same, are `count` vectors of `side` doubles on the device. They need not be
// within that precision's range.
MUST_CHECK bool lu_getrs(const struct lu_solver *solver, bool transposed, int count,
                         const double *b, double *x);

// The same, in place on n values on the host.
MUST_CHECK bool lu_getrs_host(const struct lu_solver *solver, bool transposed, double *vector);

C_API_END
