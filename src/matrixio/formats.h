// One reader a format. Each reads to the end of its source and adds arrays to `contents`.
#pragma once

#include "matrixio/arrays.h"
#include "matrixio/rows.h"

#include <inttypes.h>

struct heading;

// file.c: tells the formats apart by their content.
MUST_CHECK bool file_read(struct byte_source *source, struct file_contents *contents);
MUST_CHECK bool text_read(struct byte_source *source, struct file_contents *contents);

#define NPY_MAGIC "\x93NUMPY"

MUST_CHECK bool npy_read(struct byte_source *source, struct file_contents *contents);
MUST_CHECK bool tar_read(struct byte_source *source, struct file_contents *contents);

// The text formats start where heading_read stopped.
MUST_CHECK bool market_read(struct rows *rows, struct file_contents *contents);
MUST_CHECK bool octave_read(struct rows *rows, struct file_contents *contents);
MUST_CHECK bool table_read(struct rows *rows, const struct heading *heading,
                           struct file_contents *contents);

// The current row is the first after n.
MUST_CHECK bool rodinia_read(struct rows *rows, uint64_t n, struct file_contents *contents);

// brackets.c: an array as numpy prints it, or as Python, JSON or MATLAB spell it.
bool starts_bracketed_array(const char *line);

// Reads one, from the current line to the one that closes it.
MUST_CHECK bool bracketed_array_read(struct rows *rows, const char *name,
                                     struct file_contents *contents);

// Refuses a size that is not a whole number from 1 to SYSTEM_ORDER_LIMIT.
MUST_CHECK bool validate_order(const struct lines *lines, double claimed, uint64_t *n);

// Refuses a header that promises more numbers than the file has room for.
MUST_CHECK bool validate_count(const struct lines *lines, uint64_t numbers);

// Turns a place that counts from 1 into one that counts from 0.
MUST_CHECK bool validate_index(const struct lines *lines, const char *name, double claimed,
                               uint64_t limit, uint64_t *index);

// Adds an array of zeros that starts at the current line.
MUST_CHECK bool add_array(const struct lines *lines, struct file_contents *contents,
                          const char *name, uint64_t rows, uint64_t columns, struct array **array);

// Makes room for `count` values in all, with some to spare.
MUST_CHECK bool grow_array(const struct lines *lines, struct array *array, uint64_t count);

bool has_ending(const char *path, const char *ending);
