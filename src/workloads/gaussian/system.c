#include "workloads/gaussian/system.h"

#include "core/allocate.h"

#include <float.h>
#include <stdlib.h>

enum { NUMBERS_BETWEEN_STOP_CHECKS = 1 << 26 };

static void rodinia_solution(double *x, int n) {
    const double diagonal = rodinia_entry(0);
    const double neighbour = rodinia_entry(1);
    for (int i = 0; i < n; i++) {
        x[i] = (1 - neighbour / diagonal) / (diagonal + neighbour);
    }
    x[0] = x[n - 1] = 1 / (n == 1 ? diagonal : diagonal + neighbour);
}

bool system_generate(struct gpu *gpu, enum system_kind kind, enum precision precision, int n,
                     uint64_t seed, struct system *system) {
    *system = (struct system){.kind = kind, .precision = precision, .n = n, .seed = seed};
    double *solution = NULL;
    TRY(gpu_allocate_host(gpu, &solution, n * sizeof(double)) &&
        gpu_allocate_host(gpu, &system->diagonals, n * sizeof(double[2])));
    system->solution = solution;
    if (kind == SYSTEM_RANDOM) {
        for (int i = 0; i < n; i++) {
            solution[i] = random_solution(precision, random_key(seed, 0), i);
        }
        return true;
    }
    rodinia_solution(solution, n);
    for (int i = 0; i < 2 * n; i++) {
        system->diagonals[i] = rodinia_entry(abs(i - n));
    }
    return true;
}

// The power of two that brings `largest` near 1, so that sums neither overflow nor vanish.
static int scaling_exponent(double largest) {
    return isfinite(largest) ? -ilogb(fmax(largest, DBL_MIN)) : 0;
}

double system_forward_error(const struct system *system, const double *x) {
    if (!system->solution) {
        return NAN;
    }
    double difference = 0;
    for (int i = 0; i < system->n; i++) {
        difference = larger(difference, fabs(x[i] - system->solution[i]));
    }
    return relative(difference, largest_magnitude(system->solution, system->n));
}

bool for_each_row(struct run *run, int n, parallel_body *body, void *context) {
    const uint64_t batch = divide_up(NUMBERS_BETWEEN_STOP_CHECKS, n);
    for (uint64_t first = 0; first < (uint64_t)n; first += batch) {
        TRY(!run || run_continues(run));
        parallel_for(first, min_u64(first + batch, n), n, body, context);
    }
    return true;
}

// One equation's part in the norms.
struct row_sums {
    double product, magnitude, b;
};

struct residual_sums {
    const struct system *system;
    const double *x;
    double a_scale, x_scale;
    struct row_sums *rows;
};

static struct row_sums sum_random_row(const struct residual_sums *measurement, int i) {
    const struct system *system = measurement->system;
    const uint64_t key = random_row_key(system->seed, i);
    struct row_sums sums = {0};
    for (int j = 0; j < system->n; j++) {
        const double entry = random_entry(system->precision, key, j);
        sums.product += entry * (measurement->x[j] * measurement->x_scale);
        sums.magnitude += fabs(entry);
        sums.b += entry * system->solution[j];
    }
    return sums;
}

static struct row_sums sum_stored_row(const struct residual_sums *measurement, int i) {
    const struct system *system = measurement->system;
    const int64_t n = system->n;
    const double *row = system->file ? system->file->a + i * n : system->diagonals + n - i;
    struct row_sums sums = {.b = system->file ? system->file->b[i] : 1};
    for (int j = 0; j < n; j++) {
        const double entry = row[j] * measurement->a_scale;
        sums.product += entry * (measurement->x[j] * measurement->x_scale);
        sums.magnitude += fabs(entry);
    }
    return sums;
}

static void sum_rows(void *context, uint64_t begin, uint64_t end) {
    const struct residual_sums *measurement = context;
    for (int i = (int)begin; i < (int)end; i++) {
        measurement->rows[i] = measurement->system->kind == SYSTEM_RANDOM
                                   ? sum_random_row(measurement, i)
                                   : sum_stored_row(measurement, i);
    }
}

bool system_measure(struct run *run, const struct system *system, const double *x,
                    struct solve_errors *errors) {
    const int n = system->n;
    const double x_norm = largest_magnitude(x, n);
    const int x_exponent = scaling_exponent(x_norm);
    const int a_exponent = system->file ? scaling_exponent(system->scaling->largest) : 0;
    struct residual_sums measurement = {.system = system,
                                        .x = x,
                                        .a_scale = ldexp(1, a_exponent),
                                        .x_scale = ldexp(1, x_exponent),
                                        .rows = must_allocate(n, sizeof(struct row_sums))};
    const bool summed = for_each_row(run, n, sum_rows, &measurement);
    double residual = 0;
    double a_norm = 0;
    double b_norm = 0;
    for (int i = 0; i < n; i++) {
        const struct row_sums row = measurement.rows[i];
        const double b = ldexp(row.b, a_exponent + x_exponent);
        residual = larger(residual, fabs(row.product - b));
        a_norm = larger(a_norm, row.magnitude);
        b_norm = larger(b_norm, fabs(b));
    }
    free(measurement.rows);
    *errors = (struct solve_errors){
        .residual = relative(residual, a_norm * (x_norm * measurement.x_scale) + b_norm),
        .forward = system_forward_error(system, x),
        .norm = fmin(a_norm / measurement.a_scale, DBL_MAX),
    };
    return summed;
}
