#include "workloads/gaussian/system.h"

#include <float.h>
#include <stdlib.h>

static void rodinia_solution(double *x, int n) {
    const double diagonal = rodinia_entry(0);
    const double neighbour = rodinia_entry(1);
    for (int i = 0; i < n; i++) {
        x[i] = (1 - neighbour / diagonal) / (diagonal + neighbour);
    }
    x[0] = x[n - 1] = 1 / (n == 1 ? diagonal : diagonal + neighbour);
}

bool system_generate(struct gpu *gpu, enum system_kind kind, int n, uint64_t seed,
                     struct system *system) {
    *system = (struct system){.kind = kind, .n = n, .seed = seed};
    double *solution = NULL;
    TRY(gpu_allocate_host(gpu, &solution, n * sizeof(double)) &&
        gpu_allocate_host(gpu, &system->entries, n * sizeof(double[2])));
    system->solution = solution;
    if (kind == SYSTEM_RANDOM) {
        for (int i = 0; i < n; i++) {
            solution[i] = random_solution(random_key(seed, 0), i);
        }
        return true;
    }
    rodinia_solution(solution, n);
    for (int i = 0; i < 2 * n; i++) {
        system->entries[i] = rodinia_entry(abs(i - n));
    }
    return true;
}

bool system_from_file(struct gpu *gpu, const struct linear_system *file, struct system *system) {
    *system = (struct system){
        .kind = SYSTEM_FILE, .n = (int)file->n, .file = file, .solution = file->solution};
    if (file->rhs_origin == RHS_ROW_SUMS) {
        double *ones = NULL;
        TRY(gpu_allocate_host(gpu, &ones, file->n * sizeof(double)));
        for (uint64_t i = 0; i < file->n; i++) {
            ones[i] = 1;
        }
        system->solution = ones;
    }
    return true;
}

bool system_stage(struct gpu *gpu, struct system *system, const struct lu_matrix *matrix) {
    if (system->kind != SYSTEM_FILE) {
        return true;
    }
    TRY(gpu_allocate_host(gpu, &system->image, lu_matrix_bytes(matrix)));
    const int64_t n = system->n;
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < n; j++) {
            lu_set(matrix->precision, system->image, lu_index(matrix, i, j),
                   system->file->a[i * n + j]);
        }
        lu_set(matrix->precision, system->image, lu_index(matrix, i, matrix->side),
               system->file->b[i]);
    }
    for (int64_t i = n; i < matrix->side; i++) {
        lu_set(matrix->precision, system->image, lu_index(matrix, i, i), 1);
    }
    return true;
}

bool system_load(struct gpu *gpu, const struct system *system, const struct lu_matrix *matrix) {
    if (system->kind == SYSTEM_FILE) {
        return gpu_copy(gpu, matrix->values, system->image, lu_matrix_bytes(matrix));
    }
    return GPU_OK(gpu, generate_system(matrix, system->kind, system->seed, gpu->stream));
}

// Unlike fmax, it keeps NaN.
static double larger(double so_far, double value) {
    return value > so_far || isnan(value) ? value : so_far;
}

double largest_magnitude(const double *values, uint64_t count) {
    double largest = 0;
    for (uint64_t i = 0; i < count; i++) {
        largest = larger(largest, fabs(values[i]));
    }
    return largest;
}

// Returns row i of A, which lasts until the next call, and sets its b.
static const double *equation(const struct system *system, int i, double *b) {
    const int n = system->n;
    if (system->file) {
        *b = system->file->b[i];
        return system->file->a + (int64_t)i * n;
    }
    if (system->kind == SYSTEM_RODINIA) {
        *b = 1;
        return system->entries + n - i;
    }
    const uint64_t key = random_row_key(system->seed, i);
    double sum = 0;
    for (int j = 0; j < n; j++) {
        system->entries[j] = random_float(key, j);
        sum += system->entries[j] * system->solution[j];
    }
    *b = sum;
    return system->entries;
}

// The power of two that brings `largest` near 1, so that sums neither overflow nor vanish.
static int scaling_exponent(double largest) {
    return isfinite(largest) ? -ilogb(fmax(largest, DBL_MIN)) : 0;
}

static double relative(double difference, double size) {
    return difference == 0 ? 0 : difference / size;
}

static double forward_error(const struct system *system, const double *x) {
    if (!system->solution) {
        return NAN;
    }
    double difference = 0;
    for (int i = 0; i < system->n; i++) {
        difference = larger(difference, fabs(x[i] - system->solution[i]));
    }
    return relative(difference, largest_magnitude(system->solution, system->n));
}

bool system_measure(struct run *run, const struct system *system, const double *x,
                    struct errors *errors) {
    const int n = system->n;
    const double x_norm = largest_magnitude(x, n);
    const int x_exponent = scaling_exponent(x_norm);
    const int a_exponent =
        system->file ? scaling_exponent(largest_magnitude(system->file->a, (uint64_t)n * n)) : 0;
    const double x_scale = ldexp(1, x_exponent);
    const double a_scale = ldexp(1, a_exponent);
    double residual = 0;
    double a_norm = 0;
    double b_norm = 0;
    for (int i = 0; i < n; i++) {
        TRY(!run || run_continues(run));
        double b = 0;
        const double *row = equation(system, i, &b);
        double product = 0;
        double row_norm = 0;
        for (int j = 0; j < n; j++) {
            product += (row[j] * a_scale) * (x[j] * x_scale);
            row_norm += fabs(row[j] * a_scale);
        }
        b = ldexp(b, a_exponent + x_exponent);
        residual = larger(residual, fabs(product - b));
        a_norm = larger(a_norm, row_norm);
        b_norm = larger(b_norm, fabs(b));
    }
    *errors = (struct errors){
        .residual = relative(residual, a_norm * (x_norm * x_scale) + b_norm),
        .forward = forward_error(system, x),
        .norm = fmin(a_norm / a_scale, DBL_MAX),
    };
    return true;
}
