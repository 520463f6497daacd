// A system as the host knows it, in double precision, whether generated or read from a file.
#pragma once

#include "core/parallel.h"
#include "gpubench/workload.h"
#include "linalg/solve/norms.h"
#include "workloads/gaussian/equilibrate.h"
#include "workloads/gaussian/generate.h"

struct system {
    enum system_kind kind;
    enum precision precision;
    int n;
    uint64_t seed;
    const double *solution; // NULL where it is not known
    double *diagonals;      // of Rodinia's matrix

    const struct linear_system *file;
    const struct equilibration *scaling;
    double *scaled_b; // each right-hand side in turn; the timed solves take the first
    int *b_exponents; // as equilibrate_rhs gives them
    void *band;       // pinned, for loading
    uint64_t band_bytes;
};

// In the infinity norm. NaN where x is not finite.
struct solve_errors {
    double residual; // |A x - b| / (|A| |x| + |b|)
    double forward;  // |x - solution| / |solution|; NaN without a solution
    double norm;     // |A|
};

// `gpu` owns what these take.
MUST_CHECK bool system_generate(struct gpu *gpu, enum system_kind kind, enum precision precision,
                                int n, uint64_t seed, struct system *system);
MUST_CHECK bool system_from_file(struct gpu *gpu, const struct linear_system *file,
                                 const struct equilibration *scaling, enum precision precision,
                                 struct system *system);

// A file's system is loaded in its equilibrated form.
MUST_CHECK bool system_load(struct gpu *gpu, const struct system *system,
                            const struct lu_matrix *matrix);

// Puts only some lines of a file's padded matrix at the start of `matrix`. A line is a row of a
// row-major matrix, or a column of a column-major one.
MUST_CHECK bool system_load_lines(struct gpu *gpu, const struct system *system,
                                  const struct lu_matrix *matrix, uint64_t first, uint64_t count);

// NaN without a known solution.
double system_forward_error(const struct system *system, const double *x);

// Works on the host alone, so a faulty GPU has no say in it. `run` may be NULL; with one, a stop
// request makes it fail.
MUST_CHECK bool system_measure(struct run *run, const struct system *system, const double *x,
                               struct solve_errors *errors);

// A pass over the n rows of a matrix on all the host's cores. `run` is as for system_measure.
MUST_CHECK bool for_each_row(struct run *run, int n, parallel_body *body, void *context);
