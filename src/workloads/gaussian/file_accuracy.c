// A user's system may be singular, out of range or unstable under elimination. Its poor answer is
// put down to the file only when it repeated bit for bit and the same solver then gets a generated
// system right. The GPU is judged before refinement, which could hide its faults.
#include "check/findings.h"
#include "core/clock.h"
#include "workloads/gaussian/accuracy.h"
#include "workloads/gaussian/refine.h"
#include "workloads/gaussian/singular.h"

#include <float.h>

static const double NO_CORRECT_DIGITS = 0.1;

struct file_diagnosis {
    struct factors factors;
    int dependent_column;
    struct refinement refinement;
    double rcond;  // of the matrix as the user gave it
    bool in_range; // x is, for the precision
};

static bool is_in_range(const struct solve_attempt *attempt, uint64_t index) {
    const struct linear_system *file = attempt->system.file;
    const bool wide = precision_of(attempt) == PRECISION_FP64;
    const double norm = largest_magnitude(attempt->x + index * file->n, file->n);
    return norm <= (wide ? DBL_MAX : FLT_MAX) &&
           (norm >= (wide ? DBL_MIN : FLT_MIN) ||
            largest_magnitude(file->b + index * file->n, file->n) == 0);
}

static bool measure_answers(struct solve_attempt *attempt, struct file_diagnosis *diagnosis) {
    const struct system *system = &attempt->system;
    double residual = 0;
    diagnosis->in_range = true;
    for (uint64_t k = 0; k < system->file->rhs_count; k++) {
        TRY(system_measure(attempt->run, system, k, attempt->x + k * system->n, &attempt->errors));
        residual = larger(residual, attempt->errors.residual);
        diagnosis->in_range &= is_in_range(attempt, k);
    }
    attempt->errors.residual = residual;
    diagnosis->rcond = diagnosis->factors.rcond;
    if (system->scaling->rows_scaled || system->scaling->columns_scaled) {
        double inverse_norm = 0;
        TRY(lu_estimate_inverse_norm(&attempt->solver, system->scaling->columns,
                                     system->scaling->rows, &inverse_norm));
        diagnosis->rcond = 1 / fmax(attempt->errors.norm * inverse_norm, 1);
    }
    return true;
}

static bool diagnose(struct solve_attempt *attempt, struct file_diagnosis *diagnosis) {
    *diagnosis =
        (struct file_diagnosis){.refinement = {.first_residual = NAN, .backward_error = NAN}};
    const double start = clock_seconds();
    TRY(factors_examine(attempt, &diagnosis->factors) &&
        find_dependent_column(attempt, &diagnosis->factors, &diagnosis->dependent_column));
    if (!factors_are_usable(&diagnosis->factors) || diagnosis->dependent_column != NO_COLUMN) {
        return true;
    }
    TRY(refine(attempt, diagnosis->factors.converges, &diagnosis->refinement));
    attempt->refine_seconds = clock_seconds() - start;
    return measure_answers(attempt, diagnosis);
}

// Fails where the system has no answer that can be given.
static bool validate_system(const struct solve_attempt *attempt,
                            const struct file_diagnosis *diagnosis) {
    struct error *error = &attempt->run->gpu->error;
    const struct refinement *refinement = &diagnosis->refinement;
    const char *name = attempt->settings->facts.name;
    const char *precision = precision_name(precision_of(attempt));
    const char *advice = wider_precision_advice(attempt);
    if (diagnosis->dependent_column != NO_COLUMN) {
        return FAIL(error, ERROR_INPUT,
                    "%s: the matrix is singular: column %d has no pivot, as it is zero or a "
                    "combination of the columns before it to the precision of fp64",
                    name, diagnosis->dependent_column + 1);
    }
    if (attempt->solver.plan.method == LU_FAN &&
        !(refinement->first_residual <= residual_limit(attempt))) {
        TRY(judge_lack_of_pivoting(attempt, refinement->first_residual,
                                   smallest_pivot(&diagnosis->factors, attempt->system.n)));
    }
    if (diagnosis->factors.zero_pivot != NO_COLUMN) {
        return FAIL(error, ERROR_INPUT,
                    "%s: the matrix is singular to the precision of %s: column %d has no pivot%s",
                    name, precision, diagnosis->factors.zero_pivot + 1, advice);
    }
    if (!diagnosis->in_range) {
        return FAIL(error, ERROR_INPUT, "%s: solving it leads to values beyond the range of %s%s",
                    name, precision, *advice ? advice : ": scale the system");
    }
    // Factors that have grown say nothing of the matrix, unless refinement makes up for them.
    const bool factors_serve =
        refinement->first_residual <= lenient_residual_limit(attempt) ||
        (diagnosis->factors.converges && refinement->backward_error <= residual_limit(attempt));
    return (factors_serve && refinement->backward_error <= lenient_residual_limit(attempt)) ||
           FAIL(error, ERROR_INPUT,
                "%s: elimination in %s is unstable on this matrix: it leaves a residual of %.2g, "
                "and refinement does not mend that%s",
                name, precision, larger(refinement->first_residual, refinement->backward_error),
                advice);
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

static void warn_about_accuracy(const struct solve_attempt *attempt,
                                const struct file_diagnosis *diagnosis) {
    const struct refinement *refinement = &diagnosis->refinement;
    const char *advice = wider_precision_advice(attempt);
    if (!(refinement->error_bound < NO_CORRECT_DIGITS)) {
        result_finding(attempt->result, FINDING_SOLUTION_INACCURATE,
                       "the matrix is ill-conditioned (rcond %.2g), so the answer may have no "
                       "correct digits%s",
                       diagnosis->factors.rcond, advice);
    }
    if (refinement->backward_error > residual_limit(attempt)) {
        result_finding(attempt->result, FINDING_SOLUTION_INACCURATE,
                       "the backward error, %.2g, is above the usual %.2g: rounding errors grow "
                       "in this matrix%s",
                       refinement->backward_error, residual_limit(attempt), advice);
    }
}

static void report_accuracy(const struct solve_attempt *attempt,
                            const struct file_diagnosis *diagnosis, double allowed_residual) {
    struct result *result = attempt->result;
    result_metric(result, "residual", attempt->errors.residual);
    result_metric(result, "residual_limit", allowed_residual);
    result_metric(result, "forward_error", attempt->errors.forward);
    result_metric(result, "backward_error", diagnosis->refinement.backward_error);
    result_metric(result, "forward_error_bound", diagnosis->refinement.error_bound);
    result_metric(result, "refinement_steps", diagnosis->refinement.steps);
    result_metric(result, "rcond", diagnosis->rcond);
    result_metric(result, "equilibrated_rcond", diagnosis->factors.rcond);
}

bool file_accuracy_judge(struct solve_attempt *attempt) {
    struct file_diagnosis diagnosis;
    TRY(diagnose(attempt, &diagnosis));
    const struct refinement *refinement = &diagnosis.refinement;
    const double limit = residual_limit(attempt);
    const bool usual = refinement->backward_error <= limit;
    if (!(refinement->first_residual <= limit && usual && diagnosis.factors.converges &&
          diagnosis.in_range)) {
        TRY(solve_control_system(attempt, refinement->first_residual));
        if (attempt->result->status == STATUS_FAIL) {
            return true;
        }
    }
    const double allowed_residual = usual ? limit : lenient_residual_limit(attempt);
    TRY(validate_system(attempt, &diagnosis) &&
        validate_stored_solution(attempt, diagnosis.rcond, allowed_residual));
    report_accuracy(attempt, &diagnosis, allowed_residual);
    warn_about_accuracy(attempt, &diagnosis);
    result_pass(attempt->result);
    return true;
}
