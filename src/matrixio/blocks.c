#include "matrixio/blocks.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

// A table of up to this many numbers is read to its end, so that a refusal can give its shape.
enum { COUNTED_NUMBERS = 1 << 20 };

struct scan {
    struct rows *rows;
    const struct heading *heading;
    struct file_contents *contents;
    struct blocks *blocks;
    struct array *array; // NULL between arrays
    uint64_t indent;
    char separator;
    struct caption caption, pending; // of the array, and of the next
    uint64_t labelled_rows;
    double first_label; // NaN if it is text
};

// Labels that no header vouches for could be values, unless they are all text or count the rows.
static bool validate_label(struct scan *scan) {
    const struct rows *rows = scan->rows;
    struct number number = {0};
    const bool text = !number_scan(rows->label, false, &number);
    if (scan->labelled_rows == 0) {
        scan->first_label = text ? NAN : number.value;
    }
    const double expected = scan->first_label + (double)scan->labelled_rows++;
    const bool counts = number.plain && number.value == expected &&
                        (scan->first_label == 0 || scan->first_label == 1);
    return (text ? isnan(expected) : counts) ||
           REFUSE(&rows->lines, "the first line seems to name the columns, but the first column "
                                "does not look like labels; pass --labels both if it holds them");
}

static bool validate_row(const struct scan *scan) {
    struct rows *rows = scan->rows;
    const struct array *array = scan->array;
    if (rows->indent != scan->indent) {
        rows->lines.number = rows->indent > scan->indent ? rows->lines.number : array->first_line;
        return REFUSE(&rows->lines,
                      "cell %" PRIu64 " is empty; write 0 for a zero, or pass --labels if the "
                      "table has labels",
                      min_u64(rows->indent, scan->indent) + 1);
    }
    if (rows->count == array->columns && rows->separator != scan->separator &&
        *rows_comma_advice(rows)) {
        return REFUSE(&rows->lines,
                      "this line's separators differ from those of line %" PRIu64 "%s",
                      array->first_line, rows_comma_advice(rows));
    }
    return true;
}

static void note_change_of_length(const struct scan *scan) {
    const struct rows *rows = scan->rows;
    const struct array *array = scan->array;
    struct error *ragged = &scan->blocks->ragged;
    if (ragged->kind == ERROR_NONE) {
        error_record(ragged, ERROR_INPUT,
                     "%s:%" PRIu64 ": too %s numbers: %" PRIu64 " on this line, but %" PRIu64
                     " on line %" PRIu64 "%s",
                     rows->lines.source->name, rows->lines.number,
                     rows->count < array->columns ? "few" : "many", rows->count, array->columns,
                     array->first_line, rows_comma_advice(rows));
    }
}

static bool apply_scale(const struct lines *lines, double scale, struct array *array) {
    for (uint64_t i = 0; i < array->rows * array->columns; i++) {
        array->values[i] *= scale;
        TRY(isfinite(array->values[i]) ||
            REFUSE(lines, "the scale factor takes a number beyond the range of fp64"));
    }
    return true;
}

// Puts the last array to the right of the one before it.
static bool join_columns(const struct lines *lines, struct file_contents *contents,
                         uint64_t first_column) {
    struct array *right = &contents->arrays[contents->count - 1];
    struct array *left = contents->count > 1 ? right - 1 : NULL;
    if (!left || left->columns + 1 != first_column || left->rows != right->rows) {
        return REFUSE(lines, "the block from column %" PRIu64 " does not continue the one above it",
                      first_column);
    }
    const uint64_t columns = left->columns + right->columns;
    TRY(grow_array(lines, left, left->rows * columns));
    for (uint64_t i = left->rows; i-- > 0;) {
        double *row = left->values + i * columns;
        memmove(row, left->values + i * left->columns, left->columns * sizeof *row);
        memcpy(row + left->columns, right->values + i * right->columns,
               right->columns * sizeof *row);
    }
    left->columns = columns;
    left->last_line = right->last_line;
    contents_remove_array(contents, contents->count - 1);
    return true;
}

static bool end_array(struct scan *scan) {
    const struct lines *lines = &scan->rows->lines;
    const struct caption *caption = &scan->caption;
    struct array *array = scan->array;
    scan->array = NULL;
    if (!array) {
        return true;
    }
    TRY(caption->scale == 0 || apply_scale(lines, caption->scale, array));
    if (caption->first_column &&
        caption->last_column - caption->first_column + 1 != array->columns) {
        return REFUSE(lines,
                      "the block of columns %" PRIu64 " through %" PRIu64 " has %" PRIu64
                      " numbers in a row",
                      caption->first_column, caption->last_column, array->columns);
    }
    return caption->first_column <= 1 || join_columns(lines, scan->contents, caption->first_column);
}

static bool begin_array(struct scan *scan) {
    const struct rows *rows = scan->rows;
    struct blocks *blocks = scan->blocks;
    if (rows->count > SYSTEM_ORDER_LIMIT + 1) {
        return REFUSE(&rows->lines,
                      "a row of %" PRIu64 " numbers is too long: the limit on n is %d", rows->count,
                      SYSTEM_ORDER_LIMIT);
    }
    if (scan->contents->count == ARRAY_LIMIT && blocks->ragged.kind != ERROR_NONE) {
        *rows->lines.error = blocks->ragged;
        return false;
    }
    if (scan->pending.first_column > 1) {
        scan->pending.scale = scan->caption.scale;
    }
    scan->caption = scan->pending;
    scan->pending = (struct caption){0};
    scan->indent = rows->indent;
    scan->separator = rows->separator;
    blocks->separator = (char)(scan->contents->count == 0 ? rows->separator : blocks->separator);
    blocks->gaps = 0;
    blocks->only_bare_rows &= scan->caption.scale == 0 && scan->caption.first_column == 0;
    struct array *array = NULL;
    TRY(add_array(&rows->lines, scan->contents, scan->caption.name, 0, rows->count, &array));
    scan->array = array;
    return true;
}

static uint64_t row_limit(const struct scan *scan) {
    const struct array *array = scan->array;
    const struct array *previous = array > scan->contents->arrays ? array - 1 : NULL;
    const uint64_t n = max_u64(scan->contents->n, previous ? previous->rows : 0);
    const uint64_t expected =
        max_u64(max_u64(array->columns, n) + 2, COUNTED_NUMBERS / array->columns);
    return min_u64(scan->caption.first_column ? UINT64_MAX : expected, SYSTEM_ORDER_LIMIT + 1);
}

static bool store_row(struct scan *scan) {
    const struct rows *rows = scan->rows;
    struct array *array = scan->array;
    const uint64_t columns = array->columns;
    if (array->rows == row_limit(scan)) {
        return REFUSE(&rows->lines,
                      "too many rows: more than %" PRIu64 " of length %" PRIu64
                      "; the matrix must be square, and the limit on n is %d",
                      array->rows, columns, SYSTEM_ORDER_LIMIT);
    }
    // A second row suggests a square, and taking its memory at once spares copying it.
    const bool square = array->rows == 1 && !scan->contents->for_rhs &&
                        lines_can_hold(&rows->lines, (columns - 1) * columns);
    TRY(grow_array(&rows->lines, array, (square ? columns + 2 : array->rows + 1) * columns));
    for (uint64_t j = 0; j < columns; j++) {
        array->values[array->rows * columns + j] = rows->cells[j].value;
    }
    struct blocks *blocks = scan->blocks;
    spelling_add_row(&blocks->spellings[array - scan->contents->arrays], rows, array->rows == 0);
    blocks->last_row_apart = array->rows > 0 && rows->lines.number > array->last_line + 1;
    blocks->gaps += blocks->last_row_apart;
    array->last_line = rows->lines.number;
    array->rows++;
    return true;
}

static bool add_row(struct scan *scan) {
    const struct rows *rows = scan->rows;
    TRY(rows->label_cells == 0 || scan->heading->labels_certain || validate_label(scan));
    TRY(!scan->array || validate_row(scan));
    if (scan->array && rows->count != scan->array->columns) {
        note_change_of_length(scan);
        TRY(end_array(scan));
    }
    return (scan->array || begin_array(scan)) && store_row(scan);
}

// A printed Series ends with "dtype: float64" or "Name: b, dtype: float64".
static bool is_pandas_footer(const char *line) {
    return strncmp(line, "dtype: ", strlen("dtype: ")) == 0 ||
           (strncmp(line, "Name: ", strlen("Name: ")) == 0 && strstr(line, "dtype: "));
}

// "Vector b:" is a caption like "b:".
static const char *skip_noun(const char *line) {
    const char *start = skip_blanks(line);
    const size_t length = strcspn(start, " ");
    return word_index(start, length, (const char *const[]){"matrix", "vector", NULL}) >= 0 &&
                   isalpha((unsigned char)*skip_blanks(start + length))
               ? start + length
               : line;
}

static bool read_line(struct scan *scan) {
    struct rows *rows = scan->rows;
    if (caption_read(skip_noun(rows->lines.text), &scan->pending)) {
        return end_array(scan);
    }
    if (is_pandas_footer(rows->lines.text)) {
        scan->blocks->has_footer = true;
        return true;
    }
    if (!starts_bracketed_array(rows->lines.text)) {
        return rows_parse_line(rows) && (rows->count == 0 || add_row(scan));
    }
    TRY(end_array(scan) && bracketed_array_read(rows, scan->pending.name, scan->contents));
    scan->pending = (struct caption){0};
    scan->blocks->only_bare_rows = false;
    return true;
}

bool blocks_read(struct rows *rows, const struct heading *heading, struct file_contents *contents,
                 struct blocks *blocks) {
    *blocks = (struct blocks){.only_bare_rows = true};
    struct scan scan = {.rows = rows,
                        .heading = heading,
                        .contents = contents,
                        .blocks = blocks,
                        .pending = heading->caption};
    TRY(heading->end == HEADING_AT_ROW ? add_row(&scan) : read_line(&scan));
    TRY(lines_next(&rows->lines));
    while (rows->lines.text) {
        TRY(read_line(&scan) && lines_next(&rows->lines));
    }
    if (scan.pending.seen) {
        return REFUSE(&rows->lines, "the file ends with a caption that has no numbers under it");
    }
    return end_array(&scan);
}
