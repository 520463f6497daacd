// Whether an answer is right and, if it is not, who is to blame.
#pragma once

#include "workloads/gaussian/gaussian.h"

// Passes or fails the result, blames the input with an error, or sets the attempt's `falls_back`.
// After a pass the attempt's x is the answer to every right-hand side, but its factors may be gone.
MUST_CHECK bool accuracy_judge(struct solve_attempt *attempt);

// What accuracy.c, for generated systems, shares with file_accuracy.c.

MUST_CHECK bool file_accuracy_judge(struct solve_attempt *attempt);

double residual_limit(const struct solve_attempt *attempt);

// What the factors alone must reach, which for mixed is the limit of fp32.
double unrefined_limit(const struct solve_attempt *attempt);
void report_unrefined(const struct solve_attempt *attempt, double residual);

// What a sound GPU may leave on a system that is hard on the method: half of the digits.
double lenient_residual_limit(const struct solve_attempt *attempt);

const char *wider_precision_advice(const struct solve_attempt *attempt);

// The magnitudes on U's diagonal.
struct pivot_summary {
    double smallest, largest;
    int smallest_column; // the first
    bool overflowed;
};

MUST_CHECK bool summarise_pivots(const struct solve_attempt *attempt,
                                 struct pivot_summary *summary);

// Loads and solves the attempt's system, untimed.
MUST_CHECK bool solve_once(struct solve_attempt *attempt);

// Fails the result unless the attempt's solver gets a system right that is known to suit it.
// `residual` is that of the answer which raised the doubt.
MUST_CHECK bool solve_control_system(const struct solve_attempt *attempt, double residual);

// For fan's answer with a residual above the limit: warns, or fails with an error.
MUST_CHECK bool judge_lack_of_pivoting(const struct solve_attempt *attempt, double residual,
                                       int column);
