#include "workloads/gaussian/residuals.h"

#include "core/allocate.h"

#include <stdlib.h>

// One pass over the matrix serves a group of right-hand sides. A row is summed in runs, so that
// the rounding of a long one stays small.
enum { GROUP = 8, RUN = 64 };

struct group_pass {
    const struct system *system;
    double (*y)[GROUP];
    double (*products)[GROUP];
    double (*terms)[GROUP];
};

#ifdef __x86_64__
__attribute__((target_clones("fma", "default")))
#endif
static void multiply_rows(void *context, uint64_t begin, uint64_t end) {
    const struct group_pass *pass = context;
    const struct system *system = pass->system;
    const uint64_t n = system->n;
    for (uint64_t i = begin; i < end; i++) {
        for (uint64_t first = 0; first < n; first += RUN) {
            double products[GROUP] = {0};
            double terms[GROUP] = {0};
            for (uint64_t j = first; j < min_u64(first + RUN, n); j++) {
                const double entry = equilibrated_entry(system->file, system->scaling, i, j);
                for (int k = 0; k < GROUP; k++) {
                    products[k] += entry * pass->y[j][k];
                    terms[k] += fabs(entry * pass->y[j][k]);
                }
            }
            for (int k = 0; k < GROUP; k++) {
                pass->products[i][k] = products[k] + (first > 0 ? pass->products[i][k] : 0);
                pass->terms[i][k] = terms[k] + (first > 0 ? pass->terms[i][k] : 0);
            }
        }
    }
}

// A long double has the range for the user's units.
static void take_column(const struct group_pass *pass, int k, const double *b, const double *y,
                        struct file_residuals *residuals) {
    const struct system *system = pass->system;
    const struct equilibration *scaling = system->scaling;
    const int n = system->n;
    const double y_norm = largest_magnitude(y, n);
    const double rounding = n * unit_roundoff(system->precision) * y_norm;
    double r_norm = 0;
    long double user_r = 0;
    long double user_x = 0;
    long double user_b = 0;
    for (int i = 0; i < n; i++) {
        const double r = b[i] - pass->products[i][k];
        const double terms = pass->terms[i][k] + fabs(b[i]);
        r_norm = larger(r_norm, fabs(r));
        residuals->componentwise =
            larger(residuals->componentwise,
                   componentwise_error(r, terms, rounding * scaling->row_norms[i]));
        user_r = fmaxl(user_r, fabsl(r) / scaling->rows[i]);
        user_x = fmaxl(user_x, fabsl(y[i]) * scaling->columns[i]);
        user_b = fmaxl(user_b, fabsl(b[i]) / scaling->rows[i]);
    }
    const double size = largest_magnitude(scaling->row_norms, n) * y_norm + largest_magnitude(b, n);
    residuals->normwise = larger(residuals->normwise, relative(r_norm, size));
    residuals->unscaled =
        larger(residuals->unscaled,
               r_norm > 0 ? (double)(user_r / (scaling->norm * user_x + user_b)) : r_norm);
}

bool file_residuals_measure(struct run *run, const struct system *system, uint64_t count,
                            const double *y, struct file_residuals *residuals) {
    const uint64_t n = system->n;
    double (*vectors)[GROUP] = must_allocate(3 * n, sizeof *vectors);
    struct group_pass pass = {system, vectors, vectors + n, vectors + 2 * n};
    bool summed = true;
    *residuals = (struct file_residuals){0};
    for (uint64_t first = 0; first < count && summed; first += GROUP) {
        const uint64_t members = min_u64(GROUP, count - first);
        for (uint64_t i = 0; i < members * n; i++) {
            pass.y[i % n][i / n] = y[first * n + i];
        }
        summed = for_each_row(run, system->n, multiply_rows, &pass);
        for (uint64_t k = first; k < first + members; k++) {
            take_column(&pass, (int)(k - first), system->scaled_b + k * n, y + k * n, residuals);
        }
    }
    free((void *)vectors);
    return summed;
}
