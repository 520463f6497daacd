// Gathers rows into arrays. A new one starts under a caption, at a bracket, or where the rows
// change their length, as they do when b follows A.
#include "matrixio/formats.h"

#include <math.h>
#include <string.h>

// A table of up to this many numbers is read to its end, so that a refusal can give its shape.
enum { COUNTED_NUMBERS = 1 << 20 };

struct table_scan {
    struct rows *rows;
    struct file_contents *contents;
    struct array *array;             // NULL between arrays
    struct rows first;               // as it was at the array's first row
    struct caption caption, pending; // of the array, and of the next
    uint64_t gaps;       // places between the array's rows that have blank lines or comments
    bool last_row_apart; // and one is above its last row
    struct empty_rows empty_inside, empty_around; // those as wide as the first array
    struct error ragged;                          // the first change of length, as a fault
};

static bool validate_row(const struct table_scan *scan) {
    struct rows *rows = scan->rows;
    const struct rows *first = &scan->first;
    const bool same_length = rows->count == scan->array->columns;
    if (rows->indent != first->indent) {
        rows->source->line =
            rows->indent > first->indent ? rows->source->line : scan->array->first_line;
        return REFUSE(rows->source,
                      "cell %" PRIu64 " is empty; write 0 for a zero, or pass --labels if the "
                      "table has labels",
                      min_u64(rows->indent, first->indent) + 1);
    }
    if (same_length && rows->tabs == first->tabs && rows->tab_pattern != first->tab_pattern) {
        return REFUSE(rows->source,
                      "other cells are empty here than on line %" PRIu64 "; write 0 for a zero",
                      scan->array->first_line);
    }
    return !same_length || rows->separator == first->separator || !*rows_comma_advice(rows) ||
           REFUSE(rows->source, "this line's separators differ from those of line %" PRIu64 "%s",
                  scan->array->first_line, rows_comma_advice(rows));
}

// Puts the last array to the right of the one before it.
static bool join_columns(const struct byte_source *source, struct file_contents *contents,
                         uint64_t first_column) {
    struct array *right = &contents->arrays[contents->count - 1];
    struct array *left = contents->count > 1 ? right - 1 : NULL;
    if (!left || left->columns + 1 != first_column || left->rows != right->rows) {
        return REFUSE(source,
                      "the block from column %" PRIu64 " does not continue the one above it",
                      first_column);
    }
    const uint64_t columns = left->columns + right->columns;
    TRY(grow_array(source, left, left->rows * columns));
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

static bool end_array(struct table_scan *scan) {
    const struct byte_source *source = scan->rows->source;
    const struct caption *caption = &scan->caption;
    struct array *array = scan->array;
    scan->array = NULL;
    for (uint64_t i = 0; array && caption->scale != 0 && i < array->rows * array->columns; i++) {
        array->values[i] *= caption->scale;
        if (!isfinite(array->values[i])) {
            return REFUSE(source, "the scale factor takes a number beyond the range of fp64");
        }
    }
    if (!array || caption->first_column == 0) {
        return true;
    }
    if (caption->last_column - caption->first_column + 1 != array->columns) {
        return REFUSE(source,
                      "the block of columns %" PRIu64 " through %" PRIu64 " has %" PRIu64
                      " numbers in a row",
                      caption->first_column, caption->last_column, array->columns);
    }
    return caption->first_column == 1 ||
           join_columns(source, scan->contents, caption->first_column);
}

// Hand-outs put a size above a table or a vector.
static bool states_size(const struct array *size, uint64_t rows, uint64_t columns) {
    return size->columns == 1 ? size->values[0] == (double)(rows == 1 ? columns : rows)
                              : size->columns == 2 && size->values[0] == (double)rows &&
                                    size->values[1] == (double)columns;
}

static bool begin_array(struct table_scan *scan) {
    const struct rows *rows = scan->rows;
    if (rows->count > SYSTEM_ORDER_LIMIT + 1) {
        return REFUSE(rows->source,
                      "a row of %" PRIu64 " numbers is too long: the limit on n is %d", rows->count,
                      SYSTEM_ORDER_LIMIT);
    }
    if (scan->contents->count == ARRAY_LIMIT && scan->ragged.kind != ERROR_NONE) {
        *rows->source->error = scan->ragged;
        return false;
    }
    if (scan->pending.first_column > 1) {
        scan->pending.scale = scan->caption.scale;
    }
    scan->caption = scan->pending;
    scan->pending = (struct caption){0};
    scan->first = *rows;
    scan->gaps = 0;
    scan->contents->form.is_bare &= scan->caption.scale == 0 && scan->caption.first_column == 0;
    struct array *array = NULL;
    TRY(add_array(rows->source, scan->contents, scan->caption.name, 0, rows->count, &array));
    scan->array = array;
    return true;
}

static bool note_form(const struct rows *rows, bool first, struct file_contents *contents) {
    struct table_form *form = &contents->form;
    if (first) {
        form->separator = rows->separator;
        form->delimited = rows->separator || rows->tabs;
        form->first_row_plain = form->first_column_plain = form->first_column_quoted = true;
    }
    for (uint64_t j = 0; j < rows->count; j++) {
        form->first_row_plain &= !first || rows->cells[j].plain;
        form->any_plain_inside |= !first && (j > 0 || rows->count == 1) && rows->cells[j].plain;
    }
    const char *start = skip_blanks(rows->source->text);
    const char *closing = *start == '"' ? strchr(start + 1, '"') : NULL;
    form->first_column_plain &= rows->cells[0].plain;
    form->first_column_quoted &= closing && !strchr(closing + 1, '"') && rows->cells[0].plain;
    return !rows->label_cells ||
           add_row_label(rows->source, contents, rows->label, rows->label_length);
}

static void note_empty_rows(struct table_scan *scan, bool inside) {
    struct empty_rows *found = &scan->rows->empty;
    struct empty_rows *sum = inside ? &scan->empty_inside : &scan->empty_around;
    const uint64_t columns = scan->contents->arrays[0].columns;
    if (found->count > 0 &&
        (found->only_spaces ? inside && !scan->contents->form.delimited && found->cells == columns
                            : found->cells >= columns)) {
        sum->count += found->count;
        sum->line = found->line;
    }
    found->count = 0;
}

static bool store_row(struct table_scan *scan) {
    const struct rows *rows = scan->rows;
    struct file_contents *contents = scan->contents;
    struct array *array = scan->array;
    const uint64_t columns = array->columns;
    const uint64_t n = max_u64(contents->n, array > contents->arrays ? array[-1].rows : 0);
    const uint64_t expected = max_u64(max_u64(columns, n) + 2, COUNTED_NUMBERS / columns);
    if (array->rows > SYSTEM_ORDER_LIMIT ||
        (array->rows == expected && !scan->caption.first_column)) {
        return REFUSE(rows->source,
                      "too many rows: more than %" PRIu64 " of length %" PRIu64
                      "; the matrix must be square, and the limit on n is %d",
                      array->rows, columns, SYSTEM_ORDER_LIMIT);
    }
    // A second row suggests a square, and taking its memory at once spares copying it.
    const bool square = array->rows == 1 && !contents->for_rhs &&
                        source_can_hold(rows->source, (columns - 1) * columns);
    TRY(grow_array(rows->source, array, (square ? columns + 2 : array->rows + 1) * columns));
    for (uint64_t j = 0; j < columns; j++) {
        array->values[array->rows * columns + j] = rows->cells[j].value;
    }
    TRY(contents->count > 1 || note_form(rows, array->rows == 0, contents));
    // A spreadsheet has empty rows under a title, and above a table with a margin.
    const uint64_t names = contents->form.names.count;
    if (array->rows == 0 && (names ? names < columns : rows->indent > 0)) {
        scan->rows->empty.count = 0;
    }
    note_empty_rows(scan, array->rows > 0);
    scan->last_row_apart = array->rows > 0 && rows->source->line > array->last_line + 1;
    scan->gaps += scan->last_row_apart;
    array->last_line = rows->source->line;
    array->rows++;
    return true;
}

static bool add_row(struct table_scan *scan) {
    const struct rows *rows = scan->rows;
    const struct array *array = scan->array;
    TRY(!array || validate_row(scan));
    if (array && rows->count != array->columns) {
        if (scan->ragged.kind == ERROR_NONE) {
            error_record(&scan->ragged, ERROR_INPUT,
                         "%s:%" PRIu64 ": too %s numbers: %" PRIu64 " on this line, but %" PRIu64
                         " on line %" PRIu64 "%s",
                         rows->source->name, rows->source->line,
                         rows->count < array->columns ? "few" : "many", rows->count, array->columns,
                         array->first_line, rows_comma_advice(rows));
        }
        TRY(end_array(scan));
    }
    return (scan->array || begin_array(scan)) && store_row(scan);
}

static bool read_line(struct table_scan *scan) {
    struct rows *rows = scan->rows;
    struct file_contents *contents = scan->contents;
    const char *line = rows->source->text;
    note_b_at_prompt(rows->source, contents);
    if (caption_read(line, &scan->pending)) {
        return end_array(scan);
    }
    if (starts_with(line, "dtype: ") || (starts_with(line, "Name: ") && strstr(line, "dtype: "))) {
        contents->form.printed_with_labels = true; // a pandas Series
        return true;
    }
    if (!starts_bracketed_array(line)) {
        return rows_parse_line(rows) && (rows->count == 0 || add_row(scan));
    }
    if (scan->pending.scale != 0) {
        return REFUSE(rows->source, "a factor stands before this array; multiply it in");
    }
    TRY(end_array(scan) && bracketed_array_read(rows, scan->pending.name, contents));
    scan->pending = (struct caption){0};
    contents->form.is_bare = false;
    return true;
}

// Above a table of one or two columns, a size looks like a row.
static void remove_sizes(struct file_contents *contents) {
    for (size_t i = contents->count; i-- > 0;) {
        struct array *array = &contents->arrays[i];
        const struct array *next = i + 1 < contents->count ? array + 1 : NULL;
        if (next && array->rows == 1 && (!*array->name || i > 0) &&
            next->rows * next->columns > 1 && (next->rows > 1 || contents->for_rhs || i > 0) &&
            states_size(array, next->rows, next->columns)) {
            contents_remove_array(contents, i);
        } else if ((array->columns == 2 || contents->for_rhs) && array->rows > 2 &&
                   contents->label_count == 0 &&
                   states_size(array, array->rows - 1, array->columns) &&
                   (i > 0 ? array->rows == array[-1].rows + 1
                          : !shape_fits(contents, array->rows, array->columns))) {
            array_remove_first_row(array);
        } else {
            continue;
        }
        contents->form = (struct table_form){0};
    }
}

// Rows of another length are a fault, unless they make up a b under a square A. A row for b has the
// length of A's rows, so only a blank line or a comment can set it apart.
static bool find_b_below(const struct table_scan *scan) {
    struct file_contents *contents = scan->contents;
    struct byte_source *source = scan->rows->source;
    struct array *a = &contents->arrays[0];
    struct array *b = &contents->arrays[1];
    if (contents->count == 1 && !contents->for_rhs && a->rows == a->columns + 1 && a->columns > 1 &&
        scan->last_row_apart && scan->gaps == 1) {
        TRY(split_off_b(source, contents));
    }
    const uint64_t n = a->columns - (labels_rows(contents->labels) && a->columns > a->rows);
    if (scan->ragged.kind == ERROR_NONE || contents->count == 1 ||
        (!contents->for_rhs && contents->count == 2 && n > 1 &&
         shape_fits_rhs(n, b->rows, b->columns) &&
         (a->rows == n || (a->rows == n + 1 && labels_columns(contents->labels))))) {
        return true;
    }
    if (contents->count == 2 && a->rows == 1 && a->columns <= 2 && b->rows > 1) {
        source->line = a->first_line;
        return REFUSE(source,
                      "too few numbers for a row, and not the size of the table below, which is "
                      "%" PRIu64 " by %" PRIu64,
                      b->rows, b->columns);
    }
    *source->error = scan->ragged;
    return false;
}

// In b's file, lines such as 1,5 are one column or two.
static bool could_be_decimal_commas(const struct rows *rows, const struct file_contents *contents) {
    const struct array *table = &contents->arrays[0];
    const struct table_form *form = &contents->form;
    bool could = contents->matrix && !contents->matrix->separating_commas && form->is_bare &&
                 form->names.separator != ',' && !labels_rows(contents->labels) &&
                 table->columns == 2 && table->rows == contents->n && !rows->notation.point_line &&
                 rows->notation.split_between_digits;
    for (uint64_t i = 0; could && i < table->rows; i++) {
        could = table->values[2 * i + 1] >= 0;
    }
    return could;
}

bool table_read(struct rows *rows, struct caption caption, uint64_t n,
                struct file_contents *contents) {
    struct byte_source *source = rows->source;
    struct table_scan scan = {.rows = rows, .contents = contents, .pending = caption};
    contents->form.is_bare = contents->count == 0;
    TRY((rows->count > 0 ? add_row(&scan) : read_line(&scan)) && lines_next(source));
    while (source->text) {
        TRY(read_line(&scan) && lines_next(source));
    }
    if (scan.pending.seen) {
        return REFUSE(source, "the file ends with a caption that has no numbers under it");
    }
    TRY(end_array(&scan));
    contents->form.comma_advice = rows_comma_advice(rows);
    note_empty_rows(&scan, false);
    const struct empty_rows *empty =
        scan.empty_inside.count ? &scan.empty_inside : &scan.empty_around;
    contents->form.empty_row = empty->count == 1 && n == 0 ? empty->line : 0;
    remove_sizes(contents);
    TRY(find_b_below(&scan));
    const uint64_t found = contents->arrays[0].rows;
    if (n > 0 && found != n) {
        return REFUSE(source, "too %s rows: %" PRIu64 ", with n = %" PRIu64 "%s",
                      found < n ? "few" : "many", found, n, rows_comma_advice(rows));
    }
    return !could_be_decimal_commas(rows, contents) ||
           REFUSE(source,
                  "this could be one column with decimal commas, or two columns; write "
                  "decimal points, put spaces between the columns, or pass --labels rows if "
                  "the first column holds labels");
}
