#include "matrixio/formats.h"

#include "core/output_file.h"

#include <float.h>
#include <inttypes.h>

struct solution {
    const double *x;
    uint64_t n;
    bool market;
};

static void write_values(FILE *file, const void *content) {
    const struct solution *solution = content;
    if (solution->market) {
        fprintf(file, "%%%%MatrixMarket matrix array real general\n%" PRIu64 " 1\n", solution->n);
    }
    for (uint64_t i = 0; i < solution->n; i++) {
        fprintf(file, "%.*g\n", DBL_DECIMAL_DIG, solution->x[i]);
    }
}

bool solution_write(const char *path, const double *x, uint64_t n, struct error *error) {
    struct solution solution = {x, n, has_market_ending(path)};
    return output_file_write(path, write_values, &solution, error);
}
