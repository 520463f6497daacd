#include "matrixio/arrays.h"

#include "core/allocate.h"
#include "matrixio/number.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void contents_free(struct file_contents *contents) {
    for (size_t i = 0; i < contents->count; i++) {
        free(contents->arrays[i].values);
    }
    free(contents->solution);
}

struct array *contents_add_array(struct file_contents *contents, const char *name,
                                 struct error *error) {
    if (contents->count == ARRAY_LIMIT) {
        error_record(error, ERROR_INPUT, "the file holds more than %d arrays; save only A and b",
                     ARRAY_LIMIT);
        return NULL;
    }
    struct array *array = &contents->arrays[contents->count++];
    *array = (struct array){0};
    snprintf(array->name, sizeof array->name, "%s", name);
    return array;
}

void contents_remove_array(struct file_contents *contents, size_t index) {
    struct array *array = &contents->arrays[index];
    free(array->values);
    memmove(array, array + 1, (--contents->count - index) * sizeof *array);
}

bool array_reserve(struct array *array, uint64_t count, struct error *error) {
    if (array->values && count <= array->capacity) {
        return true;
    }
    double *values = host_allocate(count * sizeof *values, error);
    TRY(values);
    if (array->values) {
        memcpy(values, array->values, array->capacity * sizeof *values);
    }
    free(array->values);
    array->values = values;
    array->capacity = count;
    return true;
}

void array_remove_first_row(struct array *array) {
    array->rows--;
    memmove(array->values, array->values + array->columns,
            array->rows * array->columns * sizeof(double));
}

void array_remove_first_column(struct array *array) {
    const uint64_t kept = --array->columns;
    for (uint64_t i = 0; i < array->rows; i++) {
        memmove(array->values + i * kept, array->values + i * (kept + 1) + 1,
                kept * sizeof(double));
    }
}

bool is_name_of_b(const char *name, size_t length) {
    static const char *const names[] = {"b", "rhs", NULL};
    return word_index(name, length, names) >= 0;
}

bool shape_fits_rhs(uint64_t n, uint64_t rows, uint64_t columns) {
    return (rows == n && columns >= 1) || (rows == 1 && columns == n);
}

bool shape_fits(const struct file_contents *contents, uint64_t rows, uint64_t columns) {
    if (contents->for_rhs) {
        return contents->n == 0 || shape_fits_rhs(contents->n, rows, columns);
    }
    return rows >= 1 && (rows == columns || rows + 1 == columns);
}

bool refuse_shape(const struct file_contents *contents, uint64_t rows, uint64_t columns,
                  struct error *error) {
    if (contents->for_rhs) {
        return FAIL(error, ERROR_INPUT,
                    "b must be one column or one row of n = %" PRIu64
                    " numbers, or several such columns, but this is %" PRIu64 " by %" PRIu64,
                    contents->n, rows, columns);
    }
    return FAIL(error, ERROR_INPUT,
                "the table is not square: it is %" PRIu64 " by %" PRIu64
                ", and must be n by n, or n by n + 1 with b last",
                rows, columns);
}

__attribute__((format(printf, 3, 0))) static void
add_remark(struct remarks *remarks, bool warning, const char *format, va_list arguments) {
    if (remarks->count < COUNT_OF(remarks->items)) {
        struct remark *remark = &remarks->items[remarks->count++];
        remark->warning = warning;
        vsnprintf(remark->text, sizeof remark->text, format, arguments);
    }
}

void remark_note(struct remarks *remarks, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_remark(remarks, false, format, arguments);
    va_end(arguments);
}

void remark_warning(struct remarks *remarks, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_remark(remarks, true, format, arguments);
    va_end(arguments);
}

void remarks_append_warnings(const struct remarks *remarks, struct error *error) {
    for (size_t i = 0; i < remarks->count; i++) {
        if (remarks->items[i].warning) {
            error_append(error, "; also, %s", remarks->items[i].text);
        }
    }
}
