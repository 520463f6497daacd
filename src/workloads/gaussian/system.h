// A system as the host knows it, in double precision, whether generated or read from a file.
#pragma once

#include "core/parallel.h"
#include "gpubench/workload.h"
#include "workloads/gaussian/equilibrate.h"
#include "workloads/gaussian/generate.h"

struct system {
    enum system_kind kind;
    int n;
    uint64_t seed;
    const double *solution; // NULL where it is not known
    double *diagonals;      // of Rodinia's matrix

    const struct linear_system *file;
    const struct equilibration *scaling;
    double *scaled_b; // the first right-hand side, which the timed solves take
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
MUST_CHECK bool system_generate(struct gpu *gpu, enum system_kind kind, int n, uint64_t seed,
                                struct system *system);
MUST_CHECK bool system_from_file(struct gpu *gpu, const struct linear_system *file,
                                 const struct equilibration *scaling, struct system *system);

// A file's system is loaded in its equilibrated form.
MUST_CHECK bool system_load(struct gpu *gpu, const struct system *system,
                            const struct lu_matrix *matrix);

// Works on the host alone, so a faulty GPU has no say in it. `run` may be NULL; with one, a stop
// request makes it fail.
MUST_CHECK bool system_measure(struct run *run, const struct system *system, uint64_t rhs_index,
                               const double *x, struct solve_errors *errors);

// A pass over the n rows of a matrix on all the host's cores. `run` is as for system_measure.
MUST_CHECK bool for_each_row(struct run *run, int n, parallel_body *body, void *context);

// Unlike fmax, it keeps NaN.
static inline double larger(double so_far, double value) {
    return value > so_far || isnan(value) ? value : so_far;
}

// No difference is small even beside a size of zero.
static inline double relative(double difference, double size) {
    return difference == 0 ? 0 : difference / size;
}

// Always the same numbers from -1 to 1, with all of a double's bits.
void fill_with_noise(double *values, int count);

// NaN if any is.
double largest_magnitude(const double *values, uint64_t count);
