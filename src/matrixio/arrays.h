// What one file holds, in any format: a few arrays of numbers, from which A and b are then chosen.
#pragma once

#include "matrixio/rows.h"

#include <inttypes.h>

enum { ARRAY_LIMIT = 32, ARRAY_NAME_BYTES = 32, FIRST_YEAR = 1800, LAST_YEAR = 2200 };

struct array {
    uint64_t rows, columns;
    double *values;                 // row-major
    uint64_t capacity;              // in values
    uint64_t first_line, last_line; // 0 in a binary file
    char name[ARRAY_NAME_BYTES];    // "" unless the file gives one
};

// Hashes of a list of labels, which tell the same ones in another order.
struct label_list {
    uint64_t in_order, in_any_order;
};

// Gives the label's own hash.
uint64_t label_list_add(struct label_list *list, const char *text, size_t length);

// cells.c: what a line shows by its form alone, before it is taken for a title, header or row.
struct line_cells {
    uint64_t count;         // up to the last that is not empty
    uint64_t padded;        // with the empty ones at the end
    uint64_t margin;        // empty cells at the start
    uint64_t label_cells;   // at the start: the margin, and names such as "id" or "Unnamed: 0"
    uint64_t b_place;       // of the one named b, where the last cell is 1; or 0
    char separator;         // as cell_separator gives it
    bool first_is_name;     // the first after the margin does not resemble a number
    uint64_t first_number;  // its value, if it is whole; else UINT64_MAX
    bool whole, quoted;     // every cell that is not empty
    bool numbered;          // after the label cells come 0, 1, 2 or 2001, 2002 or V1, V2, V3
    bool series;            // or any other names that end in such numbers
    bool name_then_series;  // as in "year,x1,x2" or "equation,0,1"
    bool name_then_numbers; // the second of those
    bool ends_in_indices;   // as in "i,j" or "row,col"
    bool lists_entries;     // one more name follows those, as in "i,j,value"
    struct label_list list; // those after the label cells
    bool indented;
    size_t width; // of the line, in bytes
};

// The line runs up to a line end or NUL.
struct line_cells cells_of(const char *line);

bool is_name_of_b(const char *name, size_t length);

// A line above a table that holds numbers, but does not read as a row.
struct title {
    uint64_t line, words, numbers;
    char separator;
    bool is_header;
    struct error fault;
};

// How a file's first table is written, from which labels.c tells its labels from its values.
// "Plain" is with no decimal mark or exponent.
struct table_form {
    bool is_bare;            // a table of plain rows, with no size, scale or brackets
    struct line_cells names; // the line above it, which may be its header
    uint64_t names_line;
    bool names_in_comment;
    bool has_header;          // by more than its count of words
    bool printed_with_labels; // the alignment, or a Series' footer, shows a column of labels
    uint64_t label_cells;     // that were passed over in each row
    bool labels_unproven;     // they must all be names, or count the rows
    struct line_cells first_row;
    char separator; // as in struct rows
    bool delimited; // by that, or by tabs
    bool first_row_plain, first_column_plain;
    bool first_column_quoted; // and no other
    bool any_plain_inside;    // outside the first row and column
    struct title titles[2];   // the one with most numbers, and the last with any
    uint64_t empty_row;       // the line of a row of empty cells, if there is just one
    const char *comma_advice;
};

struct row_label {
    double number; // NaN for a name
    uint64_t hash; // of its text
    char text[24];
};

// The arrays of one file, and what is known before it is read. What a reader allocates stays here,
// after a failure too.
struct file_contents {
    bool for_rhs;
    uint64_t n;         // for b: the matrix's order, or 0 if that is not known yet
    bool rhs_elsewhere; // for the matrix: --rhs was given
    enum labels labels;
    bool had_header;
    bool labels_used;                   // something was left out because of them
    const struct file_contents *matrix; // for b, where the matrix has been read
    // What the matrix's file leaves for b's to settle, or settles for it.
    bool first_row_like_header, decimal_commas, separating_commas;

    struct array arrays[ARRAY_LIMIT];
    size_t count;
    struct table_form form;
    struct row_label *row_labels;
    bool labels_count_rows, labels_are_names; // they count from 0 or 1; none is a number
    struct label_list row_label_list;
    uint64_t label_count, label_capacity;
    uint64_t columns_after_b; // in a table that holds b
    uint64_t b_prompt_line;
    double *solution;
    struct written_precision solution_written;
};

void contents_free(struct file_contents *contents);
void contents_remove_array(struct file_contents *contents, size_t index);

// Adds an array of zeros that starts at the current line.
MUST_CHECK bool add_array(const struct byte_source *source, struct file_contents *contents,
                          const char *name, uint64_t rows, uint64_t columns, struct array **array);

// Makes room for `count` values in all, with some to spare.
MUST_CHECK bool grow_array(const struct byte_source *source, struct array *array, uint64_t count);
void array_remove_first_row(struct array *array);

// `removed` is NULL, or gets the column.
void array_remove_column(struct array *array, uint64_t column, double *removed);

// Makes the last row of the file's only array a second array, of one column.
MUST_CHECK bool split_off_b(const struct byte_source *source, struct file_contents *contents);

MUST_CHECK bool add_row_label(const struct byte_source *source, struct file_contents *contents,
                              const char *text, size_t length);

static inline bool labels_rows(enum labels labels) {
    return labels == LABELS_ROWS || labels == LABELS_BOTH;
}

static inline bool labels_columns(enum labels labels) {
    return labels == LABELS_COLUMNS || labels == LABELS_BOTH;
}

// For the matrix n by n, or n by n + 1 with b last; for b, n rows or one row of n.
bool shape_fits(const struct file_contents *contents, uint64_t rows, uint64_t columns);
bool shape_fits_rhs(uint64_t n, uint64_t rows, uint64_t columns);

// Says why a shape does not fit, and is false. `n` is 0 for the matrix.
bool refuse_shape(const struct byte_source *source, uint64_t n, uint64_t rows, uint64_t columns);

// Refuses a size that is not a whole number from 1 to SYSTEM_ORDER_LIMIT.
MUST_CHECK bool validate_order(const struct byte_source *source, double claimed, uint64_t *n);

// Refuses a header that promises more numbers than the file has room for.
MUST_CHECK bool validate_count(const struct byte_source *source, uint64_t numbers);

// The place in `array` of the entry whose row and column, counted from 1, start the current row.
// `column` is NULL for a vector.
MUST_CHECK bool validate_entry(const struct rows *rows, const struct array *array, uint64_t *row,
                               uint64_t *column);
