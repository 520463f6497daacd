// A generated system is known to be solvable, so a poor answer is the GPU's fault. The exception is
// a random system under fan, which does not pivot.
#include "workloads/gaussian/accuracy.h"

#include "check/findings.h"
#include "workloads/gaussian/singular.h"

// Rounding errors add up like a random walk. The worst-case bound, with its factor n, would pass
// an unrelated x at n = 16384 in fp32. On a sound GPU cuSOLVER leaves up to nine times the
// residual of the built-in methods.
double residual_limit(const struct solve_attempt *attempt) {
    const double step = attempt->solver.plan.method == LU_CUSOLVER ? 12 : 4;
    return (16 + step * sqrt(attempt->system.n)) * roundoff(attempt);
}

double lenient_residual_limit(const struct solve_attempt *attempt) {
    return sqrt(roundoff(attempt));
}

const char *wider_precision_advice(const struct solve_attempt *attempt) {
    return precision_of(attempt) == PRECISION_FP32 ? ": use --precision fp64" : "";
}

bool solve_control_system(const struct solve_attempt *attempt, double residual) {
    struct gpu *gpu = attempt->run->gpu;
    const int n = attempt->system.n;
    struct solve_attempt control = *attempt;
    const enum system_kind kind =
        attempt->solver.plan.method == LU_FAN ? SYSTEM_RODINIA : SYSTEM_RANDOM;
    void *answer = NULL;
    TRY(system_generate(gpu, kind, n, attempt->run->job->seed, &control.system) &&
        gpu_allocate_host(gpu, &answer, n * sizeof(double)) &&
        gpu_allocate_host(gpu, &control.x, n * sizeof(double)) &&
        system_load(gpu, &control.system, &control.solver.matrix) && lu_solve(&control.solver) &&
        gpu_copy(gpu, answer, control.solver.x, n * precision_bytes(precision_of(attempt))));
    for (int i = 0; i < n; i++) {
        control.x[i] = lu_get(precision_of(attempt), answer, i);
    }
    TRY(system_measure(attempt->run, &control.system, 0, control.x, &control.errors));
    if (!(control.errors.residual <= residual_limit(attempt))) {
        result_metric(attempt->result, "residual", residual);
        result_judge(attempt->result, STATUS_FAIL,
                     "the residual is %.2g, and %.2g on a generated system too; the limit is %.2g",
                     residual, control.errors.residual, residual_limit(attempt));
    }
    return true;
}

bool judge_lack_of_pivoting(const struct solve_attempt *attempt, double residual, int column) {
    if (residual <= lenient_residual_limit(attempt)) {
        result_finding(attempt->result, FINDING_SOLUTION_INACCURATE,
                       "elimination left a residual of %.2g, above the usual %.2g: the matrix "
                       "needs pivoting to be factored in full precision",
                       residual, residual_limit(attempt));
        return true;
    }
    // Under --variant all, the other variants still have their answer to give.
    return FAIL(&attempt->run->gpu->error,
                attempt->run->job->variants_named ? ERROR_INPUT : ERROR_UNSUPPORTED,
                "%s: the matrix needs pivoting, which fan does not do: the pivot of column %d is "
                "zero or tiny; use --variant blocked",
                attempt->system.file ? attempt->settings->facts.name : "--matrix random",
                column + 1);
}

// The residual is within `allowed_residual`; the forward error is still to be judged.
static void judge_forward_error(const struct solve_attempt *attempt, double rcond,
                                double allowed_residual) {
    const double error = attempt->errors.forward;
    // Twice by the definition of the residual, and twice more as the estimate may be low.
    double limit = 4 / rcond * allowed_residual;
    if (attempt->system.kind == SYSTEM_RODINIA) {
        const double seen_to_suffice = precision_of(attempt) == PRECISION_FP64 ? 1e-10 : 2e-3;
        limit = fmin(limit, seen_to_suffice);
    }
    result_metric(attempt->result, "residual_limit", allowed_residual);
    result_metric(attempt->result, "forward_error_limit", limit);
    if (!(error <= limit)) {
        result_judge(attempt->result, STATUS_FAIL,
                     "the answer is off by %.2g and the limit is %.2g", error, limit);
        return;
    }
    // `check` judges the GPU, for which the residual is enough.
    if (rcond < 2 * roundoff(attempt) && error >= 0.1 && !attempt->run->job->in_check) {
        result_finding(attempt->result, FINDING_SOLUTION_INACCURATE,
                       "the matrix is ill-conditioned (rcond %.2g), so the answer may have no "
                       "correct digits%s",
                       rcond, wider_precision_advice(attempt));
    }
    result_pass(attempt->result);
}

static bool judge_generated(const struct solve_attempt *attempt) {
    const double residual = attempt->errors.residual;
    const bool within_limit = residual <= residual_limit(attempt);
    if (!within_limit &&
        (attempt->system.kind == SYSTEM_RODINIA || attempt->solver.plan.method != LU_FAN)) {
        result_judge(attempt->result, STATUS_FAIL, "the residual is %.2g and the limit is %.2g",
                     residual, residual_limit(attempt));
        return true;
    }
    double rcond = 0;
    TRY(lu_estimate_rcond(&attempt->solver, attempt->errors.norm, &rcond));
    result_metric(attempt->result, "rcond", rcond);
    if (within_limit) {
        judge_forward_error(attempt, rcond, residual_limit(attempt));
        return true;
    }
    struct factors factors;
    TRY(factors_examine(attempt, &factors) && solve_control_system(attempt, residual));
    if (attempt->result->status != STATUS_FAIL) {
        TRY(judge_lack_of_pivoting(attempt, residual, smallest_pivot(&factors, attempt->system.n)));
        judge_forward_error(attempt, rcond, lenient_residual_limit(attempt));
    }
    return true;
}

bool accuracy_judge(struct solve_attempt *attempt) {
    struct result *result = attempt->result;
    const struct system *system = &attempt->system;
    result_metric(result, "mismatches", (double)attempt->mismatches);
    result_metric(result, "residual_limit", residual_limit(attempt));
    if (system->file && result->status != STATUS_FAIL) {
        return file_accuracy_judge(attempt);
    }
    if (system->file) {
        const int exponent = equilibrate_rhs(system->file, system->scaling, 0, system->scaled_b);
        equilibration_undo(system->scaling, system->n, exponent, attempt->x);
    }
    TRY(system_measure(attempt->run, system, 0, attempt->x, &attempt->errors));
    result_metric(result, "residual", attempt->errors.residual);
    result_metric(result, "forward_error", attempt->errors.forward);
    return result->status == STATUS_FAIL || judge_generated(attempt);
}
