// Linear systems in files, as other programs save them, and solutions out.
#pragma once

#include "gpubench/error.h"

// The largest n: 128 GiB of doubles.
enum { SYSTEM_ORDER_LIMIT = 131072 };

// Where a table has labels in place of values. With LABELS_AUTO the file must show it.
enum labels { LABELS_AUTO, LABELS_ROWS, LABELS_COLUMNS, LABELS_BOTH, LABELS_NONE };

// A path of "-" is standard input.
struct system_files {
    const char *matrix;
    const char *rhs; // may be NULL; it replaces a b in the matrix's file
    enum labels labels;
};

enum rhs_origin {
    RHS_IN_MATRIX_FILE,
    RHS_IN_OWN_FILE,
    RHS_ROW_SUMS, // none was given, so b = A times ones
};

// How finely a group of numbers was written. A writer rounds either to significant digits (%g,
// %e) or to decimal places (%f), and may drop trailing zeros, so each is the most that any of
// the group shows.
struct written_precision {
    int digits;   // significant digits; 0 if every number is zero
    int decimals; // the last digit's place is 10^-decimals; 0 for whole numbers
};

// Every value is finite.
struct linear_system {
    uint64_t n;
    uint64_t rhs_count;
    double *a;        // n by n, row-major
    double *b;        // `rhs_count` vectors of n, one after another
    double *solution; // n, as stored in the file; NULL without one, or if b is from another file
    enum rhs_origin rhs_origin;
    struct written_precision solution_written;
    char note[512]; // what the user should know of how the files were read, or ""
};

// Fails with ERROR_INPUT and "FILE:LINE: cause", or with ERROR_NO_ROOM, and then leaves nothing
// to free.
MUST_CHECK bool system_read(const struct system_files *files, struct linear_system *system,
                            struct error *error);

// Also takes a zeroed system.
void system_free(struct linear_system *system);

// The most by which `value`, one of a group written to `precision`, can differ from the number
// that its writer held: half a unit in its last place.
double written_uncertainty(struct written_precision precision, double value);

struct solution {
    const double *x; // `count` vectors of n, one after another
    uint64_t n, count;
};

// Whether solution_write is likely to succeed, asked before the work is done.
MUST_CHECK bool solution_try(const char *path, struct error *error);

// One unknown a line, with every digit, unless `path` ends in .mtx or .npy. "-" is standard
// output. Fails as output_file_write does.
MUST_CHECK bool solution_write(const char *path, const struct solution *solution,
                               struct error *error);
