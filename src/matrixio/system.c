// Chooses A and b among the arrays that the files hold.
#include "core/allocate.h"
#include "matrixio/formats.h"
#include "matrixio/labels.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

void system_free(struct linear_system *system) {
    free(system->a);
    free(system->b);
    free(system->solution);
    *system = (struct linear_system){0};
}

// Puts the array's place before the recorded message, and is false.
static bool locate_error(const struct byte_source *source, const struct array *array) {
    if (array->last_line) {
        error_prefix(source->error, "%s:%" PRIu64, source->name, array->last_line);
    } else {
        error_prefix(source->error, "%s", source->name);
    }
    return false;
}

static struct array *find_named(struct file_contents *contents, bool b) {
    struct array *found = NULL;
    for (struct array *array = contents->arrays; array < contents->arrays + contents->count;
         array++) {
        bool named =
            b ? is_name_of_b(array->name, strlen(array->name)) : strcasecmp(array->name, "A") == 0;
        if (named && found) {
            return NULL;
        }
        found = named ? array : found;
    }
    return found;
}

static bool refuse_choice(const struct byte_source *source, const struct file_contents *contents) {
    return REFUSE_SOURCE(source,
                         "the file holds %zu arrays, and it is not clear which %s; name them A and "
                         "b, or save each in a file of its own and use --rhs",
                         contents->count, contents->for_rhs ? "is b" : "are A and b");
}

static bool allocate_b(const struct byte_source *source, uint64_t count,
                       struct linear_system *system) {
    free(system->b);
    system->rhs_count = count;
    system->b = host_allocate(system->n * count * sizeof(double), source->error);
    return system->b || locate_error(source, &(struct array){0});
}

static bool take_b(const struct byte_source *source, const struct array *b,
                   struct linear_system *system) {
    const uint64_t n = system->n;
    if (!shape_fits_rhs(n, b->rows, b->columns)) {
        refuse_shape(&(struct file_contents){.for_rhs = true, .n = n}, b->rows, b->columns,
                     source->error);
        return locate_error(source, b);
    }
    const uint64_t count = b->rows == n ? b->columns : 1;
    TRY(allocate_b(source, count, system));
    for (uint64_t i = 0; i < n; i++) {
        for (uint64_t k = 0; k < count; k++) {
            system->b[k * n + i] = b->values[i * count + k];
        }
    }
    return true;
}

static bool split_off_last_column(const struct byte_source *source, struct linear_system *system) {
    const uint64_t n = system->n;
    TRY(allocate_b(source, 1, system));
    for (uint64_t i = 0; i < n; i++) {
        const double *row = system->a + i * (n + 1);
        system->b[i] = row[n];
        memmove(system->a + i * n, row, n * sizeof *row);
    }
    return true;
}

// Names decide where there are any. Of two arrays without them, A is the first that is square.
static bool choose(const struct byte_source *source, struct file_contents *contents,
                   struct array **a, struct array **b) {
    struct array *first = &contents->arrays[0];
    struct array *second = &contents->arrays[1];
    *a = contents->count == 1 ? first : find_named(contents, false);
    *b = contents->count == 1 ? NULL : find_named(contents, true);
    if (contents->count == 2) {
        bool second_is_a = *b ? *b == first : first->rows != first->columns;
        *a = *a ? *a : second_is_a ? second : first;
        *b = *a == first ? second : first;
    }
    return (*a && (*b || contents->count == 1 || contents->rhs_elsewhere)) ||
           refuse_choice(source, contents);
}

static void remark_on_b(const struct byte_source *source, const struct file_contents *contents,
                        const struct array *a, const struct array *b) {
    if (contents->rhs_elsewhere && a->columns > a->rows) {
        remark_warning(
            contents->remarks,
            "%s has one column more than a square matrix, and the last was left out "
            "because --rhs gives b; if the first column holds labels, pass --labels rows",
            source->name);
    } else if (contents->rhs_elsewhere && b) {
        remark_note(contents->remarks, "--rhs replaces the b that %s holds.", source->name);
    } else if (b && *b->name && !is_name_of_b(b->name, strlen(b->name))) {
        (strcasecmp(b->name, "x") == 0 ? remark_warning : remark_note)(
            contents->remarks, "the array named %s in %s was taken as b", b->name, source->name);
    }
}

static bool take_matrix(const struct byte_source *source, struct file_contents *contents,
                        struct linear_system *system) {
    struct array *a = NULL;
    struct array *b = NULL;
    TRY(choose(source, contents, &a, &b));
    // Beside --rhs, a square array is taken whole: the labels are then those of b's file.
    if (contents->labels_pending &&
        !(contents->rhs_elsewhere && a->rows == a->columns && contents->labels != LABELS_BOTH)) {
        labels_remove_stated(contents, a);
    }
    if (!shape_fits(contents, a->rows, a->columns)) {
        refuse_shape(contents, a->rows, a->columns, source->error);
        return locate_error(source, a);
    }
    if (a->rows > SYSTEM_ORDER_LIMIT) {
        return REFUSE_SOURCE(source, "n = %" PRIu64 " is too large: the limit is %d", a->rows,
                             SYSTEM_ORDER_LIMIT);
    }
    if (b && a->columns > a->rows) {
        return refuse_choice(source, contents);
    }
    system->n = a->rows;
    system->a = a->values;
    a->values = NULL;
    remark_on_b(source, contents, a, b);
    if (!contents->rhs_elsewhere) {
        system->solution = contents->solution;
        system->solution_written = contents->solution_written;
        contents->solution = NULL;
    }
    if (a->columns > a->rows) {
        return split_off_last_column(source, system);
    }
    return !b || contents->rhs_elsewhere || take_b(source, b, system);
}

// Where --labels did not fit the matrix, b's file must have the labels.
static bool read_rhs(struct byte_source *source, const struct file_contents *of_matrix,
                     enum labels labels, struct linear_system *system) {
    struct file_contents contents = {.for_rhs = true,
                                     .n = system->n,
                                     .labels = labels,
                                     .remarks = &system->remarks,
                                     .decimal_commas = of_matrix->decimal_commas,
                                     .separating_commas = of_matrix->separating_commas};
    system->rhs_origin = RHS_IN_OWN_FILE;
    bool read =
        file_read(source, &contents) && (labels == of_matrix->labels || contents.had_labels);
    if (read) {
        const struct array *b = contents.count == 1 ? contents.arrays : find_named(&contents, true);
        read = b ? take_b(source, b, system) : refuse_choice(source, &contents);
    }
    contents_free(&contents);
    return read;
}

static bool sum_rows(const struct byte_source *source, struct linear_system *system) {
    uint64_t n = system->n;
    TRY(allocate_b(source, 1, system));
    for (uint64_t i = 0; i < n; i++) {
        long double sum = 0; // so that all ones solves the system to within b's last place
        for (uint64_t j = 0; j < n; j++) {
            sum += system->a[i * n + j];
        }
        if (fabsl(sum) > DBL_MAX) {
            return REFUSE_SOURCE(source,
                                 "b = A times ones is beyond the range of fp64 in row %" PRIu64
                                 "; give b with --rhs",
                                 i + 1);
        }
        system->b[i] = (double)sum;
    }
    system->rhs_origin = RHS_ROW_SUMS;
    return true;
}

static bool read_sources(struct byte_source *matrix, struct byte_source *rhs, enum labels labels,
                         enum labels rhs_labels, struct linear_system *system) {
    struct file_contents contents = {
        .rhs_elsewhere = rhs != NULL, .labels = labels, .remarks = &system->remarks};
    bool read = file_read(matrix, &contents) && take_matrix(matrix, &contents, system);
    contents_free(&contents);
    TRY(read);
    return rhs ? read_rhs(rhs, &contents, rhs_labels, system)
               : system->b || sum_rows(matrix, system);
}

static bool read_files(const struct system_files *files, enum labels matrix_labels,
                       struct linear_system *system, struct error *error) {
    *system = (struct linear_system){.rhs_origin = RHS_IN_MATRIX_FILE};
    if (files->rhs && strcmp(files->matrix, "-") == 0 && strcmp(files->rhs, "-") == 0) {
        return FAIL(error, ERROR_INPUT, "standard input can give the matrix or b, but not both");
    }
    // Both are opened first, so that a mistyped --rhs is refused before a long read.
    struct byte_source matrix;
    struct byte_source rhs = {.descriptor = -1};
    bool read =
        source_open(&matrix, files->matrix, error) &&
        (!files->rhs || source_open(&rhs, files->rhs, error)) &&
        read_sources(&matrix, files->rhs ? &rhs : NULL, matrix_labels, files->labels, system);
    source_close(&matrix);
    source_close(&rhs);
    if (!read) {
        remarks_append_warnings(&system->remarks, error);
        system_free(system);
    }
    return read;
}

static bool can_be_read_again(const char *path) {
    struct stat status;
    return path && strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool system_read(const struct system_files *files, struct linear_system *system,
                 struct error *error) {
    if (read_files(files, files->labels, system, error)) {
        return true;
    }
    // --labels may be meant for b alone.
    struct error ignored = {0};
    TRY(error->kind == ERROR_INPUT && labels_are_stated(files->labels) &&
        can_be_read_again(files->matrix) && can_be_read_again(files->rhs) &&
        read_files(files, LABELS_AUTO, system, &ignored));
    remark_note(&system->remarks, "--labels was applied to %s alone.", files->rhs);
    *error = (struct error){0};
    return true;
}
