// What stands above a file's numbers: titles and column names, or a Matrix Market banner.
#pragma once

#include "matrixio/rows.h"

enum { TITLE_LINE_LIMIT = 1000 };

// A first row with a fault in it reads like a title, and a square table without its first row
// like a smaller one with b. So the title most like a row is kept until the table's shape is known.
struct heading {
    bool banner;
    struct {
        uint64_t words, numbers;
        char separator;
        struct error fault; // why it did not read as a row
    } title;
    struct column_names {
        uint64_t count; // an empty first cell included
        char separator;
        bool label_first, b_first, b_last;
    } names; // the last title, taken for names of columns
};

// Stops with the banner as the current line, or with the first row of numbers as the current row.
MUST_CHECK bool heading_read(struct rows *rows, struct heading *heading);

// Whether most of the kept title's words seem meant as values.
bool title_is_mostly_numbers(const struct heading *heading);

// Whether the kept title could be a faulty row of a table of this width and separator.
bool title_could_be_row(const struct heading *heading, uint64_t columns, char separator);

// Reports the kept title's fault, and is false.
bool refuse_title(const struct heading *heading, struct error *error);
