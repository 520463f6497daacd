// Octave's own text format, in which comments give each variable's name, type and size.
#include "matrixio/formats.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct octave_variable {
    char name[ARRAY_NAME_BYTES];
    struct excerpt type;
    double rows, columns, entries, dimensions;
};

const char *octave_keyword(const char *line, const char *key) {
    const char *at = *line == '#' || *line == '%' ? skip_blanks(line + 1) : "";
    bool matches = strncmp(at, key, strlen(key)) == 0 && at[strlen(key)] == ':';
    return matches ? skip_blanks(at + strlen(key) + 1) : NULL;
}

static struct excerpt text_of(const char *value) {
    size_t length = strlen(value);
    while (length > 0 && blank_length(value + length - 1)) {
        length--;
    }
    return excerpt(value, length);
}

static void read_count(const char *line, const char *key, double *count) {
    const char *value = octave_keyword(line, key);
    *count = value ? (double)strtoll(value, NULL, 10) : *count;
}

// Stops at the first line that is not a keyword of this variable.
static bool read_keywords(struct lines *lines, struct octave_variable *variable) {
    TRY(lines_next(lines));
    while (lines->text && !octave_keyword(lines->text, "name") &&
           (is_comment(lines->text) || !*skip_blanks(lines->text))) {
        const char *type = octave_keyword(lines->text, "type");
        variable->type = type ? text_of(type) : variable->type;
        read_count(lines->text, "rows", &variable->rows);
        read_count(lines->text, "columns", &variable->columns);
        read_count(lines->text, "nnz", &variable->entries);
        read_count(lines->text, "ndims", &variable->dimensions);
        TRY(lines_next(lines));
    }
    return true;
}

// Takes the current line, or the next that is not blank, as a row. The caller moves on from it.
static bool parse_row(struct rows *rows, const struct octave_variable *variable, uint64_t count) {
    struct lines *lines = &rows->lines;
    while (lines->text && !*skip_blanks(lines->text)) {
        TRY(lines_next(lines));
    }
    rows->count = 0;
    TRY(!lines->text || rows_parse_line(rows));
    return rows->count == count ||
           REFUSE(lines,
                  "too %s numbers for %s: %" PRIu64 " on this line, where %" PRIu64 " belong",
                  rows->count < count ? "few" : "many", variable->name, rows->count, count);
}

// A line holds a row; or one value, down the diagonal or down each column in turn; or an entry.
static bool read_values(struct rows *rows, const struct octave_variable *variable,
                        uint64_t line_count, uint64_t width, struct array *array) {
    const bool sparse = strstr(variable->type.text, "sparse");
    for (uint64_t k = 0; k < line_count; k++) {
        uint64_t i = k % array->rows;
        uint64_t j = strstr(variable->type.text, "diagonal") ? k : k / array->rows;
        TRY(parse_row(rows, variable, width) && (!sparse || validate_entry(rows, array, &i, &j)));
        for (uint64_t cell = sparse ? 2 : 0; cell < width; cell++) {
            array->values[i * array->columns + j++] = rows->cells[cell].value;
        }
        TRY(lines_next(&rows->lines));
    }
    return true;
}

static bool read_size(struct rows *rows, struct octave_variable *variable, uint64_t *height,
                      uint64_t *width) {
    struct lines *lines = &rows->lines;
    if (variable->dimensions != 0) {
        if (variable->dimensions != 2) {
            return REFUSE(lines, "%s has more than two dimensions", variable->name);
        }
        TRY(parse_row(rows, variable, 2));
        variable->rows = rows->cells[0].value;
        variable->columns = rows->cells[1].value;
        TRY(lines_next(lines));
    }
    return validate_order(lines, variable->rows, height) &&
           validate_order(lines, variable->columns, width);
}

static bool read_variable(struct rows *rows, struct file_contents *contents) {
    struct lines *lines = &rows->lines;
    struct octave_variable variable = {.rows = 1, .columns = 1};
    snprintf(variable.name, sizeof variable.name, "%.31s",
             text_of(octave_keyword(lines->text, "name")).text);
    TRY(read_keywords(lines, &variable));
    const char *type = variable.type.text;
    if (has_ending(type, "string")) {
        while (lines->text && !octave_keyword(lines->text, "name")) {
            TRY(lines_next(lines));
        }
        return true;
    }
    if (strstr(type, "complex")) {
        return REFUSE(lines, "%s is complex; only real systems can be solved", variable.name);
    }
    if (strstr(type, "permutation") ||
        !(has_ending(type, "matrix") || has_ending(type, "scalar") || has_ending(type, "bool"))) {
        return REFUSE(lines, "%s has the type '%s'; save only A and b, as full matrices",
                      variable.name, type);
    }
    const bool sparse = strstr(type, "sparse");
    const bool diagonal = strstr(type, "diagonal");
    uint64_t height = 0;
    uint64_t width = 0;
    struct array *array = NULL;
    TRY(read_size(rows, &variable, &height, &width));
    if (sparse && !(variable.entries >= (height == width ? (double)width : 0) &&
                    variable.entries <= (double)(height * width))) {
        return REFUSE(lines, "%s is singular or damaged: it has %.15g entries", variable.name,
                      variable.entries);
    }
    const uint64_t in_line = sparse ? 3 : diagonal || variable.dimensions != 0 ? 1 : width;
    const uint64_t line_count = sparse     ? (uint64_t)variable.entries
                                : diagonal ? min_u64(height, width)
                                           : height * width / in_line;
    return validate_count(lines, line_count * in_line) &&
           add_array(lines, contents, variable.name, height, width, &array) &&
           read_values(rows, &variable, line_count, in_line, array);
}

bool octave_read(struct rows *rows, struct file_contents *contents) {
    struct lines *lines = &rows->lines;
    while (lines->text) {
        if (octave_keyword(lines->text, "name")) {
            TRY(read_variable(rows, contents));
            continue;
        }
        TRY(rows_parse_line(rows));
        TRY(rows->count == 0 ? lines_next(lines)
                             : REFUSE(lines, "too many numbers for the size that the file states"));
    }
    return contents->count > 0 || REFUSE(lines, "the file holds no numbers");
}
