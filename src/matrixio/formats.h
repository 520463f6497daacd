// One reader a format. Each reads to the end of its source and adds arrays to `contents`.
#pragma once

#include "matrixio/arrays.h"

#define NPY_MAGIC "\x93NUMPY"

enum { TITLE_LINE_LIMIT = 1000 };

// file.c: tells the formats apart by their content.
MUST_CHECK bool file_read(struct byte_source *source, struct file_contents *contents);
MUST_CHECK bool text_read(struct byte_source *source, struct file_contents *contents);
bool has_ending(const char *path, const char *ending);

MUST_CHECK bool npy_read(struct byte_source *source, struct file_contents *contents);
MUST_CHECK bool gzip_read(struct byte_source *source, struct file_contents *contents);
MUST_CHECK bool tar_read(struct byte_source *source, struct file_contents *contents);

// foreign.c: refuses a format that has no reader here by its name, with a command that converts it
// to a file named after `output`.
MUST_CHECK bool refuse_foreign_format(const struct byte_source *source, const char *output);

// caption.c: what stands above an array that was displayed.
struct caption {
    bool seen;
    char name[ARRAY_NAME_BYTES];        // from "A ="
    double scale;                       // from "1.0e+03 *"; 0 without one
    uint64_t first_column, last_column; // from "Columns 1 through 8"; 0 without one
};

// Whether the line is one of these, which is then added to the caption.
bool caption_read(const char *line, struct caption *caption);

// Reads the "NAME =" or "NAME:" that a line may start with, and returns what follows it.
const char *scan_variable_name(const char *line, char name[ARRAY_NAME_BYTES]);

// titles.c: passes over titles and a header. It stops at the first row of numbers, which is then
// the current row, or else, with a count of 0, at a line that starts one of the other formats.
MUST_CHECK bool titles_read(struct rows *rows, struct file_contents *contents,
                            struct caption *caption);

// A prompt is passed over as a comment, so a b that is typed there and never displayed would be
// lost.
void note_b_at_prompt(const struct byte_source *source, struct file_contents *contents);

// The text formats start where titles_read stopped.
bool is_market_banner(const char *line);
MUST_CHECK bool market_read(struct rows *rows, struct file_contents *contents);

// What follows in a line that reads "# KEY: VALUE", or NULL.
const char *octave_keyword(const char *line, const char *key);
MUST_CHECK bool octave_read(struct rows *rows, struct file_contents *contents);

// `n` is 0 unless a line above the table gave it.
MUST_CHECK bool table_read(struct rows *rows, struct caption caption, uint64_t n,
                           struct file_contents *contents);

// The current row is the first after n.
MUST_CHECK bool rodinia_read(struct rows *rows, uint64_t n, struct file_contents *contents);

// brackets.c: an array as numpy prints it, or as Python, JSON or MATLAB spell it, or else code that
// holds one. The reader goes from the current line to the one that closes it.
bool starts_bracketed_array(const char *line);
MUST_CHECK bool bracketed_array_read(struct rows *rows, const char *name,
                                     struct file_contents *contents);

// labels.c: takes the labels out of the file's A or b, and refuses it unless what is left has one
// reading and the right shape.
MUST_CHECK bool labels_settle(struct byte_source *source, struct file_contents *contents,
                              struct array *array);

// Refuses a b whose rows are labelled otherwise than A's.
MUST_CHECK bool labels_agree(struct byte_source *source, const struct file_contents *rhs);
