// What the files of the gaussian workload share.
#pragma once

#include "linalg/solve/solver.h"
#include "workloads/gaussian/system.h"

enum gaussian_variant {
    GAUSSIAN_AUTO,
    GAUSSIAN_MIXED,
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

// For --solution, in memory that the first GPU's worker shares with the parent.
struct shared_answer {
    uint64_t n; // 0 until x is there
    double x[];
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
    struct shared_answer *answer;
};

// One trial's solver, system and answer.
struct solve_attempt {
    struct run *run;
    const struct gaussian_settings *settings;
    struct trial *trial;
    struct result *result; // the trial's
    struct linear_solver solver;
    struct system system;
    double *x;           // for each right-hand side in turn
    double *unrefined;   // the first, as the factors alone gave it
    bool falls_back;     // a sound GPU could not refine the mixed solver's answer
    uint64_t mismatches; // unknowns whose bits differed from one solve to another
    struct solve_errors errors;
    double refine_seconds;
};

static inline enum precision precision_of(const struct solve_attempt *attempt) {
    return attempt->system.precision;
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

// plan.c
enum lu_method gaussian_method(const struct device *device, enum gaussian_variant variant);

// Chooses the size under --fit, and what `auto` stands for.
MUST_CHECK bool gaussian_plan(struct run *run, const struct trial *trial, struct lu_plan *plan,
                              bool *mixed);

// show.c: notes for the reader of a small system.
MUST_CHECK bool show_factors(const struct solve_attempt *attempt);
void show_solution(const struct solve_attempt *attempt);
