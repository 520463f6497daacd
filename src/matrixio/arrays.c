#include "matrixio/arrays.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void contents_free(struct file_contents *contents) {
    for (size_t i = 0; i < contents->count; i++) {
        free(contents->arrays[i].values);
    }
    free(contents->row_labels);
    free(contents->solution);
}

void contents_remove_array(struct file_contents *contents, size_t index) {
    struct array *array = &contents->arrays[index];
    free(array->values);
    memmove(array, array + 1, (--contents->count - index) * sizeof *array);
}

bool grow_array(const struct byte_source *source, struct array *array, uint64_t count) {
    return source_reserve(source, (void *)&array->values, &array->capacity, count, sizeof(double));
}

bool add_array(const struct byte_source *source, struct file_contents *contents, const char *name,
               uint64_t rows, uint64_t columns, struct array **array) {
    if (contents->count == ARRAY_LIMIT) {
        return REFUSE(source, "the file holds more than %d arrays; save only A and b", ARRAY_LIMIT);
    }
    *array = &contents->arrays[contents->count++];
    **array = (struct array){rows, columns, .first_line = source->line, .last_line = source->line};
    snprintf((*array)->name, ARRAY_NAME_BYTES, "%s", name);
    return grow_array(source, *array, rows * columns);
}

void array_remove_first_row(struct array *array) {
    array->rows--;
    memmove(array->values, array->values + array->columns,
            array->rows * array->columns * sizeof(double));
}

void array_remove_column(struct array *array, uint64_t column, double *removed) {
    const uint64_t kept = --array->columns;
    for (uint64_t i = 0; i < array->rows; i++) {
        const double *from = array->values + i * (kept + 1);
        double *to = array->values + i * kept;
        if (removed) {
            removed[i] = from[column];
        }
        memmove(to, from, column * sizeof *to);
        memmove(to + column, from + column + 1, (kept - column) * sizeof *to);
    }
}

bool split_off_b(const struct byte_source *source, struct file_contents *contents) {
    struct array *a = contents->arrays;
    struct array *b = NULL;
    TRY(add_array(source, contents, "", a->columns, 1, &b));
    memcpy(b->values, a->values + --a->rows * a->columns, a->columns * sizeof(double));
    return true;
}

bool add_row_label(const struct byte_source *source, struct file_contents *contents,
                   const char *text, size_t length) {
    TRY(source_reserve(source, (void *)&contents->row_labels, &contents->label_capacity,
                       contents->label_count + 1, sizeof *contents->row_labels));
    const size_t quotes = length > 1 && *text == '"';
    text += quotes;
    length -= 2 * quotes;
    struct number number;
    struct row_label *label = &contents->row_labels[contents->label_count++];
    const struct excerpt shown = excerpt(text, length);
    const char *end = number_scan(shown.text, true, &number);
    const bool is_number = end && !*end;
    label->number = is_number ? number.value : NAN;
    label->hash = label_list_add(&contents->row_label_list, text, length);
    const bool first = label == contents->row_labels;
    contents->labels_are_names = (first || contents->labels_are_names) && !is_number;
    contents->labels_count_rows =
        first ? label->number == 0 || label->number == 1
              : contents->labels_count_rows && label->number == label[-1].number + 1;
    snprintf(label->text, sizeof label->text, "%.23s", shown.text);
    return true;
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

bool refuse_shape(const struct byte_source *source, uint64_t n, uint64_t rows, uint64_t columns) {
    if (n > 0) {
        return REFUSE(source,
                      "b must be one column or one row of n = %" PRIu64
                      " numbers, or several such columns, but this is %" PRIu64 " by %" PRIu64,
                      n, rows, columns);
    }
    return REFUSE(source,
                  "the table is not square: it is %" PRIu64 " by %" PRIu64
                  ", and must be n by n, or n by n + 1 with b last",
                  rows, columns);
}

bool validate_order(const struct byte_source *source, double claimed, uint64_t *n) {
    if (claimed < 1 || claimed != floor(claimed)) {
        return REFUSE(source, "the size must be a whole number, 1 or more, not %.15g", claimed);
    }
    if (claimed > (double)SYSTEM_ORDER_LIMIT) {
        return REFUSE(source, "n = %.15g is too large: the limit is %d", claimed,
                      SYSTEM_ORDER_LIMIT);
    }
    *n = (uint64_t)claimed;
    return true;
}

bool validate_count(const struct byte_source *source, uint64_t numbers) {
    return source_can_hold(source, numbers) ||
           REFUSE(source,
                  "too few numbers: this line promises %" PRIu64 ", more than the file's %" PRIu64
                  " bytes can hold",
                  numbers, source->bytes);
}

bool validate_entry(const struct rows *rows, const struct array *array, uint64_t *row,
                    uint64_t *column) {
    for (int side = 0; side < (column ? 2 : 1); side++) {
        const double claimed = rows->cells[side].value;
        const uint64_t limit = side ? array->columns : array->rows;
        if (claimed < 1 || claimed > (double)limit || claimed != floor(claimed)) {
            return REFUSE(rows->source,
                          "%s index %.15g is out of range: it must be a whole number from 1 to "
                          "%" PRIu64,
                          side ? "column" : "row", claimed, limit);
        }
        *(side ? column : row) = (uint64_t)claimed - 1;
    }
    return true;
}
