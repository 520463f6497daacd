// What the two files of the Matrix Market reader share.
#pragma once

#include "matrixio/formats.h"

// In the order of the names in read_banner.
enum market_layout { COORDINATE, ARRAY };
enum market_field { REAL, INTEGER, PATTERN, DOUBLE, UNSIGNED_INTEGER, COMPLEX };
enum market_symmetry { GENERAL, SYMMETRIC, SKEW, HERMITIAN };

struct market {
    int layout, field, symmetry;
    uint64_t rows, columns, entries;
    uint64_t size_line;
};

// As rows_next, but it also stops, with a count of 0, at another banner.
MUST_CHECK bool market_next_row(struct rows *rows);

// The value in the current row, which follows `taken` entries.
MUST_CHECK bool market_entry_value(const struct rows *rows, const struct market *market,
                                   uint64_t taken, double *value);

// Both are false.
bool refuse_extra_entries(const struct lines *lines, const struct market *market);
bool refuse_both_triangles(const struct lines *lines);

// market_triangle.c: fills the last array, and moves to the row that follows.
MUST_CHECK bool market_read_triangle(struct rows *rows, const struct market *market,
                                     struct file_contents *contents);
