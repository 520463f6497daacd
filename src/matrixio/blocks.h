// Gathers the rows of a table's file into arrays. A new one starts under a caption, at a bracket,
// or where the rows change their length, as they do when b follows A.
#pragma once

#include "matrixio/formats.h"
#include "matrixio/heading.h"
#include "matrixio/labels.h"

struct blocks {
    struct spelling spellings[ARRAY_LIMIT]; // for each array of the file
    char separator;                         // of the first array
    uint64_t gaps;       // places between the rows of the last array that have blank lines
    bool last_row_apart; // and one is above its last row
    bool only_bare_rows; // there is no scale, range of columns or bracket
    bool has_footer;     // that of a printed Series
    struct error ragged; // the first change of length, as a fault; its kind is none without one
};

MUST_CHECK bool blocks_read(struct rows *rows, const struct heading *heading,
                            struct file_contents *contents, struct blocks *blocks);
