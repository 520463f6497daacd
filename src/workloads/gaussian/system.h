// A system as the host knows it, in double precision, whether generated or read from a file.
#pragma once

#include "gpubench/workload.h"
#include "matrixio/matrixio.h"
#include "workloads/gaussian/generate.h"

struct system {
    enum system_kind kind;
    int n;
    uint64_t seed;
    const struct linear_system *file;
    const double *solution; // NULL where it is not known
    double *entries;        // Rodinia's diagonals, or room for a random row
    void *image;            // a file's system as the device holds it, once it is staged
};

// In the infinity norm. NaN where x is not finite.
struct errors {
    double residual; // |A x - b| / (|A| |x| + |b|)
    double forward;  // |x - solution| / |solution|; NaN without a solution
    double norm;     // |A|
};

// `gpu` owns what these take.
MUST_CHECK bool system_generate(struct gpu *gpu, enum system_kind kind, int n, uint64_t seed,
                                struct system *system);
MUST_CHECK bool system_from_file(struct gpu *gpu, const struct linear_system *file,
                                 struct system *system);

// Lays a file's system out on the host as `matrix` holds it, so that loading it is one copy.
MUST_CHECK bool system_stage(struct gpu *gpu, struct system *system,
                             const struct lu_matrix *matrix);

// All the matrices that one system is loaded into have one layout.
MUST_CHECK bool system_load(struct gpu *gpu, const struct system *system,
                            const struct lu_matrix *matrix);

// Works on the host alone, so a faulty GPU has no say in it. `run` may be NULL; with one, a stop
// request makes it fail.
MUST_CHECK bool system_measure(struct run *run, const struct system *system, const double *x,
                               struct errors *errors);

// NaN if any is.
double largest_magnitude(const double *values, uint64_t count);
