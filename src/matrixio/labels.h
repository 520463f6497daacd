// Labels that are numbers, in a table with no header to show them. pandas and R write such labels
// unless they are told not to, and one more row or column can turn one valid shape into another.
#pragma once

#include "matrixio/arrays.h"
#include "matrixio/rows.h"

// How a table's numbers are written. "Plain" is with no decimal mark or exponent.
struct spelling {
    bool first_row_plain, first_column_plain;
    bool any_plain_inside; // outside the first row and column
    bool all_plain;
    bool first_column_quoted; // and nothing else, as R writes row names
};

// Call it for each row in turn.
void spelling_add_row(struct spelling *spelling, const struct rows *rows, bool first);

struct table_facts {
    struct spelling spelling;
    bool has_header, has_row_labels; // these have already been left out
    bool first_column_unnamed;       // the line above has a name for each of the others
    bool printed_with_labels;        // the layout, or a Series' footer, shows a column of labels
};

// Applies --labels to an array that was not read as rows of text.
void labels_remove_stated(const struct file_contents *contents, struct array *array);

// Removes the labels that the table shows, and warns of those that it may have.
MUST_CHECK bool labels_settle(struct lines *lines, const struct table_facts *facts,
                              struct file_contents *contents, struct array *table);
