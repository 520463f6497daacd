// Scales a user's rows and columns by powers of two, as LAPACK's geequb and laqge do, so that
// pivoting compares like with like. The GPU solves (R A C) y = s R b, and then x = C y / s.
#pragma once

#include "matrixio/matrixio.h"

struct equilibration {
    double *rows, *columns; // the diagonals of R and C; ones where no scaling is called for
    bool rows_scaled, columns_scaled;
    double *row_norms; // the 1-norm of each row of R A C
    long double norm;  // A's, in the infinity norm
    double largest;    // the magnitude of A's largest entry
};

MUST_CHECK bool equilibrate(const struct linear_system *file, struct equilibration *scaling,
                            struct error *error);
void equilibration_free(struct equilibration *scaling);

static inline double equilibrated_entry(const struct linear_system *file,
                                        const struct equilibration *scaling, uint64_t i,
                                        uint64_t j) {
    return file->a[i * file->n + j] * scaling->rows[i] * scaling->columns[j];
}

// Fills `scaled` with s R b for one right-hand side, and returns the exponent of s.
int equilibrate_rhs(const struct linear_system *file, const struct equilibration *scaling,
                    uint64_t index, double *scaled);

// Turns y into x, in place.
void equilibration_undo(const struct equilibration *scaling, uint64_t n, int rhs_exponent,
                        double *y);
