// Linear systems in files: Rodinia's text, Matrix Market and bare tables in, solutions out.
#pragma once

#include "gpubench/error.h"

// The largest n: 128 GiB of doubles.
enum { SYSTEM_ORDER_LIMIT = 131072 };

enum system_format { FORMAT_RODINIA, FORMAT_MATRIX_MARKET, FORMAT_TABLE };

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
    double *a;        // n by n, row-major
    double *b;        // n
    double *solution; // n, as stored in the file; NULL without one, or if b is from another file
    enum system_format format;
    enum rhs_origin rhs_origin;
    struct written_precision a_written, b_written, solution_written;
};

// A path of "-" is standard input; `rhs_path` may be NULL, and replaces a b in the matrix's file.
// Fails with ERROR_INPUT and "FILE:LINE: cause", or with ERROR_NO_ROOM, and then leaves nothing
// to free.
MUST_CHECK bool system_read(const char *matrix_path, const char *rhs_path,
                            struct linear_system *system, struct error *error);

// Also takes a zeroed system.
void system_free(struct linear_system *system);

// The most by which `value`, one of a group written to `precision`, can differ from the number
// that its writer held: half a unit in its last place.
double written_uncertainty(struct written_precision precision, double value);

// One value a line, with every digit; Matrix Market if `path` ends in .mtx.
// Fails as output_file_write does.
MUST_CHECK bool solution_write(const char *path, const double *x, uint64_t n, struct error *error);
