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
    bool matches = starts_with(at, key) && at[strlen(key)] == ':';
    return matches ? skip_blanks(at + strlen(key) + 1) : NULL;
}

static bool starts_variable(const char *line) {
    return octave_keyword(line, "name") != NULL;
}

static void read_count(const char *line, const char *key, double *count) {
    const char *value = octave_keyword(line, key);
    *count = value ? (double)strtoll(value, NULL, 10) : *count;
}

// Stops at the first line that is not a keyword of this variable.
static bool read_keywords(struct byte_source *source, struct octave_variable *variable) {
    TRY(lines_next(source));
    while (source->text && !starts_variable(source->text) &&
           (is_comment(source->text) || !*skip_blanks(source->text))) {
        const char *type = octave_keyword(source->text, "type");
        variable->type = type ? excerpt(type, strlen(type)) : variable->type;
        read_count(source->text, "rows", &variable->rows);
        read_count(source->text, "columns", &variable->columns);
        read_count(source->text, "nnz", &variable->entries);
        read_count(source->text, "ndims", &variable->dimensions);
        TRY(lines_next(source));
    }
    return true;
}

// A line holds a row; or one value, down the diagonal or down each column in turn; or an entry.
static bool read_values(struct rows *rows, const struct octave_variable *variable,
                        uint64_t line_count, uint64_t width, struct array *array) {
    const bool sparse = strstr(variable->type.text, "sparse");
    for (uint64_t k = 0; k < line_count; k++) {
        uint64_t i = k % array->rows;
        uint64_t j = strstr(variable->type.text, "diagonal") ? k : k / array->rows;
        TRY(rows_expect(rows, width) && (!sparse || validate_entry(rows, array, &i, &j)));
        for (uint64_t cell = sparse ? 2 : 0; cell < width; cell++) {
            array->values[i * array->columns + j++] = rows->cells[cell].value;
        }
        TRY(rows_next(rows));
    }
    return rows->count == 0 ||
           REFUSE(rows->source, "too many numbers for the size that the file states");
}

// Leaves the first row of values as the current row.
static bool read_size(struct rows *rows, struct octave_variable *variable, uint64_t *height,
                      uint64_t *width) {
    rows->count = 0;
    TRY(!rows->source->text || rows_parse_line(rows));
    if (variable->dimensions != 0) {
        if (variable->dimensions != 2) {
            return REFUSE(rows->source, "%s has more than two dimensions", variable->name);
        }
        TRY(rows_expect(rows, 2));
        variable->rows = rows->cells[0].value;
        variable->columns = rows->cells[1].value;
        TRY(rows_next(rows));
    }
    return validate_order(rows->source, variable->rows, height) &&
           validate_order(rows->source, variable->columns, width);
}

static bool read_variable(struct rows *rows, struct file_contents *contents) {
    struct byte_source *source = rows->source;
    struct octave_variable variable = {.rows = 1, .columns = 1};
    const char *name = octave_keyword(source->text, "name");
    snprintf(variable.name, sizeof variable.name, "%.31s", excerpt(name, strlen(name)).text);
    TRY(read_keywords(source, &variable));
    const char *type = variable.type.text;
    if (has_ending(type, "string")) {
        while (source->text && !starts_variable(source->text)) {
            TRY(lines_next(source));
        }
        return true;
    }
    if (strstr(type, "complex")) {
        return REFUSE(source, "%s is complex; only real systems can be solved", variable.name);
    }
    if (strstr(type, "permutation") ||
        !(has_ending(type, "matrix") || has_ending(type, "scalar") || has_ending(type, "bool"))) {
        return REFUSE(source, "%s has the type '%s'; save only A and b, as full matrices",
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
        return REFUSE(source, "%s is singular or damaged: it has %.15g entries", variable.name,
                      variable.entries);
    }
    const uint64_t in_line = sparse ? 3 : diagonal || variable.dimensions != 0 ? 1 : width;
    const uint64_t line_count = sparse     ? (uint64_t)variable.entries
                                : diagonal ? min_u64(height, width)
                                           : height * width / in_line;
    return validate_count(source, line_count * in_line) &&
           add_array(source, contents, variable.name, height, width, &array) &&
           read_values(rows, &variable, line_count, in_line, array);
}

bool octave_read(struct rows *rows, struct file_contents *contents) {
    rows->starts_section = starts_variable;
    while (rows->source->text) {
        TRY(read_variable(rows, contents));
    }
    return contents->count > 0 || REFUSE(rows->source, "the file holds no numbers");
}
