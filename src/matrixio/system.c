// Chooses A and b among the arrays that the files hold.
#include "matrixio/formats.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void system_free(struct linear_system *system) {
    free(system->a);
    free(system->b);
    free(system->solution);
    *system = (struct linear_system){0};
}

static bool is_named_b(const struct array *array) {
    return is_name_of_b(array->name, strlen(array->name));
}

// NULL unless there is just one.
static struct array *find_named(struct file_contents *contents, bool b) {
    struct array *found = NULL;
    size_t count = 0;
    for (struct array *array = contents->arrays; array < contents->arrays + contents->count;
         array++) {
        if (b ? is_named_b(array) : strcasecmp(array->name, "A") == 0) {
            found = array;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

static bool refuse_choice(const struct byte_source *source, const struct file_contents *contents) {
    return REFUSE(source,
                  "the file holds %zu array%s, and it is not clear which %s; name them A and "
                  "b, or save each in a file of its own and use --rhs",
                  contents->count, contents->count == 1 ? "" : "s",
                  contents->for_rhs ? "is b" : "are A and b");
}

static bool allocate_b(struct byte_source *source, uint64_t count, struct linear_system *system) {
    system->rhs_count = count;
    system->b = source_allocate(source, system->n * count * sizeof(double));
    return system->b != NULL;
}

static bool take_b(struct byte_source *source, const struct array *b,
                   struct linear_system *system) {
    const uint64_t n = system->n;
    if (!shape_fits_rhs(n, b->rows, b->columns)) {
        source->line = b->last_line;
        return refuse_shape(source, n, b->rows, b->columns);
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

// Names decide where there are any. Of two arrays without them, A is the first that is square. The
// other is b, unless its name says that it is a second A, or an answer.
static bool choose(struct file_contents *contents, struct array **a, struct array **b) {
    static const char *const NOT_B[] = {"A", "x", "ans", "solution", NULL};
    struct array *first = &contents->arrays[0];
    struct array *second = &contents->arrays[1];
    *a = contents->count == 1 ? first : find_named(contents, false);
    *b = contents->count == 1 ? NULL : find_named(contents, true);
    if (contents->count == 2) {
        const bool second_is_a =
            *b ? *b == first : first->rows != first->columns && second->rows == second->columns;
        *a = *a ? *a : second_is_a ? second : first;
        *b = *a == first ? second : first;
        *b = word_index((*b)->name, strlen((*b)->name), NOT_B) < 0 ? *b : NULL;
    }
    return *a && !is_named_b(*a) && (*b || contents->count == 1 || contents->rhs_elsewhere);
}

static bool take_matrix(struct byte_source *source, struct file_contents *contents,
                        struct linear_system *system) {
    struct array *a = NULL;
    struct array *b = NULL;
    TRY(choose(contents, &a, &b) || refuse_choice(source, contents));
    TRY(labels_settle(source, contents, a));
    source->line = 0;
    const uint64_t n = system->n = a->rows;
    const bool holds_b = a->columns > n;
    if (n > SYSTEM_ORDER_LIMIT) {
        return REFUSE(source, "n = %" PRIu64 " is too large: the limit is %d", n,
                      SYSTEM_ORDER_LIMIT);
    }
    TRY(!(b && holds_b) || refuse_choice(source, contents));
    if (holds_b) {
        TRY(contents->rhs_elsewhere || allocate_b(source, 1, system));
        array_remove_column(a, n - contents->columns_after_b, system->b);
    }
    system->a = a->values;
    a->values = NULL;
    if (contents->rhs_elsewhere) {
        snprintf(system->note, b || holds_b ? sizeof system->note : 0,
                 "--rhs replaces the b that %s holds.", source->name);
        return true;
    }
    if (!b && !holds_b && contents->b_prompt_line) {
        source->line = contents->b_prompt_line;
        return REFUSE(source, "b is given only at a prompt, which is not read; delete the >>");
    }
    if (b && *b->name && !is_named_b(b)) {
        snprintf(system->note, sizeof system->note, "The array named %s was taken as b.", b->name);
    }
    system->solution = contents->solution;
    system->solution_written = contents->solution_written;
    contents->solution = NULL;
    return !b || take_b(source, b, system);
}

static bool read_rhs(struct byte_source *source, const struct file_contents *of_matrix,
                     struct linear_system *system) {
    struct file_contents contents = {
        .for_rhs = true, .n = system->n, .labels = of_matrix->labels, .matrix = of_matrix};
    system->rhs_origin = RHS_IN_OWN_FILE;
    bool read = file_read(source, &contents);
    struct array *b = contents.count == 1 ? contents.arrays : find_named(&contents, true);
    read = read && (b || refuse_choice(source, &contents)) && labels_settle(source, &contents, b) &&
           labels_agree(source, &contents) && take_b(source, b, system);
    contents_free(&contents);
    return read && (contents.labels == LABELS_AUTO || contents.labels == LABELS_NONE ||
                    contents.labels_used || of_matrix->labels_used ||
                    REFUSE(source, "--labels fits neither file: b has no labels, and without "
                                   "them the matrix is not square"));
}

static bool sum_rows(struct byte_source *source, struct linear_system *system) {
    uint64_t n = system->n;
    TRY(allocate_b(source, 1, system));
    for (uint64_t i = 0; i < n; i++) {
        long double sum = 0; // so that all ones solves the system to within b's last place
        for (uint64_t j = 0; j < n; j++) {
            sum += system->a[i * n + j];
        }
        if (fabsl(sum) > DBL_MAX) {
            return REFUSE(source,
                          "b = A times ones is beyond the range of fp64 in row %" PRIu64
                          "; give b with --rhs",
                          i + 1);
        }
        system->b[i] = (double)sum;
    }
    system->rhs_origin = RHS_ROW_SUMS;
    return true;
}

bool system_read(const struct system_files *files, struct linear_system *system,
                 struct error *error) {
    *system = (struct linear_system){.rhs_origin = RHS_IN_MATRIX_FILE};
    if (files->rhs && strcmp(files->matrix, "-") == 0 && strcmp(files->rhs, "-") == 0) {
        return FAIL(error, ERROR_INPUT, "standard input can give the matrix or b, but not both");
    }
    // Both are opened first, so that a mistyped --rhs is refused before a long read.
    struct byte_source matrix;
    struct byte_source rhs = {.descriptor = -1};
    struct file_contents contents = {.rhs_elsewhere = files->rhs != NULL, .labels = files->labels};
    const bool read =
        source_open(&matrix, files->matrix, error) &&
        (!files->rhs || source_open(&rhs, files->rhs, error)) && file_read(&matrix, &contents) &&
        take_matrix(&matrix, &contents, system) &&
        (files->rhs ? read_rhs(&rhs, &contents, system) : system->b || sum_rows(&matrix, system));
    contents_free(&contents);
    source_close(&matrix);
    source_close(&rhs);
    if (!read) {
        system_free(system);
    }
    return read;
}
