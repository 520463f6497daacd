// Writes x in the format that the file's name asks for.
#include "matrixio/formats.h"

#include "core/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NPY_HEADER_BYTES = 128, NPY_PREAMBLE_BYTES = 10, LAST_SHELL_DESCRIPTOR = 9 };

struct solution_file {
    const char *path;
    const struct solution *solution;
};

static void write_rows(FILE *file, const struct solution *solution, char separator) {
    for (uint64_t i = 0; i < solution->n; i++) {
        for (uint64_t k = 0; k < solution->count; k++) {
            fprintf(file, "%.*g%c", DBL_DECIMAL_DIG, solution->x[k * solution->n + i],
                    k + 1 < solution->count ? separator : '\n');
        }
    }
}

static void write_npy(FILE *file, const struct solution *solution) {
    char columns[24] = "";
    char dict[NPY_HEADER_BYTES];
    if (solution->count > 1) {
        snprintf(columns, sizeof columns, " %" PRIu64, solution->count);
    }
    snprintf(dict, sizeof dict, "{'descr': '<f8', 'fortran_order': %s, 'shape': (%" PRIu64 ",%s)}",
             solution->count > 1 ? "True" : "False", solution->n, columns);
    const int length = NPY_HEADER_BYTES - NPY_PREAMBLE_BYTES;
    fprintf(file, NPY_MAGIC "%c%c%c%c%-*s\n", 1, 0, length, 0, length - 1, dict);
    fwrite(solution->x, sizeof(double), solution->n * solution->count, file);
}

static void write_solution(FILE *file, const void *content) {
    const struct solution_file *output = content;
    const struct solution *solution = output->solution;
    if (has_ending(output->path, ".npy")) {
        write_npy(file, solution);
    } else if (has_ending(output->path, ".mtx")) {
        fprintf(file, "%%%%MatrixMarket matrix array real general\n%" PRIu64 " %" PRIu64 "\n",
                solution->n, solution->count);
        write_rows(file, &(struct solution){solution->x, solution->n * solution->count, 1}, ' ');
    } else {
        write_rows(file, solution, has_ending(output->path, ".csv") ? ',' : ' ');
    }
}

// A file that the shell has opened, as in `--solution /dev/stdout >> log`, must be added to and not
// replaced. Gives its descriptor, or -1.
static int open_descriptor_of(const char *path) {
    if (strcmp(path, "-") == 0) {
        return STDOUT_FILENO;
    }
    struct stat named;
    struct stat opened;
    for (int descriptor = STDOUT_FILENO; descriptor <= LAST_SHELL_DESCRIPTOR; descriptor++) {
        if (stat(path, &named) == 0 && fstat(descriptor, &opened) == 0 &&
            named.st_dev == opened.st_dev && named.st_ino == opened.st_ino &&
            (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY) {
            return descriptor;
        }
    }
    return -1;
}

bool solution_try(const char *path, struct error *error) {
    return open_descriptor_of(path) >= 0 || output_file_try(path, error);
}

bool solution_write(const char *path, const struct solution *solution, struct error *error) {
    const struct solution_file output = {path, solution};
    const int descriptor = open_descriptor_of(path);
    if (descriptor < 0) {
        return output_file_write(path, write_solution, &output, error);
    }
    FILE *stream = fdopen(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "w");
    bool written = false;
    if (stream) {
        write_solution(stream, &output);
        written = !ferror(stream);
        written &= fclose(stream) == 0;
    }
    return written || FAIL(error, ERROR_CANNOT_RUN, "cannot write the solution to %.400s: %s",
                           descriptor == STDOUT_FILENO ? "standard output" : path, strerror(errno));
}
