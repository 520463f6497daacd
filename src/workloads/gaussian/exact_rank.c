// Every double is a whole number times a power of two, so a matrix of them can be eliminated modulo
// a prime, with no rounding. A singular matrix stays singular there, and a regular one becomes
// singular about once in two billion times.
#include "workloads/gaussian/singular.h"

#include <float.h>

static const uint64_t PRIME = 2147483579;

static uint64_t power(uint64_t base, uint64_t exponent) {
    uint64_t result = 1;
    for (; exponent > 0; exponent /= 2, base = base * base % PRIME) {
        result = exponent % 2 ? result * base % PRIME : result;
    }
    return result;
}

// The residue of the value times a power of two that makes every double whole.
static uint32_t residue_of(double value) {
    int exponent = 0;
    const uint64_t whole = (uint64_t)ldexp(frexp(fabs(value), &exponent), DBL_MANT_DIG);
    const uint64_t residue =
        whole % PRIME * power(2, exponent + DBL_MANT_DIG - DBL_MIN_EXP) % PRIME;
    return (uint32_t)(value < 0 ? (PRIME - residue) % PRIME : residue);
}

struct elimination {
    uint32_t *a;
    uint64_t n, column, inverse_pivot;
};

static void eliminate_rows(void *context, uint64_t begin, uint64_t end) {
    const struct elimination *step = context;
    const uint64_t n = step->n;
    const uint32_t *pivot_row = step->a + step->column * n;
    for (uint32_t *row = step->a + begin * n; row < step->a + end * n; row += n) {
        const uint64_t factor = (PRIME - row[step->column]) * step->inverse_pivot % PRIME;
        for (uint64_t j = step->column; j < n && factor != 0; j++) {
            row[j] = (uint32_t)((row[j] + factor * pivot_row[j]) % PRIME);
        }
    }
}

// False if the column has no pivot.
static bool move_pivot_up(uint32_t *a, uint64_t n, uint64_t column) {
    uint64_t pivot = column;
    while (pivot < n && a[pivot * n + column] == 0) {
        pivot++;
    }
    if (pivot == n) {
        return false;
    }
    for (uint64_t j = column; j < n; j++) {
        const uint32_t displaced = a[column * n + j];
        a[column * n + j] = a[pivot * n + j];
        a[pivot * n + j] = displaced;
    }
    return true;
}

bool find_exactly_dependent_column(struct run *run, const struct linear_system *file, int *column) {
    const uint64_t n = file->n;
    struct elimination step = {.n = n};
    TRY(gpu_allocate_host(run->gpu, &step.a, n * n * sizeof *step.a));
    for (uint64_t i = 0; i < n * n; i++) {
        step.a[i] = residue_of(file->a[i]);
    }
    for (; step.column < n && move_pivot_up(step.a, n, step.column); step.column++) {
        TRY(run_continues(run));
        step.inverse_pivot = power(step.a[step.column * (n + 1)], PRIME - 2);
        parallel_for(step.column + 1, n, n - step.column, eliminate_rows, &step);
    }
    *column = step.column < n ? (int)step.column : NO_COLUMN;
    return true;
}
