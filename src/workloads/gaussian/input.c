// What can be said of a file without solving it.
#include "workloads/gaussian/gaussian.h"

#include "core/clock.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

// "0.33" may stand for a third, but "3" does not stand for 3.4.
static const double MOST_STORED_ROUNDING = 0.02;

static bool judge_stored_solution(const struct linear_system *file, struct file_facts *facts,
                                  struct error *error) {
    const struct system system = {
        .kind = SYSTEM_FILE, .n = (int)file->n, .file = file, .scaling = &facts->scaling};
    struct solve_errors errors;
    TRY(system_measure(NULL, &system, file->solution, &errors));
    const double largest = largest_magnitude(file->solution, file->n);
    facts->stored_residual = errors.residual;
    facts->stored_rounding =
        fmin(written_uncertainty(file->solution_written, largest) / largest, MOST_STORED_ROUNDING);
    return errors.residual <= STORED_RESIDUAL_LIMIT + facts->stored_rounding ||
           FAIL(error, ERROR_INPUT,
                "%s: the stored solution does not solve the file's own system (its residual is "
                "%.2g): correct it or leave it out",
                facts->name, errors.residual);
}

bool input_read(struct gaussian_settings *settings, struct error *error) {
    struct linear_system *file = &settings->file;
    struct file_facts *facts = &settings->facts;
    const struct system_files files = {settings->path, settings->rhs_path, settings->labels};
    const double start = clock_seconds();
    facts->name = strcmp(settings->path, "-") == 0 ? "standard input" : settings->path;
    TRY(system_read(&files, file, error) && equilibrate(file, &facts->scaling, error));
    facts->read_seconds = clock_seconds() - start;
    return !file->solution || judge_stored_solution(file, facts, error);
}

bool input_fits_fp32(const struct gaussian_settings *settings, struct error *error) {
    const struct linear_system *file = &settings->file;
    for (uint64_t row = 0; row < file->n; row++) {
        const double largest =
            fmax(largest_magnitude(file->a + row * file->n, file->n), fabs(file->b[row]));
        if (largest > FLT_MAX || (largest > 0 && largest < FLT_MIN)) {
            return FAIL(error, ERROR_INPUT,
                        "%s: row %" PRIu64 " has a value of size %g, beyond the range of fp32: use "
                        "--precision fp64",
                        settings->facts.name, row + 1, largest);
        }
    }
    return true;
}
