// What the files of the gaussian workload share.
#pragma once

#include "workloads/gaussian/system.h"

#include <float.h>

enum gaussian_variant {
    GAUSSIAN_AUTO,
    GAUSSIAN_CLUSTER,
    GAUSSIAN_BLOCKED,
    GAUSSIAN_FAN,
    GAUSSIAN_CUSOLVER,
};

// What is known of a file before it is solved.
struct file_facts {
    const char *name;
    double read_seconds; // equilibration included
    struct equilibration scaling;
    double stored_residual; // 0 without a stored solution
    double stored_rounding; // the forward error that its few digits account for
};

struct gaussian_settings {
    const char *path, *rhs_path, *solution_path;
    int matrix; // enum system_kind
    int labels; // enum labels
    double fit_seconds;
    uint64_t fan1_block;
    bool verbose;
    struct linear_system file;
    struct file_facts facts;
};

// One trial's solver, system and answer.
struct solve_attempt {
    struct run *run;
    const struct gaussian_settings *settings;
    struct trial *trial;
    struct result *result; // the trial's
    struct lu_solver solver;
    struct system system;
    double *x;           // for each right-hand side in turn
    uint64_t mismatches; // unknowns whose bits differed from one solve to another
    struct solve_errors errors;
    double refine_seconds;
};

static inline enum precision precision_of(const struct solve_attempt *attempt) {
    return attempt->solver.matrix.precision;
}

static inline double roundoff(const struct solve_attempt *attempt) {
    return (precision_of(attempt) == PRECISION_FP64 ? DBL_EPSILON : FLT_EPSILON) / 2;
}

static inline uint64_t rhs_count(const struct solve_attempt *attempt) {
    return attempt->system.file ? attempt->system.file->rhs_count : 1;
}

// input.c: judges a file before a GPU is touched. Both fail with ERROR_INPUT.
MUST_CHECK bool input_read(struct gaussian_settings *settings, struct error *error);
MUST_CHECK bool input_fits_fp32(const struct gaussian_settings *settings, struct error *error);

// A stored solution with a residual up to this solves its system, to the six digits of "%g".
#define STORED_RESIDUAL_LIMIT 1e-5

// solve.c
MUST_CHECK bool gaussian_run(struct run *run, struct trial *const *trials, size_t count);

enum lu_method gaussian_method(const struct device *device, enum gaussian_variant variant);

// fit.c: lowers the plan's n until the system fits in free memory and in about so many seconds.
MUST_CHECK bool fit_plan(struct run *run, double seconds, struct lu_plan *plan);

// show.c: notes for the reader of a small system.
MUST_CHECK bool show_factors(const struct solve_attempt *attempt);
void show_solution(const struct solve_attempt *attempt);
