// Estimates from finished factors, after lu_prepare_getrs.
#pragma once

#include "linalg/lu/lu.h"

// Estimates the infinity norm of diag(left) A^-1 diag(right), from below. NULL stands for ones.
// It is infinite if A^-1 overflows.
MUST_CHECK bool estimate_inverse_norm(const struct lu_solver *solver, const double *left,
                                      const double *right, double *norm);

// Estimates 1 / (|A| |A^-1|) in the infinity norm, given |A|. It is 0 if A^-1 overflows.
MUST_CHECK bool estimate_rcond(const struct lu_solver *solver, double norm, double *rcond);
