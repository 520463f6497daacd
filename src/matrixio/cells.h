// What a line of a table shows by its form alone, before it is taken for a title, header or row.
#pragma once

#include "matrixio/rows.h"

enum { FIRST_YEAR = 1800, LAST_YEAR = 2200 };

struct line_cells {
    uint64_t count;         // up to the last that is not empty
    uint64_t padded;        // with the empty ones at the end
    uint64_t margin;        // empty cells at the start
    uint64_t label_cells;   // at the start: the margin, and names such as "id" or "Unnamed: 0"
    uint64_t b_place;       // of the one named b, where the last cell is 1; or 0
    char separator;         // as cell_separator gives it
    bool first_is_name;     // the first after the margin does not resemble a number
    uint64_t first_number;  // its value, if it is whole; else UINT64_MAX
    bool whole, quoted;     // every cell that is not empty
    bool numbered;          // after the label cells come 0, 1, 2 or 2001, 2002 or V1, V2, V3
    bool series;            // or any other names that end in such numbers
    bool name_then_series;  // as in "year,x1,x2" or "equation,0,1"
    bool name_then_numbers; // the second of those
    bool indented;
    size_t width; // of the line, in bytes
};

// The line runs up to a line end or NUL.
struct line_cells cells_of(const char *line);

bool is_name_of_b(const char *name, size_t length);
