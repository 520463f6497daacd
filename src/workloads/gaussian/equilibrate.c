#include "workloads/gaussian/equilibrate.h"

#include "core/allocate.h"
#include "core/parallel.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

// A system within these limits is left as it is, so that --verbose shows what a student would get.
enum { MODERATE_EXPONENT = 30 };
static const double MODERATE_RATIO = 0.1;

struct scaling_pass {
    const struct linear_system *file;
    struct equilibration *scaling;
    double *row_sums; // the 1-norm of each row of R A
};

static void find_row_maxima(void *context, uint64_t begin, uint64_t end) {
    const struct scaling_pass *pass = context;
    const uint64_t n = pass->file->n;
    for (uint64_t i = begin; i < end; i++) {
        double largest = 0;
        for (uint64_t j = 0; j < n; j++) {
            const double size = fabs(pass->file->a[i * n + j]);
            largest = size > largest ? size : largest;
        }
        pass->scaling->rows[i] = largest;
    }
}

static void find_column_maxima(void *context, uint64_t begin, uint64_t end) {
    const struct scaling_pass *pass = context;
    const uint64_t n = pass->file->n;
    double *maxima = pass->scaling->columns;
    for (uint64_t i = 0; i < n; i++) {
        const double scale = pass->scaling->rows[i];
        for (uint64_t j = begin; j < end; j++) {
            const double size = fabs(pass->file->a[i * n + j]) * scale;
            if (size > maxima[j]) {
                maxima[j] = size;
            }
        }
    }
}

static void sum_rows(void *context, uint64_t begin, uint64_t end) {
    const struct scaling_pass *pass = context;
    for (uint64_t i = begin; i < end; i++) {
        double sum = 0;
        double unscaled = 0;
        for (uint64_t j = 0; j < pass->file->n; j++) {
            const double size = fabs(pass->file->a[i * pass->file->n + j]) * pass->scaling->rows[i];
            sum += size * pass->scaling->columns[j];
            unscaled += size;
        }
        pass->row_sums[i] = unscaled;
        pass->scaling->row_norms[i] = sum;
    }
}

// Turns maxima into scale factors in place, and says whether any are needed.
static bool choose_scales(double *maxima, uint64_t n) {
    double least = DBL_MAX;
    double most = 0;
    for (uint64_t i = 0; i < n; i++) {
        least = maxima[i] > 0 ? fmin(least, maxima[i]) : least;
        most = fmax(most, maxima[i]);
    }
    const bool needed =
        most > 0 && (least < MODERATE_RATIO * most || abs(ilogb(most)) > MODERATE_EXPONENT);
    for (uint64_t i = 0; i < n; i++) {
        maxima[i] = needed && maxima[i] > 0 ? ldexp(1, -ilogb(fmax(maxima[i], DBL_MIN))) : 1;
    }
    return needed;
}

bool equilibrate(const struct linear_system *file, struct equilibration *scaling,
                 struct error *error) {
    const uint64_t n = file->n;
    double *vectors = host_allocate(4 * n * sizeof(double), error);
    TRY(vectors);
    *scaling = (struct equilibration){
        .rows = vectors, .columns = vectors + n, .row_norms = vectors + 2 * n};
    struct scaling_pass pass = {file, scaling, vectors + 3 * n};
    parallel_for(0, n, n, find_row_maxima, &pass);
    for (uint64_t i = 0; i < n; i++) {
        scaling->largest = fmax(scaling->largest, scaling->rows[i]);
    }
    scaling->rows_scaled = choose_scales(scaling->rows, n);
    parallel_for(0, n, n, find_column_maxima, &pass);
    scaling->columns_scaled = choose_scales(scaling->columns, n);
    parallel_for(0, n, n, sum_rows, &pass);
    for (uint64_t i = 0; i < n; i++) {
        scaling->norm = fmaxl(scaling->norm, (long double)pass.row_sums[i] / scaling->rows[i]);
    }
    return true;
}

void equilibration_free(struct equilibration *scaling) {
    free(scaling->rows);
    *scaling = (struct equilibration){0};
}

int equilibrate_rhs(const struct linear_system *file, const struct equilibration *scaling,
                    uint64_t index, double *scaled) {
    const double *b = file->b + index * file->n;
    int top = INT_MIN;
    for (uint64_t i = 0; i < file->n; i++) {
        const int exponent = b[i] == 0 ? INT_MIN : ilogb(b[i]) + ilogb(scaling->rows[i]);
        top = exponent > top ? exponent : top;
    }
    const int exponent = top == INT_MIN || abs(top) <= MODERATE_EXPONENT ? 0 : -top;
    for (uint64_t i = 0; i < file->n; i++) {
        scaled[i] = ldexp(b[i], ilogb(scaling->rows[i]) + exponent);
    }
    return exponent;
}

void equilibration_undo(const struct equilibration *scaling, uint64_t n, int rhs_exponent,
                        double *y) {
    for (uint64_t i = 0; i < n; i++) {
        y[i] = ldexp(y[i], ilogb(scaling->columns[i]) - rhs_exponent);
    }
}
