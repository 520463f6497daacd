// A file's x is an answer only if refinement confirms it. The system may be singular, out of range
// or unstable under elimination, but a poor x is put down to the file only when it repeated bit for
// bit and the same solver then gets a generated system right. The GPU is judged before refinement
// too, which could hide its faults.
#include "check/findings.h"
#include "core/clock.h"
#include "linalg/solve/condition.h"
#include "linalg/solve/refine.h"
#include "workloads/gaussian/accuracy.h"
#include "workloads/gaussian/residuals.h"

#include <float.h>

static const double LOOSE_BOUND = 0.1;

// Above this rcond, rounding the entries to fp64 cannot have hidden a singular matrix.
static const double CLEARLY_REGULAR = 1e-12;

// What could not be measured is NaN.
struct file_diagnosis {
    struct pivot_summary pivots;
    double unrefined_residual;
    struct refinement refinement;
    struct file_residuals residuals;  // of the refined answers, by the host
    double equilibrated_rcond, rcond; // the second is of the matrix as the user gave it
    bool out_of_range;                // the factors or an x are, for the precision
    bool confirmed;
};

static bool is_in_range(const struct solve_attempt *attempt, uint64_t index) {
    const struct linear_system *file = attempt->system.file;
    const bool wide = precision_of(attempt) == PRECISION_FP64;
    const double norm = largest_magnitude(attempt->x + index * file->n, file->n);
    return norm <= (wide ? DBL_MAX : FLT_MAX) &&
           (norm >= (wide ? DBL_MIN : FLT_MIN) ||
            largest_magnitude(file->b + index * file->n, file->n) == 0);
}

static bool load_rows(const void *context, const struct lu_matrix *band, int first_row, int rows) {
    const struct solve_attempt *attempt = context;
    return system_load_lines(attempt->run->gpu, &attempt->system, band, first_row, rows);
}

static bool estimate_unscaled_rcond(const struct solve_attempt *attempt,
                                    struct file_diagnosis *diagnosis) {
    const struct equilibration *scaling = attempt->system.scaling;
    diagnosis->rcond = diagnosis->equilibrated_rcond;
    if (scaling->rows_scaled || scaling->columns_scaled) {
        double inverse_norm = 0;
        TRY(estimate_inverse_norm(&attempt->solver.lu, scaling->columns, scaling->rows,
                                  &inverse_norm));
        diagnosis->rcond = (double)(1 / fmaxl(scaling->norm * inverse_norm, 1));
    }
    return true;
}

// The attempt's x starts as the GPU's y for the first right-hand side, and ends as x for all.
static bool refine_answers(struct solve_attempt *attempt, struct refiner *refiner,
                           struct file_diagnosis *diagnosis) {
    const struct system *system = &attempt->system;
    const struct refinement *refinement = &diagnosis->refinement;
    const uint64_t count = rhs_count(attempt);
    bool regular = true;
    TRY(refine(refiner, count, system->scaled_b, attempt->x, &diagnosis->refinement) &&
        file_residuals_measure(attempt->run, system, count, attempt->x, &diagnosis->residuals) &&
        estimate_unscaled_rcond(attempt, diagnosis));
    if (diagnosis->equilibrated_rcond < CLEARLY_REGULAR) {
        TRY(refine_random_rhs(refiner, &regular));
    }
    for (uint64_t k = 0; k < count; k++) {
        equilibration_undo(system->scaling, system->n, system->b_exponents[k],
                           attempt->x + k * system->n);
        diagnosis->out_of_range |= !is_in_range(attempt, k);
    }
    diagnosis->unrefined_residual =
        larger(diagnosis->unrefined_residual, refinement->first_residual);
    // Factors that have grown must be made up for in full.
    const double allowed = diagnosis->unrefined_residual <= lenient_residual_limit(attempt)
                               ? lenient_residual_limit(attempt)
                               : residual_limit(attempt);
    diagnosis->confirmed =
        refinement->confirmed && regular && refinement->backward_error <= allowed;
    return true;
}

static bool diagnose(struct solve_attempt *attempt, struct file_diagnosis *diagnosis) {
    const struct system *system = &attempt->system;
    const struct linear_solver *solver = &attempt->solver;
    struct file_residuals unrefined;
    *diagnosis = (struct file_diagnosis){.refinement = {NAN, NAN, NAN, 0, false}};
    TRY(summarise_pivots(attempt, &diagnosis->pivots) &&
        file_residuals_measure(attempt->run, system, 1, attempt->unrefined, &unrefined));
    diagnosis->unrefined_residual = unrefined.normwise;
    diagnosis->out_of_range = diagnosis->pivots.overflowed;
    if (diagnosis->pivots.smallest == 0 || diagnosis->pivots.overflowed ||
        !solver_converged(solver)) {
        return true;
    }
    const struct refine_source source = {system->scaling->row_norms, system->scaling->columns,
                                         load_rows, attempt};
    struct refiner refiner;
    const size_t mark = gpu_mark(attempt->run->gpu);
    TRY(lu_prepare_getrs(&solver->lu) &&
        estimate_rcond(&solver->lu, largest_magnitude(source.row_norms, system->n),
                       &diagnosis->equilibrated_rcond) &&
        refiner_make(solver, &source, &refiner));
    if (refiner.converges) {
        TRY(refine_answers(attempt, &refiner, diagnosis));
    }
    return gpu_release_to(attempt->run->gpu, mark);
}

// Fails where the system has no answer that can be given.
static bool validate_system(const struct solve_attempt *attempt,
                            const struct file_diagnosis *diagnosis) {
    struct error *error = &attempt->run->gpu->error;
    const struct pivot_summary *pivots = &diagnosis->pivots;
    const char *name = attempt->settings->facts.name;
    const char *precision = precision_name(precision_of(attempt));
    const char *advice = wider_precision_advice(attempt);
    if (diagnosis->confirmed && !diagnosis->out_of_range) {
        return true;
    }
    if (diagnosis->confirmed || pivots->overflowed) {
        return FAIL(error, ERROR_INPUT, "%s: solving it leads to values beyond the range of %s%s",
                    name, precision, *advice ? advice : ": scale the system");
    }
    const double lenient = lenient_residual_limit(attempt);
    const double residual =
        diagnosis->refinement.confirmed
            ? fmax(diagnosis->unrefined_residual, diagnosis->refinement.backward_error)
            : diagnosis->unrefined_residual;
    if (residual > lenient) {
        return FAIL(error, ERROR_INPUT,
                    "%s: elimination in %s is unstable on this matrix: it leaves a residual of "
                    "%.2g, and refinement does not mend that%s",
                    name, precision, residual, advice);
    }
    if (isfinite(diagnosis->refinement.error_bound) &&
        diagnosis->equilibrated_rcond >= CLEARLY_REGULAR) {
        return FAIL(error, ERROR_INPUT,
                    "%s: refinement cannot confirm x: the columns differ so widely in size that "
                    "rounding the file's numbers to fp64 can change its leading digit",
                    name);
    }
    if (pivots->smallest <= lenient * pivots->largest) {
        return FAIL(error, ERROR_INPUT,
                    "%s: the matrix is singular: column %d has no pivot, as it is zero or a "
                    "combination of the columns before it to the precision of %s%s",
                    name, pivots->smallest_column + 1, precision, advice);
    }
    return FAIL(error, ERROR_INPUT,
                "%s: the matrix is singular to the precision of %s, or so nearly that refinement "
                "cannot confirm x (rcond %.2g)%s",
                name, precision, diagnosis->equilibrated_rcond, advice);
}

// Fan's factors say nothing of a matrix that needs pivoting, so a solver that pivots is asked.
static bool validate_fan(const struct solve_attempt *attempt,
                         const struct file_diagnosis *diagnosis) {
    struct gpu *gpu = attempt->run->gpu;
    if (!diagnosis->confirmed) {
        struct solve_attempt second = *attempt;
        struct file_diagnosis with_pivoting;
        struct lu_plan plan = attempt->solver.lu.plan;
        plan.method = lu_best_method(&gpu->device);
        TRY(solver_make(gpu, &plan, false, &second.solver) && solve_once(&second) &&
            diagnose(&second, &with_pivoting) && validate_system(&second, &with_pivoting));
    }
    return (diagnosis->confirmed && diagnosis->unrefined_residual <= residual_limit(attempt)) ||
           judge_lack_of_pivoting(attempt,
                                  diagnosis->confirmed ? diagnosis->unrefined_residual : NAN,
                                  diagnosis->pivots.smallest_column);
}

// The host has verified that x solves the system, so a stored solution far from it does not.
static bool validate_stored_solution(const struct solve_attempt *attempt, double rcond,
                                     double allowed_residual) {
    const struct file_facts *facts = &attempt->settings->facts;
    if (!attempt->system.solution) {
        return true;
    }
    // Twice by the definition of the residual, and twice more as the estimate may be low.
    const double magnification = 4 / rcond;
    const double limit = facts->stored_residual <= STORED_RESIDUAL_LIMIT
                             ? magnification * (allowed_residual + facts->stored_residual)
                             : magnification * allowed_residual + facts->stored_rounding;
    result_metric(attempt->result, "forward_error_limit", limit);
    if (facts->stored_residual > residual_limit(attempt)) {
        result_finding(attempt->result, FINDING_SOLUTION_INACCURATE,
                       "the stored solution fits its system only to a residual of %.2g, so the "
                       "forward error shows how the file was rounded",
                       facts->stored_residual);
    }
    return !attempt->system.file->solution || attempt->errors.forward <= limit ||
           FAIL(&attempt->run->gpu->error, ERROR_INPUT,
                "%s: the stored solution does not solve the file's own system (it is off by %.2g): "
                "correct it or leave it out",
                facts->name, attempt->errors.forward);
}

static void report_accuracy(const struct solve_attempt *attempt,
                            const struct file_diagnosis *diagnosis, double allowed_residual) {
    struct result *result = attempt->result;
    const struct refinement *refinement = &diagnosis->refinement;
    result_metric(result, "residual", diagnosis->residuals.unscaled);
    result_metric(result, "residual_limit", allowed_residual);
    result_metric(result, "forward_error", attempt->errors.forward);
    result_metric(result, "backward_error", refinement->backward_error);
    result_metric(result, "forward_error_bound", refinement->error_bound);
    result_metric(result, "refinement_steps", attempt->solver.gmres.steps + refinement->steps);
    result_metric(result, "rcond", diagnosis->rcond);
    result_metric(result, "equilibrated_rcond", diagnosis->equilibrated_rcond);
    if (refinement->error_bound >= LOOSE_BOUND) {
        result_finding(result, FINDING_SOLUTION_INACCURATE,
                       "the system is ill-conditioned (rcond %.2g): x solves it as fp64 holds it, "
                       "but rounding its numbers to fp64 may have cost all but a digit or two",
                       diagnosis->rcond);
    }
    if (refinement->backward_error > residual_limit(attempt)) {
        result_finding(result, FINDING_SOLUTION_INACCURATE,
                       "the backward error, %.2g, is above the usual %.2g: rounding errors grow "
                       "in this matrix%s",
                       refinement->backward_error, residual_limit(attempt),
                       wider_precision_advice(attempt));
    }
}

// The two differ only by the rounding of the host's sums, which this bounds.
static bool host_agrees(const struct solve_attempt *attempt,
                        const struct file_diagnosis *diagnosis) {
    const double rounding = (attempt->system.n + 4) * DBL_EPSILON;
    return diagnosis->residuals.componentwise <= diagnosis->refinement.backward_error + rounding;
}

bool file_accuracy_judge(struct solve_attempt *attempt) {
    struct result *result = attempt->result;
    struct file_diagnosis diagnosis;
    const double start = clock_seconds();
    TRY(diagnose(attempt, &diagnosis));
    attempt->refine_seconds += clock_seconds() - start;
    report_unrefined(attempt, diagnosis.unrefined_residual);
    if (isfinite(diagnosis.refinement.backward_error) && !host_agrees(attempt, &diagnosis)) {
        result_metric(result, "residual", diagnosis.residuals.unscaled);
        result_judge(
            result, STATUS_FAIL,
            "the GPU's residuals disagree with the host's, which finds a backward error of %.2g",
            diagnosis.residuals.componentwise);
        return true;
    }
    const bool usual = diagnosis.refinement.backward_error <= residual_limit(attempt);
    if (!(diagnosis.confirmed && usual &&
          diagnosis.unrefined_residual <= unrefined_limit(attempt))) {
        TRY(solve_control_system(attempt, diagnosis.unrefined_residual));
        attempt->falls_back = attempt->solver.mixed && result->status != STATUS_FAIL;
        if (result->status == STATUS_FAIL || attempt->falls_back) {
            return true;
        }
    }
    const double allowed = usual ? residual_limit(attempt) : lenient_residual_limit(attempt);
    attempt->errors.forward = system_forward_error(&attempt->system, attempt->x);
    TRY(attempt->solver.lu.plan.method != LU_FAN || validate_fan(attempt, &diagnosis));
    TRY(validate_system(attempt, &diagnosis) &&
        validate_stored_solution(attempt, diagnosis.rcond, allowed));
    report_accuracy(attempt, &diagnosis, allowed);
    result_pass(result);
    return true;
}
