// The lines with which MATLAB, Octave and R introduce the numbers that they display.
#include "matrixio/formats.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A spreadsheet pads every line with separators.
static bool is_end(const char *text) {
    return text[strspn(text, " \t,;")] == '\0';
}

static bool skip_word(const char **at, const char *word) {
    const bool found = starts_with(*at, word);
    *at = found ? skip_blanks(*at + strlen(word)) : *at;
    return found;
}

const char *scan_variable_name(const char *line, char name[ARRAY_NAME_BYTES]) {
    const char *start = skip_blanks(line);
    int length = 0;
    while (length < ARRAY_NAME_BYTES - 1 &&
           (isalpha((unsigned char)start[length]) ||
            (length > 0 && (is_digit(start[length]) || start[length] == '_')))) {
        length++;
    }
    const char *rest = skip_blanks(start + length);
    if (length == 0 ||
        !(skip_word(&rest, "=") || skip_word(&rest, ":") || skip_word(&rest, "<-"))) {
        return start;
    }
    snprintf(name, ARRAY_NAME_BYTES, "%.*s", length, start);
    return rest;
}

// The value of a run of superscripts, with any minus sign.
static const char *scan_superscripts(const char *at, double *value) {
    static const char *const DIGITS[] = {"\u2070", "\u00B9", "\u00B2", "\u00B3", "\u2074",
                                         "\u2075", "\u2076", "\u2077", "\u2078", "\u2079"};
    const double sign = skip_word(&at, "\u207B") ? -1 : 1;
    const char *start = at;
    *value = 0;
    for (size_t digit = 0; digit < COUNT_OF(DIGITS);) {
        const bool found = skip_word(&at, DIGITS[digit]);
        *value = found ? 10 * *value + sign * (double)digit : *value;
        digit = found ? 0 : digit + 1;
    }
    return at > start ? at : NULL;
}

// MATLAB's "1.0e+03 *", Octave's "Common scale factor is 1000", or the power of ten and times sign
// of MATLAB's Live Editor, from which pasting may drop the caret.
static bool read_scale(const char *at, double *scale) {
    const bool announced = skip_word(&at, "Common scale factor is");
    struct number number = {0};
    const char *end = number_scan(at, true, &number);
    if (end && number.plain && !announced && *skip_blanks(end) != '*') {
        if (!skip_word(&at, "10")) {
            return false;
        }
        at += *at == '^';
        end = scan_superscripts(at, &number.value);
        end = end ? end : number_scan(at, false, &number);
        number.value = pow(10, number.value);
    }
    end = end ? skip_blanks(end) : "";
    const bool read =
        (announced || skip_word(&end, "*") || skip_word(&end, "\u00D7") || skip_word(&end, "x")) &&
        is_end(end) && isnormal(number.value);
    *scale = read ? number.value : *scale;
    return read;
}

static bool read_name(const char *line, struct caption *caption) {
    struct caption named = {.scale = caption->scale};
    const bool has_noun = starts_with(line, "Matrix ") || starts_with(line, "Vector ") ||
                          starts_with(line, "matrix ") || starts_with(line, "vector ");
    const char *rest = scan_variable_name(line + (has_noun ? strlen("Matrix") : 0), named.name);
    const bool read = *named.name && (is_end(rest) || read_scale(rest, &named.scale));
    *caption = read ? named : *caption;
    return read;
}

static bool scan_column(const char **at, uint64_t *column) {
    char *end = NULL;
    *column = is_digit(**at) ? strtoull(*at, &end, 10) : 0;
    *at = end ? skip_blanks(end) : *at;
    return *column > 0;
}

// "Columns 1 through 8", or R's "[,1] [,2] [,3]".
static bool read_columns(const char *at, struct caption *caption) {
    uint64_t first = 0;
    uint64_t last = 0;
    if ((skip_word(&at, "Columns") || skip_word(&at, "Column")) && scan_column(&at, &first)) {
        last = first;
        if (skip_word(&at, "through") || skip_word(&at, "and") || skip_word(&at, "to")) {
            scan_column(&at, &last);
        }
    }
    while (skip_word(&at, "[,") && scan_column(&at, &last) && skip_word(&at, "]")) {
        first = first ? first : last;
    }
    if (first == 0 || last == 0 || !is_end(at + (*at == ':'))) {
        return false;
    }
    caption->first_column = first;
    caption->last_column = last;
    return true;
}

bool caption_read(const char *line, struct caption *caption) {
    line = skip_blanks(line);
    const bool read = read_name(line, caption) || read_scale(line, &caption->scale) ||
                      read_columns(line, caption);
    caption->seen |= read;
    return read;
}
