// Arrays in brackets: as numpy prints them, and as Python, JSON and MATLAB spell them.
#include "matrixio/formats.h"

#include <math.h>
#include <string.h>

struct bracketed {
    struct byte_source *source;
    struct array *array;
    uint64_t count, count_in_row;
    int depth;
    bool nested;  // each row has its own brackets, so line ends mean nothing
    bool divided; // by semicolons
    // Without either, lines are rows in MATLAB, but in numpy they are a wrapped vector.
    uint64_t count_in_line, line_width;
    bool lines_differ;
    bool after_comma, has_fraction;
};

// Passes over "A = " and any calls, such as "np.array(". `unknown` gets the first of them that may
// change the values.
static const char *find_opening(const char *line, char name[ARRAY_NAME_BYTES], int *calls,
                                const char **unknown) {
    const char *at = scan_variable_name(line, name);
    for (size_t word; at[word = strspn(at, NAME_CHARACTERS)] == '(' && word > 0; ++*calls) {
        *unknown = *unknown || skip_wrapper(at, false) ? *unknown : at;
        at = skip_blanks(at + word + 1);
    }
    return at;
}

bool starts_bracketed_array(const char *line) {
    char name[ARRAY_NAME_BYTES] = "";
    int calls = 0;
    const char *unknown = NULL;
    const char *at = find_opening(line, name, &calls, &unknown);
    const char *opening = *at == '[' || (*name && strchr(line, '=')) ? strchr(at, '[') : NULL;
    if (!opening) {
        return calls > 0 && !*at;
    }
    opening += strspn(opening, "[ \t");
    const char *closing = strrchr(opening, ']');
    struct number number;
    return (!*opening || number_scan_wrapped(opening, false, &number)) &&
           (!closing || *name || calls > 0 || strchr(",;)'#%", *skip_blanks(closing + 1)));
}

static bool end_row(struct bracketed *state) {
    struct array *array = state->array;
    if (state->count_in_row == 0) {
        return true;
    }
    if (array->rows > 0 && state->count_in_row != array->columns) {
        return REFUSE(state->source,
                      "too %s numbers: %" PRIu64 " in this row, but %" PRIu64 " in the first",
                      state->count_in_row < array->columns ? "few" : "many", state->count_in_row,
                      array->columns);
    }
    array->columns = state->count_in_row;
    array->rows++;
    state->count_in_row = 0;
    return true;
}

static bool read_number(struct bracketed *state, const char **at) {
    const size_t length = strcspn(*at, " \t,;[]");
    struct number number;
    const char *end = number_scan_wrapped(*at, false, &number);
    if (starts_with(*at, "...")) {
        return REFUSE(state->source, "'...' stands for numbers that were left out of the print; "
                                     "save the whole array, with numpy.save for example");
    }
    if (!end || isinf(number.value) || (end != *at + length && !blank_length(end))) {
        return REFUSE(state->source, "'%s' %s", excerpt(*at, length).text,
                      number_fault(*at, length));
    }
    if (state->nested && state->depth == 1) {
        return REFUSE(state->source, "a number stands outside the brackets of the rows");
    }
    TRY(grow_array(state->source, state->array, state->count + 1));
    state->array->values[state->count++] = number.value;
    state->has_fraction |= number.value != trunc(number.value);
    state->count_in_row++;
    state->count_in_line++;
    // A compressed file may expand with its numbers, while they can still make up a matrix.
    const uint64_t width = state->array->columns;
    if (state->count <= max_u64(width * (width + 2), SYSTEM_ORDER_LIMIT)) {
        source_allow(state->source, EXPANSION_BYTES_PER_NUMBER);
    }
    *at = end;
    return true;
}

static bool read_mark(struct bracketed *state, char mark) {
    if (mark == '[') {
        state->nested |= ++state->depth == 2;
        return (state->depth <= 2 && state->count_in_row == 0) ||
               REFUSE(state->source, "the brackets do not make up a matrix or a vector");
    }
    if (mark == ',') {
        return !state->after_comma ||
               REFUSE(state->source, "a number is missing between two commas");
    }
    state->divided |= mark == ';';
    state->depth -= mark == ']';
    return end_row(state);
}

// Stops after the closing bracket, or at the end of the line.
static bool read_line(struct bracketed *state, const char **at) {
    state->count_in_line = 0;
    for (*at = skip_blanks(*at); **at && **at != '#' && **at != '%'; *at = skip_blanks(*at)) {
        const char first = **at;
        TRY(strchr("[],;", first) ? read_mark(state, *(*at)++) : read_number(state, at));
        state->after_comma = first == ',';
        if (state->depth == 0) {
            break;
        }
    }
    if (state->count_in_line > 0) {
        state->lines_differ |= state->line_width && state->line_width != state->count_in_line;
        state->line_width = state->count_in_line;
    }
    return true;
}

// Only the ends of the calls may follow, and those of their arguments that change nothing.
static bool validate_rest(const struct bracketed *state, int calls, const char *at) {
    const bool vector = state->array->rows == 1 || state->array->columns == 1;
    for (at += strspn(at, " \t,;"); *at && !is_comment(at); at += strspn(at, " \t,;")) {
        const size_t length = strcspn(at, starts_with(at, "shape=(") ? ")" : " ,)");
        const bool type_fits = memmem(at, length, "float", 5) || memmem(at, length, "double", 6) ||
                               memmem(at, length, "object", 6) ||
                               (memmem(at, length, "int", 3) && !state->has_fraction);
        if ((*at == ')' && calls-- > 0) || (*at == '\'' && vector)) {
            at++;
        } else if (starts_with(at, "device=") || (starts_with(at, "dtype=") && type_fits)) {
            at += length;
        } else if (starts_with(at, "shape=(")) {
            at += length + (at[length] == ')');
        } else {
            return REFUSE(state->source, "'%s' follows the closing bracket",
                          excerpt(at, strlen(at)).text);
        }
    }
    return true;
}

// print(row) in a loop gives each row its own brackets, with none around them all.
static bool join_to_previous_rows(const struct byte_source *source,
                                  struct file_contents *contents) {
    struct array *row = &contents->arrays[contents->count - 1];
    struct array *above = contents->count > 1 ? row - 1 : NULL;
    if (!above || *row->name || above->columns != row->columns ||
        above->last_line - above->first_line + 1 != above->rows ||
        above->last_line + 1 != row->first_line ||
        (!contents->for_rhs && above->rows >= above->columns)) {
        return true;
    }
    TRY(grow_array(source, above, (above->rows + 1) * above->columns));
    memcpy(above->values + above->rows++ * above->columns, row->values,
           row->columns * sizeof(double));
    above->last_line = row->last_line;
    contents_remove_array(contents, contents->count - 1);
    return true;
}

bool bracketed_array_read(struct rows *rows, const char *name, struct file_contents *contents) {
    struct byte_source *source = rows->source;
    struct bracketed state = {.source = source};
    TRY(add_array(source, contents, name, 0, 0, &state.array));
    struct array *array = state.array;
    int calls = 0;
    const char *unknown = NULL;
    const char *at = find_opening(source->text, array->name, &calls, &unknown);
    if (!unknown && !*at) {
        TRY(lines_next(source));
        at = source->text ? skip_blanks(source->text) : "";
    }
    if (unknown || *at != '[') {
        at = unknown ? unknown : at;
        return REFUSE(
            source,
            "'%s' stands before the array, and may change its values; save the result instead",
            excerpt(at, strcspn(at, unknown ? "(" : "[")).text);
    }
    TRY(read_line(&state, &at));
    while (state.depth > 0) {
        TRY(lines_next(source));
        at = source->text;
        TRY(at ? read_line(&state, &at)
               : REFUSE(source, "the bracket of line %" PRIu64 " is never closed",
                        array->first_line));
    }
    array->last_line = source->line;
    if (state.count == 0) {
        return REFUSE(source, "the brackets hold no numbers");
    }
    const bool flat = !state.nested && !state.divided;
    const uint64_t n = contents->count > 1 ? contents->arrays[0].rows : contents->n;
    if (flat && !state.lines_differ && state.count != n) {
        array->columns = state.line_width;
        array->rows = state.count / state.line_width;
    }
    return validate_rest(&state, calls, at) &&
           (!flat || array->rows > 1 || join_to_previous_rows(source, contents));
}
