// A generated system is known to be solvable, so a poor answer is the GPU's fault. The exception is
// a random system under fan, which does not pivot.
#include "workloads/gaussian/accuracy.h"

#include "check/findings.h"
#include "linalg/solve/condition.h"

// Rounding errors add up like a random walk. The worst-case bound, with its factor n, would pass
// an unrelated x at n = 16384 in fp32. On a sound GPU cuSOLVER leaves up to nine times the
// residual of the built-in methods.
static double limit_in(const struct solve_attempt *attempt, enum precision precision) {
    const double step = attempt->solver.lu.plan.method == LU_CUSOLVER ? 12 : 4;
    return (16 + step * sqrt(attempt->system.n)) * unit_roundoff(precision);
}

double residual_limit(const struct solve_attempt *attempt) {
    return limit_in(attempt, precision_of(attempt));
}

double unrefined_limit(const struct solve_attempt *attempt) {
    return limit_in(attempt, attempt->solver.lu.matrix.precision);
}

void report_unrefined(const struct solve_attempt *attempt, double residual) {
    if (attempt->solver.mixed) {
        result_metric(attempt->result, "unrefined_residual", residual);
        result_metric(attempt->result, "unrefined_residual_limit", unrefined_limit(attempt));
    }
}

double lenient_residual_limit(const struct solve_attempt *attempt) {
    return sqrt(unit_roundoff(precision_of(attempt)));
}

const char *wider_precision_advice(const struct solve_attempt *attempt) {
    return precision_of(attempt) == PRECISION_FP32 ? ": use --precision fp64" : "";
}

bool summarise_pivots(const struct solve_attempt *attempt, struct pivot_summary *summary) {
    double *pivots = NULL;
    TRY(gpu_allocate_host(attempt->run->gpu, &pivots, attempt->system.n * sizeof *pivots) &&
        lu_read_pivots(&attempt->solver.lu, pivots));
    *summary = (struct pivot_summary){.smallest = INFINITY};
    for (int j = 0; j < attempt->system.n; j++) {
        summary->smallest_column =
            fabs(pivots[j]) < summary->smallest ? j : summary->smallest_column;
        summary->smallest = fmin(summary->smallest, fabs(pivots[j]));
        summary->largest = fmax(summary->largest, fabs(pivots[j]));
        summary->overflowed |= !isfinite(pivots[j]);
    }
    return true;
}

bool solve_once(struct solve_attempt *attempt) {
    struct linear_solver *solver = &attempt->solver;
    return system_load(attempt->run->gpu, &attempt->system, &solver->matrix) &&
           solver_run(solver) && solver_take_answer(solver, attempt->x, attempt->unrefined);
}

bool solve_control_system(const struct solve_attempt *attempt, double residual) {
    struct gpu *gpu = attempt->run->gpu;
    const int n = attempt->system.n;
    struct solve_attempt control = *attempt;
    const enum system_kind kind =
        attempt->solver.lu.plan.method == LU_FAN ? SYSTEM_RODINIA : SYSTEM_RANDOM;
    TRY(system_generate(gpu, kind, precision_of(attempt), n, attempt->run->job->seed,
                        &control.system) &&
        gpu_allocate_host(gpu, &control.x, n * sizeof(double)) &&
        gpu_allocate_host(gpu, &control.unrefined, n * sizeof(double)) && solve_once(&control) &&
        system_measure(attempt->run, &control.system, control.unrefined, &control.errors));
    if (!(control.errors.residual <= unrefined_limit(attempt))) {
        result_metric(attempt->result, "residual", residual);
        result_judge(attempt->result, STATUS_FAIL,
                     "the residual is %.2g, and %.2g on a generated system too; the limit is %.2g",
                     residual, control.errors.residual, unrefined_limit(attempt));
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
    if (rcond < 2 * unit_roundoff(precision_of(attempt)) && error >= 0.1 &&
        !attempt->run->job->in_check) {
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
        (attempt->system.kind == SYSTEM_RODINIA || attempt->solver.lu.plan.method != LU_FAN)) {
        result_judge(attempt->result, STATUS_FAIL, "the residual is %.2g and the limit is %.2g",
                     residual, residual_limit(attempt));
        return true;
    }
    double rcond = 0;
    TRY(lu_prepare_getrs(&attempt->solver.lu) &&
        estimate_rcond(&attempt->solver.lu, attempt->errors.norm, &rcond));
    result_metric(attempt->result, "rcond", rcond);
    if (within_limit) {
        judge_forward_error(attempt, rcond, residual_limit(attempt));
        return true;
    }
    struct pivot_summary pivots;
    TRY(summarise_pivots(attempt, &pivots) && solve_control_system(attempt, residual));
    if (attempt->result->status != STATUS_FAIL) {
        TRY(judge_lack_of_pivoting(attempt, residual, pivots.smallest_column));
        judge_forward_error(attempt, rcond, lenient_residual_limit(attempt));
    }
    return true;
}

// Refinement would mend the answer of faulty factors, and a plain solve would leave the tensor
// cores out. So neither may decide the result until the factors are known to be sound.
static bool judge_mixed_factors(struct solve_attempt *attempt) {
    struct solve_errors errors;
    TRY(system_measure(attempt->run, &attempt->system, attempt->unrefined, &errors));
    report_unrefined(attempt, errors.residual);
    result_metric(attempt->result, "refinement_steps", attempt->solver.gmres.steps);
    if (!(errors.residual <= unrefined_limit(attempt))) {
        result_judge(attempt->result, STATUS_FAIL,
                     "before refinement the residual is %.2g and the limit is %.2g",
                     errors.residual, unrefined_limit(attempt));
    }
    attempt->falls_back =
        attempt->result->status != STATUS_FAIL && !solver_converged(&attempt->solver);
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
        equilibration_undo(system->scaling, system->n, system->b_exponents[0], attempt->x);
    } else if (attempt->solver.mixed) {
        TRY(judge_mixed_factors(attempt));
    }
    if (attempt->falls_back) {
        return true;
    }
    TRY(system_measure(attempt->run, system, attempt->x, &attempt->errors));
    result_metric(result, "residual", attempt->errors.residual);
    result_metric(result, "forward_error", attempt->errors.forward);
    return result->status == STATUS_FAIL || judge_generated(attempt);
}
