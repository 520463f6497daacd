// How decimal numbers are written, and the words that stand in their place. strtod converts them.
#pragma once

#include "matrixio/matrixio.h"

#include <string.h>

enum { NUMBER_DIGIT_LIMIT = 1100 }; // enough to write out any double exactly

struct number {
    double value; // infinite if it is beyond a double's range
    struct written_precision written;
    char mark;         // the decimal mark: '.', ',' or none
    bool plain;        // it has neither a mark nor an exponent
    bool like_grouped; // as in 1,234, where the mark could also be a thousands separator
};

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

static inline bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

// Reads the number that `text` starts with and returns its end, or NULL if there is none.
const char *number_scan(const char *text, bool decimal_comma, struct number *number);

// Passes over a call that changes nothing, such as "np.array(", or gives NULL.
const char *skip_wrapper(const char *text, bool around_number);

// As number_scan, for a number that may be wrapped, as in "np.float64(4.0)".
const char *number_scan_wrapped(const char *text, bool decimal_comma, struct number *number);

// Why the `length` bytes at `cell` cannot be used, as in "is not finite".
const char *number_fault(const char *cell, size_t length);

// Which of `names` (ended by NULL) a word is, in any letter case; -1 if none.
int word_index(const char *word, size_t length, const char *const *names);

// Whether a word seems meant as a value, even if it is a faulty or a missing one.
bool resembles_number(const char *word, size_t length);

// Whether `text` starts with a spreadsheet's #N/A, #DIV/0! or the like, or with the #### of a
// column that is too narrow.
bool is_spreadsheet_error(const char *text);
