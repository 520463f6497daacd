// Every number in a table is accounted for. A first row or column is left out where the table's
// form proves it labels, or --labels says so. Where it could be either, the file is refused.
#include "matrixio/formats.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

// How far a run of 1, 2, 3 may go, and still be what somebody typed as values.
enum { TYPED_UNDER_NAMES = 2, TYPED_IN_ROW = 3, TYPED_IN_COLUMN = 6 };

struct table_view {
    struct byte_source *source;
    struct file_contents *contents;
    struct table_form form;
    struct array *array;
    enum labels labels; // as far as they are meant for this file
    bool automatic;     // they have not settled it
};

// A table's first row or column.
struct edge {
    const double *values;
    uint64_t count, stride;
    bool plain;
    bool set_apart; // its numbers are plain, and none inside the table is
};

static bool has_step(struct edge edge, double step) {
    bool even = edge.plain;
    for (uint64_t i = 1; even && i < edge.count; i++) {
        even = edge.values[i * edge.stride] == edge.values[0] + (double)i * step;
    }
    return even;
}

static bool counts_from(struct edge edge, double start) {
    return edge.values[0] == start && has_step(edge, 1);
}

// As an index is after its table has been filtered or shuffled. All lie below `limit`.
static bool are_distinct(struct edge edge, double limit) {
    bool distinct = edge.plain;
    for (uint64_t i = 0; distinct && i < edge.count; i++) {
        const double value = edge.values[i * edge.stride];
        distinct = value >= 0 && value < limit;
        for (uint64_t earlier = 0; distinct && earlier < i; earlier++) {
            distinct = value != edge.values[earlier * edge.stride];
        }
    }
    return distinct;
}

static bool is_like_index(struct edge edge, uint64_t typed_limit) {
    const double first = edge.values[0];
    const double step = edge.count > 1 ? edge.values[edge.stride] - first : 0;
    if (step > 0 && first >= FIRST_YEAR && first <= LAST_YEAR && step <= 10 &&
        has_step(edge, step)) {
        return true;
    }
    if (step == 1 && first >= 0 && has_step(edge, 1)) {
        return first == 0 ? edge.count > 2 || edge.set_apart || typed_limit == TYPED_UNDER_NAMES
                          : edge.count > (edge.set_apart ? min_u64(typed_limit, 3) : typed_limit);
    }
    return edge.count > (edge.set_apart ? 2 : 3) &&
           are_distinct(edge, edge.set_apart ? INFINITY : (double)edge.count);
}

static struct edge first_row(const struct table_view *table) {
    const bool plain = table->form.first_row_plain;
    return (struct edge){table->array->values, table->array->columns, 1, plain,
                         plain && !table->form.any_plain_inside};
}

static struct edge first_column(const struct table_view *table) {
    const bool plain = table->form.first_column_plain;
    return (struct edge){table->array->values, table->array->rows, table->array->columns, plain,
                         plain && !table->form.any_plain_inside};
}

static struct edge past_corner(struct edge edge) {
    return (struct edge){edge.values + edge.stride, edge.count - 1, edge.stride,
                         .plain = edge.plain};
}

static bool fits_without(const struct table_view *table, uint64_t rows, uint64_t columns) {
    const struct array *array = table->array;
    return array->rows > rows && array->columns > columns &&
           shape_fits(table->contents, array->rows - rows, array->columns - columns);
}

// Whether the line above has so many names, divided as the rows are.
static bool names_fit(const struct table_form *form, uint64_t columns) {
    const uint64_t count = form->names.count - form->names.margin;
    return form->is_bare && count > 0 && count >= columns && count <= columns + form->label_cells &&
           (form->separator
                ? form->names.separator == form->separator || (count == 1 && form->names.b_place)
                : strchr(" \t", form->names.separator) != NULL);
}

static bool refuse_edge(const struct table_view *table, const char *edge, const char *labels) {
    return REFUSE(table->source,
                  "the first %s could hold labels or values; pass --labels %s if it holds labels, "
                  "or --labels none if it holds values",
                  edge, labels);
}

static bool settle_first_row(struct table_view *table) {
    struct file_contents *contents = table->contents;
    struct array *array = table->array;
    const struct table_form *form = &table->form;
    const bool named = form->has_header || (array->columns > 1 && names_fit(form, array->columns));
    contents->labels_used |= labels_columns(table->labels) && named;
    if (labels_columns(table->labels) && !named && array->rows > 1 &&
        !(contents->for_rhs && array->rows == contents->n)) {
        array_remove_first_row(array);
        contents->labels_used = true;
        return true;
    }
    contents->had_header = form->has_header;
    if (!table->automatic || form->has_header) {
        return true;
    }
    struct edge row = first_row(table);
    if (contents->matrix && contents->matrix->first_row_like_header && array->rows == contents->n &&
        counts_from(row, 0)) {
        return refuse_edge(table, "row, here and in the matrix,", "columns");
    }
    // Labels on both edges, with a zero in the corner.
    if (row.count > 3 && array->rows > 3 && !contents->for_rhs && fits_without(table, 1, 1) &&
        row.values[0] == 0 && has_step(past_corner(row), 1) &&
        has_step(past_corner(first_column(table)), 1)) {
        return refuse_edge(table, "row and column", "both");
    }
    // pandas' concat numbers the columns of A, and starts again at b.
    row.count -= row.count > 2 && row.values[row.count - 1] == 0 && row.values[0] == 0;
    const bool like_header = is_like_index(row, row.set_apart ? TYPED_UNDER_NAMES : TYPED_IN_ROW);
    contents->first_row_like_header = like_header && fits_without(table, 1, 0);
    if (!fits_without(table, 1, 0) || fits_without(table, 0, 0)) {
        // With --rhs, the length of b settles it; and a table that is called A holds no b.
        return !contents->first_row_like_header || contents->rhs_elsewhere ||
               strcmp(array->name, "A") == 0 || refuse_edge(table, "row", "columns");
    }
    // As pandas writes a table without its index. It has no other reading.
    if ((counts_from(row, 0) && (row.set_apart || form->delimited ||
                                 (contents->matrix && contents->matrix->had_header))) ||
        (counts_from(row, 1) && row.set_apart && row.count > 1)) {
        array_remove_first_row(array);
        contents->had_header = true;
        contents->first_row_like_header = false;
    }
    return true;
}

static bool take_row_labels(struct table_view *table) {
    struct array *array = table->array;
    table->form.label_cells = 1;
    table->form.has_header |=
        !table->form.names_in_comment && names_fit(&table->form, array->columns - 1);
    for (uint64_t i = 0; i < array->rows; i++) {
        char text[32];
        const int length = snprintf(text, sizeof text, "%.17g", array->values[i * array->columns]);
        TRY(add_row_label(table->source, table->contents, text, (size_t)length));
    }
    array_remove_column(array, 0, NULL);
    return true;
}

// Whether the header has a name for each column but the first.
static bool lacks_corner(const struct table_view *table) {
    const struct table_form *form = &table->form;
    return names_fit(form, table->array->columns - 1) && !form->names_in_comment &&
           (!form->separator || form->names.padded < form->first_row.padded);
}

// Whether b's first column starts as the matrix's labels do.
static bool repeats_labels_of_matrix(const struct table_view *table) {
    const struct file_contents *matrix = table->contents->matrix;
    const struct array *b = table->array;
    return matrix && matrix->label_count == b->rows && b->rows > 1 &&
           matrix->row_labels[0].number == b->values[0] &&
           matrix->row_labels[1].number == b->values[b->columns];
}

// A title may have one word fewer than the rows have numbers, so a missing corner needs support.
static bool proves_row_labels(const struct table_view *table, bool counts, bool distinct) {
    const struct table_form *form = &table->form;
    const struct line_cells *names = &form->names;
    if (form->first_column_quoted || !distinct) {
        return form->first_column_quoted;
    }
    if (table->contents->for_rhs) {
        const bool beside_b = names->b_place == 1 && table->array->columns == 2;
        return form->printed_with_labels ||
               (lacks_corner(table) && (counts || beside_b || names->numbered)) ||
               (form->has_header && (beside_b || repeats_labels_of_matrix(table)));
    }
    const bool is_header = counts || form->delimited || names->series || names->b_place > 0;
    return lacks_corner(table) && (form->printed_with_labels || names->numbered ||
                                   (is_header && !fits_without(table, 0, 0)));
}

static bool may_have_row_labels(const struct table_view *table, bool counts, bool distinct) {
    const struct table_form *form = &table->form;
    const struct line_cells *names = &form->names;
    const bool for_rhs = table->contents->for_rhs;
    const bool all_named = names_fit(form, table->array->columns);
    const bool named = all_named && form->has_header;
    if (named && names->b_place > 0 && !for_rhs) {
        return false; // then it takes all the other columns to make the matrix square
    }
    const struct edge column = first_column(table);
    const double step = column.count > 2 ? column.values[column.stride] - column.values[0] : 0;
    return (named && step > 0 && has_step(column, step)) ||
           is_like_index(column, named || for_rhs ? TYPED_UNDER_NAMES : TYPED_IN_COLUMN) ||
           (lacks_corner(table) &&
            (counts || (distinct && (form->separator || (names->series && names->count > 1))))) ||
           (all_named && names->name_then_series && names->b_place == 0 && names->count > 2) ||
           repeats_labels_of_matrix(table);
}

static bool settle_first_column(struct table_view *table) {
    struct file_contents *contents = table->contents;
    const bool stated = labels_rows(table->labels);
    if (table->form.label_cells > 0) {
        contents->labels_used |= stated;
        return stated || !table->form.labels_unproven || contents->labels_count_rows ||
               contents->labels_are_names ||
               REFUSE(table->source, "the first line seems to name the columns, but the first "
                                     "column does not look like labels; pass --labels both if it "
                                     "holds them");
    }
    const struct edge column = first_column(table);
    const bool counts = counts_from(column, 0) || counts_from(column, 1);
    // Where the matrix has the labels that were stated, b's file need not have them too.
    if (stated && table->array->columns > 1 &&
        (!contents->matrix || !contents->matrix->labels_used || counts ||
         may_have_row_labels(table, false, false))) {
        contents->labels_used = true;
        return take_row_labels(table);
    }
    if (!table->automatic || !fits_without(table, 0, 1)) {
        return true;
    }
    const bool distinct = are_distinct(column, INFINITY);
    if (proves_row_labels(table, counts, distinct)) {
        return take_row_labels(table);
    }
    return !fits_without(table, 0, 0) || !may_have_row_labels(table, counts, distinct) ||
           refuse_edge(table, "column", "rows");
}

// A column named b is b.
static bool settle_named_b(const struct table_view *table) {
    const struct table_form *form = &table->form;
    const struct array *array = table->array;
    const uint64_t place = form->names.b_place;
    if (place == 0 || place > array->columns || !names_fit(form, array->columns)) {
        return true;
    }
    if (table->contents->for_rhs) {
        return array->columns == 1 || !table->automatic || !form->has_header ||
               refuse_edge(table, "column", "rows");
    }
    if (array->rows + 1 != array->columns) {
        const bool terse = !form->names_in_comment &&
                           (form->names.indented || form->names.width < 3 * form->names.count);
        return !(form->has_header || terse) || array->rows != array->columns ||
               REFUSE(table->source,
                      "a column is named b, and without it the matrix is not square");
    }
    if (!form->has_header && place > 1) {
        return REFUSE(table->source,
                      "the line above seems to name a column b that is not the last; "
                      "move that column to the end, or delete the line");
    }
    table->contents->columns_after_b = place - 1;
    return true;
}

// A square table that has lost a row looks like a smaller system with its b.
static bool refuse_lost_row(struct table_view *table, uint64_t columns) {
    const struct table_form *form = &table->form;
    const bool one_short = table->contents->count == 1 && !table->contents->for_rhs &&
                           table->array->rows + 1 == table->array->columns;
    const bool fits = shape_fits(table->contents, table->array->rows, table->array->columns);
    for (const struct title *title = form->titles; title < form->titles + 2; title++) {
        const bool alike = title->separator == form->separator && title->words >= columns;
        const bool ran_together = title->numbers == title->words && 2 * title->words >= columns;
        const bool mostly_numbers = 2 * title->numbers > title->words;
        const bool like_row =
            ran_together ||
            (alike && (title->words == columns || 3 * title->numbers >= title->words));
        const bool settled =
            title->numbers == 0 || (title->is_header && labels_columns(table->labels));
        if (!settled &&
            ((one_short && like_row) ||
             (mostly_numbers && (!fits || (alike && columns > 1 && !title->is_header))))) {
            return FAIL(table->source->error, ERROR_INPUT,
                        "%s; if this line is a title, start it with #", title->fault.message);
        }
    }
    if (!one_short || !form->empty_row || table->labels == LABELS_NONE ||
        (form->names.b_place > 0 && names_fit(form, table->array->columns))) {
        return true;
    }
    table->source->line = form->empty_row;
    return REFUSE(table->source,
                  "this row is empty, and with it the table would be square; fill it "
                  "in, or if it is no row, delete it or pass --labels none");
}

static bool validate_shape(struct table_view *table) {
    const struct file_contents *contents = table->contents;
    const uint64_t rows = table->array->rows;
    const uint64_t columns = table->array->columns;
    const struct table_form *form = &table->form;
    table->source->line = table->array->last_line;
    if (shape_fits(contents, rows, columns)) {
        return !contents->rhs_elsewhere || rows == columns || table->labels != LABELS_AUTO ||
               (form->names.b_place > 0 && names_fit(form, columns)) ||
               REFUSE(table->source, "with --rhs, a column of this table would go unused; pass "
                                     "--labels rows if the first holds labels, or --labels none if "
                                     "--rhs is to replace the last");
    }
    refuse_shape(table->source, contents->n, rows, columns);
    const bool row = fits_without(table, 1, 0);
    error_append(
        table->source->error, "%s%s%s",
        row && !contents->for_rhs ? "; if its last row is b, put a blank line above that row" : "",
        row                         ? "; if the first row holds labels, pass --labels columns"
        : fits_without(table, 0, 1) ? "; if the first column holds labels, pass --labels rows"
                                    : "",
        form->comma_advice ? form->comma_advice : "");
    return false;
}

bool labels_settle(struct byte_source *source, struct file_contents *contents,
                   struct array *array) {
    struct table_view table = {.source = source, .contents = contents, .array = array};
    source->line = array->first_line;
    if (array == contents->arrays) {
        table.form = contents->form;
    }
    const struct line_cells *names = &table.form.names;
    const uint64_t columns = array->columns;
    table.form.has_header |= names_fit(&table.form, columns) && columns > 1 &&
                             !table.form.names_in_comment &&
                             (names->separator != ' ' || names->quoted);
    // Beside --rhs, a square table is taken whole: the labels are then those of b's file.
    const bool for_b_alone =
        contents->rhs_elsewhere && array->rows == columns && table.form.label_cells == 0 &&
        (contents->labels == LABELS_ROWS ||
         (contents->labels == LABELS_COLUMNS && !counts_from(first_row(&table), 0)));
    table.labels = for_b_alone ? LABELS_AUTO : contents->labels;
    table.automatic = table.form.is_bare && contents->count == 1 && table.labels != LABELS_NONE &&
                      (table.labels == LABELS_AUTO || contents->for_rhs);
    return settle_first_row(&table) && settle_first_column(&table) && settle_named_b(&table) &&
           refuse_lost_row(&table, columns) && validate_shape(&table);
}

bool labels_agree(struct byte_source *source, const struct file_contents *rhs) {
    const struct file_contents *matrix = rhs->matrix;
    source->line = 0;
    const struct label_list *names = &rhs->form.names.list;
    if (rhs->arrays[0].rows == 1 && names->in_any_order == matrix->row_label_list.in_any_order &&
        names->in_order != matrix->row_label_list.in_order) {
        return REFUSE(source, "the labels do not agree: these are the matrix's in another order; "
                              "put the columns in the order of its rows");
    }
    if (rhs->label_count != rhs->n || matrix->label_count != rhs->n) {
        return true;
    }
    // Labels that only count the rows cannot contradict names, or a count that starts elsewhere.
    if ((rhs->labels_count_rows && (matrix->labels_count_rows || matrix->labels_are_names)) ||
        (matrix->labels_count_rows && rhs->labels_are_names)) {
        return true;
    }
    for (uint64_t i = 0; i < rhs->n; i++) {
        const struct row_label *of_b = &rhs->row_labels[i];
        const struct row_label *of_a = &matrix->row_labels[i];
        if (of_b->number != of_a->number && of_b->hash != of_a->hash) {
            return REFUSE(source,
                          "the labels do not agree: row %" PRIu64 " is '%s' here, but '%s' "
                          "in the matrix; put the rows in the matrix's order",
                          i + 1, of_b->text, of_a->text);
        }
    }
    return true;
}
