#include "matrixio/labels.h"

#include <inttypes.h>
#include <string.h>

enum { FIRST_YEAR = 1000 };

void spelling_add_row(struct spelling *spelling, const struct rows *rows, bool first) {
    bool all_plain = true;
    bool any_plain_inside = false;
    for (uint64_t j = 0; j < rows->count; j++) {
        all_plain &= rows->cells[j].plain;
        any_plain_inside |= j > 0 && rows->cells[j].plain;
    }
    const char *start = skip_blanks(rows->lines.text);
    const char *closing = *start == '"' ? strchr(start + 1, '"') : NULL;
    const bool quoted = closing && !strchr(closing + 1, '"') && rows->count > 1;
    if (first) {
        *spelling = (struct spelling){.first_row_plain = all_plain,
                                      .first_column_plain = true,
                                      .all_plain = true,
                                      .first_column_quoted = true};
    }
    spelling->first_column_plain &= rows->cells[0].plain;
    spelling->first_column_quoted &= quoted && rows->cells[0].plain;
    spelling->any_plain_inside |= !first && any_plain_inside;
    spelling->all_plain &= all_plain;
}

static bool counts_from(double start, const double *values, uint64_t count, uint64_t stride) {
    for (uint64_t i = 0; i < count; i++) {
        TRY(values[i * stride] == start + (double)i);
    }
    return true;
}

// As the labels of a table are after it has been filtered, sorted or shuffled.
static bool could_be_index(const double *values, uint64_t count, uint64_t stride) {
    for (uint64_t i = 0; i < count; i++) {
        TRY(values[i * stride] >= 0);
        for (uint64_t earlier = 0; earlier < i; earlier++) {
            TRY(values[i * stride] != values[earlier * stride]);
        }
    }
    return true;
}

static bool first_row_counts_from_zero(const struct array *table) {
    return counts_from(0, table->values, table->columns, 1);
}

// Rows of 1 2 3 are too common among examples to suggest anything, unless the rest are reals.
static bool first_row_may_be_labels(const struct table_facts *facts, const struct array *table) {
    const bool reals = !facts->spelling.any_plain_inside;
    const double *row = table->values;
    const uint64_t last = table->columns - 1;
    TRY(!facts->has_header && facts->spelling.first_row_plain && table->rows > 2 &&
        (table->columns > 2 || reals));
    const bool years = row[0] >= FIRST_YEAR && counts_from(row[0], row, table->columns, 1);
    const bool b_appended =
        last > (reals ? 1 : 2) && row[last] == 0 && counts_from(0, row, last, 1);
    return first_row_counts_from_zero(table) || years || b_appended ||
           (reals && (last > 1 ? could_be_index(row, table->columns, 1)
                               : counts_from(1, row, table->columns, 1)));
}

static bool first_column_counts(const struct array *table) {
    return counts_from(0, table->values, table->rows, table->columns) ||
           counts_from(1, table->values, table->rows, table->columns);
}

static bool first_column_may_be_labels(const struct table_facts *facts, const struct array *table) {
    const bool reals = !facts->spelling.any_plain_inside;
    if (!facts->spelling.first_column_plain || table->columns < 2 || table->rows < 2) {
        return false;
    }
    if (first_column_counts(table)) {
        return table->rows > 2 || reals || facts->first_column_unnamed ||
               (table->values[0] == 0 && facts->has_header);
    }
    return table->rows > 2 && reals && could_be_index(table->values, table->rows, table->columns);
}

static bool settle_first_row(struct lines *lines, const struct table_facts *facts,
                             struct file_contents *contents, struct array *table) {
    const char *name = lines->source->name;
    if (!first_row_may_be_labels(facts, table) ||
        !shape_fits(contents, table->rows - 1, table->columns)) {
        return true;
    }
    const bool from_zero = first_row_counts_from_zero(table);
    const bool fits = shape_fits(contents, table->rows, table->columns);
    if (!fits && !from_zero && !counts_from(1, table->values, table->columns, 1)) {
        return true; // the refusal of its shape names --labels
    }
    if (!fits || (from_zero && !facts->spelling.any_plain_inside)) {
        array_remove_first_row(table);
        remark_note(contents->remarks, "The first row of %s numbers the columns, and was left out.",
                    name);
    } else if (from_zero && !facts->spelling.all_plain) {
        lines->number = table->first_line;
        return REFUSE(lines, "0, 1, 2... seem to be column labels; pass --labels columns if the "
                             "first row holds labels, or --labels none if it holds values");
    } else {
        remark_warning(contents->remarks,
                       "the first row of %s counts like column labels, but was read as values; "
                       "pass --labels columns if it holds labels, or --labels none if it does not",
                       name);
    }
    return true;
}

// b's table is one row too long where it starts with a header of numbers, or with its length.
static void settle_first_row_of_b(const char *name, const struct table_facts *facts,
                                  struct file_contents *contents, struct array *table) {
    const bool stated = contents->labels == LABELS_COLUMNS || contents->labels == LABELS_BOTH;
    const bool numbered = counts_from(0, table->values, table->columns, 1);
    const bool length = table->columns == 1 && table->values[0] == (double)contents->n;
    if (table->rows != contents->n + 1 || facts->has_header || !facts->spelling.first_row_plain ||
        !(stated || numbered || length)) {
        return;
    }
    array_remove_first_row(table);
    contents->had_labels = true;
    if (!stated && facts->spelling.all_plain) {
        remark_warning(contents->remarks,
                       "%s has one row more than the matrix, and its first row was left out as %s; "
                       "--labels columns says so of both files",
                       name, numbered ? "a header" : "the length of b");
    }
}

static void settle_first_column(const char *name, const struct table_facts *facts,
                                struct file_contents *contents, struct array *table) {
    const bool stated = contents->labels == LABELS_ROWS || contents->labels == LABELS_BOTH;
    const bool reals = !facts->spelling.any_plain_inside;
    const bool suspect = first_column_may_be_labels(facts, table) ||
                         (stated && table->rows == 2 && first_column_counts(table));
    if (table->columns < 2 || !shape_fits(contents, table->rows, table->columns - 1)) {
        return;
    }
    const bool counts = facts->spelling.first_column_plain && first_column_counts(table);
    const bool shown_in_b =
        stated || (reals && table->values[0] == 0) || (counts && facts->first_column_unnamed);
    if ((facts->spelling.first_column_quoted && table->rows > 1) ||
        (facts->printed_with_labels && (counts || suspect)) ||
        (suspect && contents->for_rhs && shown_in_b)) {
        array_remove_first_column(table);
        contents->had_labels = true;
        remark_note(contents->remarks, "The first column of %s holds labels, and was left out.",
                    name);
    } else if (suspect && shape_fits(contents, table->rows, table->columns)) {
        remark_warning(contents->remarks,
                       "the first column of %s counts like row labels, but was read as values; "
                       "pass --labels rows if it holds labels, or --labels none if it does not",
                       name);
    } else if (suspect) {
        array_remove_first_column(table);
        remark_warning(contents->remarks,
                       "%s has a column too many, and its first column was left out as row labels; "
                       "pass --labels rows to confirm that",
                       name);
    }
}

void labels_remove_stated(const struct file_contents *contents, struct array *array) {
    const bool both = contents->labels == LABELS_BOTH;
    const bool row = (both || contents->labels == LABELS_COLUMNS) && array->rows > 1;
    const bool column = (both || contents->labels == LABELS_ROWS) && array->columns > 1;
    if (row) {
        array_remove_first_row(array);
    }
    if (column) {
        array_remove_first_column(array);
    }
}

bool labels_settle(struct lines *lines, const struct table_facts *facts,
                   struct file_contents *contents, struct array *table) {
    const char *name = lines->source->name;
    if (contents->labels == LABELS_NONE ||
        (!contents->for_rhs && contents->labels != LABELS_AUTO)) {
        return true;
    }
    if (contents->for_rhs) {
        settle_first_row_of_b(name, facts, contents, table);
    } else {
        TRY(settle_first_row(lines, facts, contents, table));
    }
    if (!facts->has_row_labels) {
        settle_first_column(name, facts, contents, table);
    }
    return true;
}
