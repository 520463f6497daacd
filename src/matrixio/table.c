// Tables, as numpy, MATLAB or a spreadsheet saves them: which rows are sizes, labels, A and b.
#include "matrixio/blocks.h"

#include <string.h>

static bool is_size_line(const struct array *array, const struct spelling *spelling) {
    return array->rows == 1 && array->columns <= 2 && spelling->all_plain && !*array->name;
}

static bool states_size(const double *size, uint64_t count, uint64_t rows, uint64_t columns) {
    if (count == 1) {
        return size[0] == (double)(rows == 1 ? columns : rows);
    }
    return size[0] == (double)rows && size[1] == (double)columns;
}

// Hand-outs put "ROWS COLUMNS" above a table. Above one of two columns it looks like a row.
static bool remove_size_lines(struct file_contents *contents, struct blocks *blocks) {
    bool removed = false;
    for (size_t i = contents->count; i-- > 0;) {
        struct array *array = &contents->arrays[i];
        const struct array *next = i + 1 < contents->count ? array + 1 : NULL;
        if (next && is_size_line(array, &blocks->spellings[i]) && next->rows * next->columns > 1 &&
            (next->rows > 1 || contents->for_rhs || i > 0) &&
            states_size(array->values, array->columns, next->rows, next->columns)) {
            contents_remove_array(contents, i);
            removed = true;
        } else if (array->columns == 2 && array->rows > 2 && blocks->spellings[i].first_row_plain &&
                   states_size(array->values, 2, array->rows - 1, 2) &&
                   !shape_fits(contents, array->rows, 2)) {
            array_remove_first_row(array);
            removed = true;
        }
    }
    return removed;
}

// A row for b has the length of A's rows, so only a blank line or a comment can set it apart.
static bool split_off_last_row(const struct lines *lines, const struct blocks *blocks,
                               struct file_contents *contents) {
    struct array *a = &contents->arrays[0];
    if (contents->for_rhs || contents->count > 1 || a->rows != a->columns + 1 || a->columns < 2 ||
        !blocks->last_row_apart || blocks->gaps > 1) {
        return true;
    }
    struct array *b = NULL;
    TRY(add_array(lines, contents, "", 1, a->columns, &b));
    memcpy(b->values, a->values + --a->rows * a->columns, a->columns * sizeof(double));
    return true;
}

// Rows of another length are a fault, unless they make up a b under a square A.
static bool validate_lengths(struct lines *lines, const struct blocks *blocks,
                             const struct file_contents *contents) {
    const struct array *a = &contents->arrays[0];
    const struct array *b = &contents->arrays[1];
    if (blocks->ragged.kind == ERROR_NONE || contents->count == 1 ||
        (!contents->for_rhs && contents->count == 2 && a->rows == a->columns && a->rows > 1 &&
         shape_fits_rhs(a->rows, b->rows, b->columns))) {
        return true;
    }
    if (contents->count == 2 && is_size_line(a, &blocks->spellings[0]) && b->rows > 1) {
        lines->number = a->first_line;
        return REFUSE(lines,
                      "too few numbers for a row, and not the size of the table below, which is "
                      "%" PRIu64 " by %" PRIu64,
                      b->rows, b->columns);
    }
    *lines->error = blocks->ragged;
    return false;
}

static bool names_fit(const struct heading *heading, const struct blocks *blocks, uint64_t count) {
    const char separator = heading->names.separator;
    return heading->names.count - heading->names.margin == count &&
           (blocks->separator ? separator == blocks->separator : strchr(" \t", separator) != NULL);
}

static bool validate_names(struct lines *lines, const struct heading *heading,
                           const struct blocks *blocks, const struct array *table) {
    const char *fault = NULL;
    if (heading->names.b_first && table->rows + 1 == table->columns &&
        names_fit(heading, blocks, table->columns)) {
        fault = "by its name, the first column holds b; move it to the end";
    } else if (heading->names.b_last && table->rows == table->columns && blocks->separator &&
               !heading->has_header && names_fit(heading, blocks, table->columns + 1)) {
        fault = "too few numbers: the column named for b has none";
    }
    if (fault) {
        lines->number = table->first_line;
        return REFUSE(lines, "%s", fault);
    }
    return true;
}

// In b's file, lines such as 1,5 are one column or two.
static bool could_be_decimal_commas(const struct rows *rows, const struct table_facts *facts,
                                    const struct file_contents *contents,
                                    const struct array *table) {
    TRY(contents->for_rhs && !contents->separating_commas && !facts->has_header &&
        !facts->has_row_labels && table->columns == 2 && table->rows == contents->n &&
        facts->spelling.all_plain && rows->notation.split_between_digits);
    for (uint64_t i = 0; i < table->rows; i++) {
        TRY(table->values[2 * i + 1] >= 0);
    }
    return true;
}

static bool validate_shape(const struct rows *rows, const struct heading *heading,
                           const struct blocks *blocks, const struct file_contents *contents) {
    const struct array *table = &contents->arrays[0];
    struct error *error = rows->lines.error;
    const bool fits = shape_fits(contents, table->rows, table->columns);
    const bool mostly_numbers = title_is_mostly_numbers(heading);
    const bool could_be_row =
        !contents->for_rhs && title_could_be_row(heading, table->columns, blocks->separator);
    if ((could_be_row && (mostly_numbers || table->rows != table->columns)) ||
        (mostly_numbers && !fits)) {
        return refuse_title(heading, error);
    }
    if (fits) {
        return true;
    }
    const bool one_row_more = !contents->for_rhs && table->rows == table->columns + 1;
    const bool near = table->rows <= table->columns + 1 && table->columns <= table->rows + 2;
    refuse_shape(contents, table->rows, table->columns, error);
    error_append(error, "%s%s%s",
                 one_row_more ? "; if its last row is b, put a blank line above that row" : "",
                 near && !contents->for_rhs ? "; if it has labels, pass --labels" : "",
                 rows_comma_advice(rows));
    lines_locate_error(&rows->lines);
    return false;
}

static bool settle_single_table(struct rows *rows, const struct heading *heading,
                                const struct blocks *blocks, struct file_contents *contents) {
    struct array *table = &contents->arrays[0];
    const bool unnamed = heading->title.numbers == 0 && table->columns > 1 &&
                         names_fit(heading, blocks, table->columns - 1);
    const struct table_facts facts = {
        .first_column_unnamed = unnamed,
        .printed_with_labels = blocks->has_footer || (unnamed && heading->names_aligned),
        .spelling = blocks->spellings[0],
        .has_header = heading->has_header ||
                      (table->columns > 1 && names_fit(heading, blocks, table->columns)),
        .has_row_labels = rows->label_cells > 0,
    };
    TRY(labels_settle(&rows->lines, &facts, contents, table));
    if (could_be_decimal_commas(rows, &facts, contents, table)) {
        return REFUSE(&rows->lines,
                      "this could be one column with decimal commas, or two columns; write decimal "
                      "points, put spaces between the columns, or pass --labels rows if the first "
                      "column holds labels");
    }
    return contents->for_rhs || validate_names(&rows->lines, heading, blocks, table);
}

bool table_read(struct rows *rows, const struct heading *heading, struct file_contents *contents) {
    struct lines *lines = &rows->lines;
    struct blocks blocks;
    TRY(blocks_read(rows, heading, contents, &blocks));
    const bool sized = remove_size_lines(contents, &blocks);
    TRY(validate_lengths(lines, &blocks, contents) && split_off_last_row(lines, &blocks, contents));
    if (heading->stated_rows > 0 && contents->arrays[0].rows != heading->stated_rows) {
        return REFUSE(lines, "too %s rows: %" PRIu64 ", with n = %" PRIu64 "%s",
                      contents->arrays[0].rows < heading->stated_rows ? "few" : "many",
                      contents->arrays[0].rows, heading->stated_rows, rows_comma_advice(rows));
    }
    if (contents->count > 1) {
        return true;
    }
    TRY(sized || !blocks.only_bare_rows || settle_single_table(rows, heading, &blocks, contents));
    return validate_shape(rows, heading, &blocks, contents);
}
