// Tells a singular matrix from one that is only ill-conditioned.
#pragma once

#include "workloads/gaussian/gaussian.h"

enum { NO_COLUMN = -1 };

// What an attempt's factors show of its matrix.
struct factors {
    struct lu_pivot *pivots;
    int zero_pivot; // the first column that has one
    bool overflowed;
    double rcond;   // of the equilibrated matrix; 0 unless the factors can be solved with
    bool converges; // refinement does
};

MUST_CHECK bool factors_examine(const struct solve_attempt *attempt, struct factors *factors);
bool factors_are_usable(const struct factors *factors);

// The column whose pivot is zero, or else the smallest.
int smallest_pivot(const struct factors *factors, int n);

// Gives a column that depends on those before it, or NO_COLUMN. Where the attempt's own factors
// cannot settle that, it factors the matrix again, in fp64 and with pivoting.
MUST_CHECK bool find_dependent_column(const struct solve_attempt *attempt,
                                      const struct factors *factors, int *column);

// exact_rank.c: the same, by elimination on the host with no rounding. It takes n^3 / 3 steps.
enum { EXACT_ORDER_LIMIT = 2048 };
MUST_CHECK bool find_exactly_dependent_column(struct run *run, const struct linear_system *file,
                                              int *column);
