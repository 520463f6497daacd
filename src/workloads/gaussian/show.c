// A small system's solution and factors, written out for the reader.
#include "core/allocate.h"
#include "workloads/gaussian/gaussian.h"

#include <stdlib.h>

enum { LARGEST_SHOWN_SOLUTION = 32, LARGEST_SHOWN_FACTORS = 16, MOST_SHOWN_SOLUTIONS = 4 };

static void add_note(const struct solve_attempt *attempt, char *text) {
    result_note(attempt->result, "%s", text);
    free(text);
}

void show_solution(const struct solve_attempt *attempt) {
    if (attempt->system.n > LARGEST_SHOWN_SOLUTION) {
        return;
    }
    const int digits = precision_of(attempt) == PRECISION_FP64 ? 12 : 6;
    const uint64_t shown = min_u64(rhs_count(attempt), MOST_SHOWN_SOLUTIONS);
    char *text =
        must_copy_text(rhs_count(attempt) == 1 ? "Solution:" : "Solutions, a column for each b:");
    for (int i = 0; i < attempt->system.n; i++) {
        text_append(&text, "\n  x[%d] =", i);
        for (uint64_t k = 0; k < shown; k++) {
            text_append(&text, " %*.*g", shown > 1 ? digits + 6 : 0, digits,
                        attempt->x[k * attempt->system.n + i] + 0.0);
        }
        text_append(&text, "%s", shown < rhs_count(attempt) ? " ..." : "");
    }
    add_note(attempt, text);
}

// The strict lower triangle, or the upper one and perhaps b.
static void show_triangle(const struct solve_attempt *attempt, const void *factors,
                          const char *title, bool lower, bool with_b) {
    const struct lu_matrix *matrix = &attempt->solver.lu.matrix;
    char *text = must_copy_text(title);
    for (int i = 0; i < matrix->n; i++) {
        text_append(&text, "\n");
        for (int j = 0; j < matrix->n + with_b; j++) {
            const bool is_b = j == matrix->n;
            const double value =
                lu_get(matrix->precision, factors, lu_index(matrix, i, is_b ? matrix->side : j));
            text_append(&text, "%s %11.5g", is_b ? "  |" : "",
                        (j < i) == lower ? value + 0.0 : 0.0);
        }
    }
    add_note(attempt, text);
}

static bool show_row_order(const struct solve_attempt *attempt) {
    int rows[LARGEST_SHOWN_FACTORS];
    TRY(lu_read_row_order(&attempt->solver.lu, rows));
    char *text = must_copy_text("Pivoting took the rows in this order:");
    for (int i = 0; i < attempt->system.n; i++) {
        text_append(&text, " %d", rows[i] + 1);
    }
    add_note(attempt, text);
    return true;
}

static void show_scales(const struct solve_attempt *attempt, const char *what,
                        const double *scales) {
    char *text = must_format("%s first multiplied by:", what);
    for (int i = 0; i < attempt->system.n; i++) {
        text_append(&text, " %g", scales[i]);
    }
    add_note(attempt, text);
}

static void show_scaling(const struct solve_attempt *attempt) {
    const struct system *system = &attempt->system;
    if (!system->file) {
        return;
    }
    if (system->scaling->rows_scaled) {
        show_scales(attempt, "The rows were", system->scaling->rows);
    }
    if (system->scaling->columns_scaled) {
        show_scales(attempt, "The columns were", system->scaling->columns);
    }
    const int exponent = system->b_exponents[0];
    if (exponent != 0) {
        result_note(attempt->result, "b was also multiplied by 2^%d.", exponent);
    }
}

bool show_factors(const struct solve_attempt *attempt) {
    struct gpu *gpu = attempt->run->gpu;
    const struct lu_matrix *matrix = &attempt->solver.lu.matrix;
    if (matrix->n > LARGEST_SHOWN_FACTORS) {
        result_note(attempt->result, "--verbose shows the factors of up to %d equations.",
                    LARGEST_SHOWN_FACTORS);
        return true;
    }
    void *factors = NULL;
    TRY(gpu_allocate_host(gpu, &factors, lu_matrix_bytes(matrix)) &&
        gpu_copy(gpu, factors, matrix->values, lu_matrix_bytes(matrix)));
    show_scaling(attempt);
    TRY(attempt->solver.lu.plan.method == LU_FAN || show_row_order(attempt));
    const bool keeps_b = attempt->solver.lu.plan.method != LU_CUSOLVER && !attempt->solver.mixed;
    show_triangle(attempt, factors, "Multipliers:", true, false);
    show_triangle(attempt, factors, keeps_b ? "Reduced matrix and b:" : "Reduced matrix:", false,
                  keeps_b);
    return true;
}
