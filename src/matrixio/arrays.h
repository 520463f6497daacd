// What one file holds, in any format: a few arrays of numbers, from which A and b are then chosen.
#pragma once

#include "matrixio/matrixio.h"

enum { ARRAY_LIMIT = 32, ARRAY_NAME_BYTES = 32 };

struct array {
    uint64_t rows, columns;
    double *values;                 // row-major
    uint64_t capacity;              // in values
    uint64_t first_line, last_line; // 0 in a binary file
    char name[ARRAY_NAME_BYTES];    // "" unless the file gives one
};

// The arrays of one file, and what is known before it is read. What a reader allocates stays here,
// after a failure too.
struct file_contents {
    bool for_rhs;
    uint64_t n;         // for b: the matrix's order, or 0 if that is not known yet
    bool rhs_elsewhere; // for the matrix: --rhs was given
    enum labels labels;
    bool had_labels;     // for b: numbers were left out as labels
    bool labels_pending; // the format has no place for labels, so --labels is still to be applied
    struct remarks *remarks;
    // What the matrix's file has shown, which settles whether 1,5 in b's is one number or two.
    bool decimal_commas, separating_commas;

    struct array arrays[ARRAY_LIMIT];
    size_t count;
    double *solution;
    struct written_precision solution_written;
};

void contents_free(struct file_contents *contents);

// A new, empty array at the end. NULL, with an error that names no place, if there are too many.
struct array *contents_add_array(struct file_contents *contents, const char *name,
                                 struct error *error);
void contents_remove_array(struct file_contents *contents, size_t index);

// Makes room for `count` values in all, and keeps those that are there.
MUST_CHECK bool array_reserve(struct array *array, uint64_t count, struct error *error);

void array_remove_first_row(struct array *array);
void array_remove_first_column(struct array *array);

static inline bool labels_are_stated(enum labels labels) {
    return labels != LABELS_AUTO && labels != LABELS_NONE;
}

bool is_name_of_b(const char *name, size_t length);

// For the matrix n by n, or n by n + 1 with b last; for b, n rows or one row of n.
bool shape_fits(const struct file_contents *contents, uint64_t rows, uint64_t columns);
bool shape_fits_rhs(uint64_t n, uint64_t rows, uint64_t columns);

// Says why a shape does not fit, with no place named, and is false.
bool refuse_shape(const struct file_contents *contents, uint64_t rows, uint64_t columns,
                  struct error *error);

void remark_note(struct remarks *remarks, const char *format, ...) PRINTF_LIKE(2);
void remark_warning(struct remarks *remarks, const char *format, ...) PRINTF_LIKE(2);
