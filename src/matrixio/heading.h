// What stands above a file's numbers: titles and column names, or the start of another format.
#pragma once

#include "matrixio/caption.h"
#include "matrixio/header.h"

enum { TITLE_LINE_LIMIT = 1000 };

enum heading_end {
    HEADING_AT_ROW, // the first row of numbers is the current row
    // With these, the current line is not yet parsed.
    HEADING_AT_BRACKET,
    HEADING_AT_MARKET_BANNER,
    HEADING_AT_OCTAVE_VARIABLE,
};

// A first row with a fault in it reads like a title, and a square table without its first row
// like a smaller one with b. So the title most like a row is kept until the table's shape is known.
struct heading {
    enum heading_end end;
    struct {
        uint64_t words, numbers;
        char separator;
        bool labelled;      // it would read as a row without its first cell
        struct error fault; // why it did not read as a row
    } title;
    struct cells names; // the last title, taken for names of columns
    bool has_header;    // the names are known to be the table's
    bool labels_certain;
    bool names_aligned; // right-aligned above the columns, as pandas prints them
    struct caption caption;
    uint64_t stated_rows; // 0 unless a line above the table gives n
};

// Sets rows->label_cells where the header or --labels says that the rows have labels.
MUST_CHECK bool heading_read(struct rows *rows, const struct file_contents *contents,
                             struct heading *heading);

bool is_market_banner(const char *line);

// octave.c: whether the line reads "# KEY: VALUE".
bool is_octave_keyword(const char *line, const char *key);

// Whether most of the kept title's words seem meant as values.
bool title_is_mostly_numbers(const struct heading *heading);

// Whether the kept title could be a faulty row of a table of this width and separator.
bool title_could_be_row(const struct heading *heading, uint64_t columns, char separator);

// Reports the kept title's fault, and is false.
bool refuse_title(const struct heading *heading, struct error *error);
