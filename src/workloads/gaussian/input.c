// What can be said of a file without solving it.
#include "workloads/gaussian/gaussian.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

// "0.33" may stand for a third, but "3" does not stand for 3.4.
static const double MOST_STORED_ROUNDING = 0.02;

static bool any_underflows_fp32(const double *values, uint64_t count) {
    for (uint64_t i = 0; i < count; i++) {
        if (values[i] != 0 && fabs(values[i]) < FLT_MIN) {
            return true;
        }
    }
    return false;
}

static bool judge_stored_solution(const struct linear_system *file, struct file_facts *facts,
                                  struct error *error) {
    const struct system system = {.kind = SYSTEM_FILE, .n = (int)file->n, .file = file};
    struct errors errors;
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

static bool same_regular_file(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool input_read(struct gaussian_settings *settings, struct error *error) {
    if (same_regular_file(settings->solution_path, settings->path) ||
        same_regular_file(settings->solution_path, settings->rhs_path)) {
        return FAIL(error, ERROR_INPUT, "--solution %s would overwrite the input",
                    settings->solution_path);
    }
    struct linear_system *file = &settings->file;
    TRY(system_read(settings->path, settings->rhs_path, file, error));
    settings->facts = (struct file_facts){
        .name = strcmp(settings->path, "-") == 0 ? "standard input" : settings->path,
        .underflows_fp32 = any_underflows_fp32(file->a, file->n * file->n) ||
                           any_underflows_fp32(file->b, file->n),
    };
    return !file->solution || judge_stored_solution(file, &settings->facts, error);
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
