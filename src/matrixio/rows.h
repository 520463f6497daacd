// Lines as rows of numbers: separators, quotes, comments and decimal commas, for every format.
#pragma once

#include "matrixio/number.h"
#include "matrixio/source.h"

// What the rows so far have shown of how the file writes numbers. A line of 0 means none.
struct notation {
    bool lone_comma_is_decimal;      // how to read a line that holds only 1,5
    bool split_at_comma;             // a comma was read as a separator
    bool split_between_digits;       // and one such stood between digits
    bool unquoted_comma;             // a decimal comma stood outside quotes
    bool comma_is_certain;           // a decimal comma could not have been a thousands separator
    bool point_is_certain;           // the same of a decimal point
    uint64_t point_line, comma_line; // where each decimal mark first stood
};

// Lines that hold only separators.
struct empty_rows {
    uint64_t count;
    uint64_t line, cells; // of the last
    bool only_spaces;
};

struct rows {
    struct byte_source *source;
    struct notation notation;
    struct number *cells; // of the current row, all finite; freed by the caller
    uint64_t count;
    uint64_t indent;      // empty cells before the first number
    char separator;       // of the current row: ',', ';' or none where it has only blanks
    uint64_t label_cells; // how many cells at the start of each row are labels, to be passed over
    const char *label;    // of the current row, where it has one
    size_t label_length;
    uint64_t tabs, tab_pattern; // in its line; and a hash of which of them have a cell after them
    struct empty_rows empty;    // since these were last cleared
    uint64_t capacity;
    bool (*starts_section)(const char *line); // NULL, or a comment at which rows_next stops
};

// Reads the current line's cells. A blank line or a comment has none.
MUST_CHECK bool rows_parse_line(struct rows *rows);

// Moves to the next line that holds numbers; `count` is 0 at the end of the file or section.
MUST_CHECK bool rows_next(struct rows *rows);

// Refuses a current row that has another count of numbers.
MUST_CHECK bool rows_expect(const struct rows *rows, uint64_t count);

// After the last row: refuses a file whose commas could be decimal or thousands separators.
MUST_CHECK bool rows_validate_notation(struct rows *rows);

// To end a message about a wrong count of numbers: names decimal commas if they could be the
// cause, and is "" otherwise.
const char *rows_comma_advice(const struct rows *rows);

// What divides a line of names or of labelled numbers: ';', '\t', ',' or ' ' for any blanks.
char cell_separator(const char *line);

// The end of the cell that starts at `cell`: its separator or the end of the line.
const char *cell_end(const char *cell, char separator);

bool is_comment(const char *text);
const char *skip_blanks(const char *text);

// The length of the space, tab or no-break space that `text` starts with, or 0.
static inline size_t blank_length(const char *text) {
    if (*text == ' ' || *text == '\t') {
        return 1;
    }
    return text[0] == '\xC2' && text[1] == '\xA0' ? 2 : 0;
}

// Moves `*text` to the next word of free text and gives its length, which is 0 at the end.
size_t next_word(const char **text);

// A piece of the file, trimmed, cut short and with unprintable bytes escaped, to quote in a
// message.
struct excerpt {
    char text[64];
};

struct excerpt excerpt(const char *text, size_t length);
