#include "matrixio/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define TYPOGRAPHIC_MINUS "\xE2\x88\x92"

enum { EXPONENT_CAP = 100000 }; // far beyond a double's range, and far within an int's

static const char *scan_sign(const char *text, bool *negative) {
    if (*text == TYPOGRAPHIC_MINUS[0] && starts_with(text, TYPOGRAPHIC_MINUS)) {
        *negative = true;
        return text + strlen(TYPOGRAPHIC_MINUS);
    }
    *negative = *text == '-';
    return text + (*text == '-' || *text == '+');
}

static const char *skip_digits(const char *text) {
    while (is_digit(*text)) {
        text++;
    }
    return text;
}

// Returns `text` itself where no whole exponent follows. D is Fortran's letter for doubles.
static const char *scan_exponent(const char *text, int *exponent) {
    if (*text != 'e' && *text != 'E' && *text != 'd' && *text != 'D') {
        return text;
    }
    bool negative = false;
    const char *end = scan_sign(text + 1, &negative);
    if (!is_digit(*end)) {
        return text;
    }
    int size = 0;
    for (; is_digit(*end); end++) {
        size = size < EXPONENT_CAP ? 10 * size + (*end - '0') : size;
    }
    *exponent = negative ? -size : size;
    return end;
}

// Fortran's E format drops the letter to fit a third digit into the exponent: 0.1234-101.
static const char *scan_unlettered_exponent(const char *text, int *exponent) {
    if ((*text != '+' && *text != '-') || text[1] < '1' || text[1] > '3' ||
        skip_digits(text + 1) != text + 4) {
        return text;
    }
    *exponent = (int)strtol(text, NULL, 10);
    return text + 4;
}

// For a number that C would spell differently. `digits` starts at the first that is not zero.
static double convert_respelled(const char *digits, const char *end, int power) {
    char text[NUMBER_DIGIT_LIMIT + sizeof "0e-2147483648"] = "0";
    size_t length = 1;
    for (; digits < end; digits++) {
        text[length] = *digits;
        length += is_digit(*digits);
    }
    snprintf(text + length, sizeof text - length, "e%d", power);
    return strtod(text, NULL);
}

const char *number_scan(const char *text, bool decimal_comma, struct number *number) {
    bool negative = false;
    const char *whole = scan_sign(text, &negative);
    const char *mark = skip_digits(whole);
    bool marked = *mark == '.' || (decimal_comma && *mark == ',');
    const char *digits_end = marked ? skip_digits(mark + 1) : mark;
    ptrdiff_t whole_length = mark - whole;
    ptrdiff_t places = digits_end - mark - marked;
    const char *first = whole;
    while (first < digits_end && (*first == '0' || first == mark)) {
        first++;
    }
    ptrdiff_t digits = digits_end - first - (marked && first < mark);
    if (whole_length + places == 0 || places > NUMBER_DIGIT_LIMIT || digits > NUMBER_DIGIT_LIMIT) {
        return NULL;
    }
    int exponent = 0;
    const char *end = scan_exponent(digits_end, &exponent);
    if (end == digits_end && whole_length <= 1 && places > 0) {
        end = scan_unlettered_exponent(end, &exponent);
    }
    char *converted_end = NULL;
    double size = strtod(whole, &converted_end);
    if (converted_end != end) {
        size = convert_respelled(first, digits_end, exponent - (int)places);
    }
    *number = (struct number){
        .value = negative ? -size : size,
        .written = {.digits = (int)digits, .decimals = (int)places - exponent},
        .mark = (char)(marked ? *mark : '\0'),
        .plain = end == mark,
        .like_grouped = places == 3 && end == digits_end && whole_length >= 1 &&
                        whole_length <= 3 && *whole != '0',
    };
    return end;
}

double written_uncertainty(struct written_precision precision, double value) {
    double by_decimals = pow(10, -precision.decimals);
    double by_digits = value == 0 ? 0 : pow(10, floor(log10(fabs(value))) + 1 - precision.digits);
    return fmax(by_decimals, by_digits) / 2;
}

int word_index(const char *word, size_t length, const char *const *names) {
    for (int i = 0; names[i]; i++) {
        if (strlen(names[i]) == length && strncasecmp(word, names[i], length) == 0) {
            return i;
        }
    }
    return -1;
}

static bool names_non_finite(const char *word, size_t length) {
    static const char *const names[] = {"nan", "inf", "infinity", NULL};
    size_t sign = length > 0 && (*word == '-' || *word == '+');
    return word_index(word + sign, length - sign, names) >= 0;
}

const char *skip_wrapper(const char *text, bool around_number) {
    // NumPy 2 prints a number with its type. Around an array, the second list would round.
    static const char *const EXACT[] = {"array",   "asarray", "matrix", "mat", "tensor",
                                        "float64", "double",  "sparse", NULL};
    static const char *const PRINTED[] = {"float", "float32", "int64", "int32", NULL};
    const char *end = text + strspn(text, NAME_CHARACTERS);
    const char *dot = memrchr(text, '.', end - text);
    const char *word = dot ? dot + 1 : text;
    const bool known = word_index(word, end - word, EXACT) >= 0 ||
                       (around_number && word_index(word, end - word, PRINTED) >= 0);
    return known && *end == '(' ? end + 1 : NULL;
}

const char *number_scan_wrapped(const char *text, bool decimal_comma, struct number *number) {
    const char *end = number_scan(text, decimal_comma, number);
    const char *inside = end ? NULL : skip_wrapper(text, true);
    if (inside) {
        end = number_scan(inside, false, number);
        const bool truncated = end && !number->plain && memmem(text, inside - text, "int", 3);
        end = end && *end == ')' && !truncated ? end + 1 : NULL;
    }
    return end;
}

// In any language, an error is a word in capitals. A comment may look like one, so it must be a
// whole cell, and what follows hashes must be numbers.
bool is_spreadsheet_error(const char *text) {
    const size_t hashes = strspn(text, "#");
    const size_t length = strcspn(text, " \t,;\"");
    const char *rest = text + length + strspn(text + length, " \t,;\"");
    if (hashes != 1) {
        return hashes == length && hashes > 1 && !rest[strspn(rest, "0123456789+-.eE# \t,;\"")];
    }
    bool capitals = length > 2 && !is_digit(text[1]);
    for (size_t i = 1; i < length; i++) {
        capitals &= text[i] < 'a' || text[i] > 'z';
    }
    return capitals && (strchr("!?", text[length - 1]) || text[2] == '/' ||
                        (text[length] != ' ' && (is_digit(*rest) || *rest == '-')));
}

bool resembles_number(const char *word, size_t length) {
    static const char *const VALUES[] = {"na",   "n/a",  "<na>",  "null",
                                         "none", "true", "false", NULL};
    // A call or an equation, but not a name such as x(1).
    const size_t name = strspn(word, NAME_CHARACTERS);
    const bool has_argument =
        name < length && (word[name] == '=' || (word[name] == '(' && name > 1));
    const char *at = word + (has_argument ? name + 1 : 0);
    at += strspn(at, "([{'$<>~=");
    at += starts_with(at, "\u20AC")                                ? 3
          : starts_with(at, "\u00A3") || starts_with(at, "\u00A5") ? 2
                                                                   : 0;
    struct number number;
    return number_scan(at, false, &number) || names_non_finite(word, length) ||
           word_index(word, length, VALUES) >= 0 || is_spreadsheet_error(word);
}

const char *number_fault(const char *cell, size_t length) {
    struct number number;
    const char *end = number_scan(cell + (*cell == '('), true, &number);
    if (names_non_finite(cell, length)) {
        return "is not finite: nan and inf cannot be solved for";
    }
    if (length > NUMBER_DIGIT_LIMIT) {
        return "has more digits than any double needs";
    }
    if (end == cell + length && isinf(number.value)) {
        return "is beyond the range of fp64";
    }
    if (end && length > 1 && strchr("ijIJ", cell[length - 1 - (cell[length - 1] == ')')])) {
        return "is complex; only real systems can be solved";
    }
    if (end && end < cell + length &&
        strspn(end, "0123456789.,") >= (size_t)(cell + length - end)) {
        return "is not a number: it has more than one decimal point or comma; write numbers "
               "without thousands separators";
    }
    return "is not a number";
}
