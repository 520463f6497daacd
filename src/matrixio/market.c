// Matrix Market, read as scipy.io.mmread reads it: repeated entries add up, and in a symmetric or
// skew file every entry off the diagonal is mirrored, whichever side it is on.
#include "matrixio/market.h"

#include "matrixio/heading.h"

#include <math.h>
#include <stdlib.h>

enum { REPEATED_ENTRY_LIMIT = 1 << 22 }; // in a compressed file

static bool read_keyword(const struct lines *lines, const char **word, const char *const *names,
                         const char *expected, int *choice) {
    size_t length = next_word(word);
    *choice = word_index(*word, length, names);
    if (*choice >= 0) {
        *word += length;
        return true;
    }
    if (length == 0) {
        return REFUSE(lines, "the Matrix Market banner ends where it needs %s", expected);
    }
    return REFUSE(lines, "the Matrix Market banner has '%s' where it needs %s",
                  excerpt(*word, length).text, expected);
}

static bool read_banner(const struct lines *lines, struct market *market) {
    static const char *const objects[] = {"matrix", NULL};
    static const char *const layouts[] = {"coordinate", "array", NULL};
    static const char *const fields[] = {
        "real", "integer", "pattern", "double", "unsigned-integer", "complex", NULL};
    static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian",
                                             NULL};
    const char *word = lines->text;
    size_t mark_length = next_word(&word);
    word += mark_length;
    int object = 0;
    TRY(read_keyword(lines, &word, objects, "'matrix'", &object));
    TRY(read_keyword(lines, &word, layouts, "coordinate or array", &market->layout));
    TRY(read_keyword(lines, &word, fields, "real, integer or pattern", &market->field));
    TRY(read_keyword(lines, &word, symmetries, "general, symmetric or skew-symmetric",
                     &market->symmetry));
    if (market->field == COMPLEX) {
        return REFUSE(lines, "the matrix is complex; only real systems can be solved");
    }
    if (market->field == PATTERN && market->layout == ARRAY) {
        return REFUSE(lines, "a pattern needs the coordinate layout, not array");
    }
    return true;
}

static uint64_t numbers_in_entry(const struct market *market) {
    return (market->layout == COORDINATE ? 2 : 0) + (market->field != PATTERN);
}

static uint64_t array_entries(const struct market *market) {
    uint64_t n = market->rows;
    if (market->symmetry == GENERAL) {
        return n * market->columns;
    }
    return market->symmetry == SKEW ? n * (n - 1) / 2 : n * (n + 1) / 2;
}

static bool read_size(struct rows *rows, struct market *market) {
    const struct lines *lines = &rows->lines;
    bool array = market->layout == ARRAY;
    TRY(rows_next(rows));
    if (rows->count != (array ? 2 : 3)) {
        return REFUSE(lines, "expected the size line: the counts of rows%s",
                      array ? " and columns" : ", columns and entries");
    }
    market->size_line = lines->number;
    TRY(validate_order(lines, rows->cells[0].value, &market->rows));
    TRY(validate_order(lines, rows->cells[1].value, &market->columns));
    double entries = array ? (double)array_entries(market) : rows->cells[2].value;
    if (entries < 0 || entries != floor(entries) || entries > 0x1p53) {
        return REFUSE(lines, "%.15g cannot be the count of entries", entries);
    }
    market->entries = (uint64_t)entries;
    const uint64_t most = REPEATED_ENTRY_LIMIT + market->rows * market->columns;
    return market->entries <= most || !source_is_compressed(lines->source) ||
           REFUSE(lines,
                  "the limit for a compressed file of this size is %" PRIu64
                  " entries; if you trust it, unpack it first",
                  most);
}

static bool check_square(const struct lines *lines, const struct market *market) {
    return market->rows == market->columns ||
           REFUSE(lines, "the matrix is not square: it is %" PRIu64 " by %" PRIu64, market->rows,
                  market->columns);
}

bool market_next_row(struct rows *rows) {
    struct lines *lines = &rows->lines;
    const uint64_t previous = lines->number;
    rows->count = 0;
    do {
        TRY(lines_next(lines));
        TRY(!lines->text || rows_parse_line(rows));
    } while (lines->text && rows->count == 0 && !is_market_banner(lines->text));
    rows->gap = rows->count > 0 ? lines->number - previous - 1 : 0;
    return true;
}

bool market_entry_value(const struct rows *rows, const struct market *market, uint64_t taken,
                        double *value) {
    static const char *const contents[] = {"", "one value", "a row and a column",
                                           "a row, a column and a value"};
    const struct lines *lines = &rows->lines;
    uint64_t expected = numbers_in_entry(market);
    if (rows->count == 0) {
        return REFUSE(lines,
                      "too few entries: line %" PRIu64 " promises %" PRIu64
                      ", but the file ends after %" PRIu64,
                      market->size_line, market->entries, taken);
    }
    if (rows->count != expected) {
        return REFUSE(lines, "too %s numbers: %" PRIu64 " on this line, where an entry is %s%s",
                      rows->count < expected ? "few" : "many", rows->count, contents[expected],
                      rows_comma_advice(rows));
    }
    *value = market->field == PATTERN ? 1 : rows->cells[expected - 1].value;
    bool whole = market->field == INTEGER || market->field == UNSIGNED_INTEGER;
    return !whole || *value == floor(*value) ||
           REFUSE(lines, "%.15g is not whole, but the banner says integer", *value);
}

bool refuse_extra_entries(const struct lines *lines, const struct market *market) {
    return REFUSE(lines, "too many entries: line %" PRIu64 " promises %" PRIu64, market->size_line,
                  market->entries);
}

bool refuse_both_triangles(const struct lines *lines) {
    return REFUSE(lines, "the file stores both triangles, but its banner says that one mirrors the "
                         "other; change the banner's last word to general");
}

static bool read_array(struct rows *rows, const struct market *market, struct array *array) {
    for (uint64_t k = 0; k < market->entries; k++) {
        double *value = &array->values[k % array->rows * array->columns + k / array->rows];
        TRY(market_next_row(rows) && market_entry_value(rows, market, k, value));
    }
    return market_next_row(rows);
}

// One bit for each column, and with a symmetry one more for each entry.
struct marks {
    unsigned char *columns, *entries;
};

static void mark(unsigned char *bits, uint64_t index) {
    bits[index / 8] |= (unsigned char)(1 << index % 8);
}

static bool is_marked(const unsigned char *bits, uint64_t index) {
    return bits[index / 8] >> index % 8 & 1;
}

static bool read_coordinates(const struct rows *rows, const struct market *market, uint64_t taken,
                             const struct marks *marks, struct array *array) {
    const struct lines *lines = &rows->lines;
    const uint64_t n = array->columns;
    uint64_t i = 0;
    uint64_t j = 0;
    double value = 0;
    TRY(market_entry_value(rows, market, taken, &value) &&
        validate_index(lines, "row", rows->cells[0].value, array->rows, &i) &&
        validate_index(lines, "column", rows->cells[1].value, n, &j));
    array->values[i * n + j] += value;
    mark(marks->columns, j);
    if (market->symmetry != GENERAL && i != j && value != 0) {
        TRY(!is_marked(marks->entries, j * n + i) || refuse_both_triangles(lines));
        mark(marks->entries, i * n + j);
        mark(marks->columns, i);
        array->values[j * n + i] += market->symmetry == SKEW ? -value : value;
    }
    return isfinite(array->values[i * n + j]) ||
           REFUSE(lines, "repeated entries add up beyond the range of fp64");
}

static bool read_sparse(struct rows *rows, const struct market *market, bool is_matrix,
                        struct array *array) {
    struct lines *lines = &rows->lines;
    const uint64_t column_bytes = divide_up(array->columns, 8);
    const uint64_t entry_bytes = market->symmetry == GENERAL ? 0 : column_bytes * array->rows;
    struct marks marks = {.columns = lines_allocate(lines, column_bytes + entry_bytes)};
    TRY(marks.columns);
    marks.entries = marks.columns + column_bytes;
    bool read = market_next_row(rows);
    for (uint64_t k = 0; read && k < market->entries; k++) {
        read = read_coordinates(rows, market, k, &marks, array) && market_next_row(rows);
    }
    // A few bytes can describe a huge and all but empty matrix: this spares the pass over it.
    for (uint64_t j = 0; read && is_matrix && rows->count <= 1 && j < array->columns; j++) {
        if (!is_marked(marks.columns, j)) {
            lines->number = market->size_line;
            read =
                REFUSE(lines, "the matrix is singular: column %" PRIu64 " has no entries", j + 1);
        }
    }
    free(marks.columns);
    return read;
}

// From a banner up to the row or the banner that follows its entries. `n` is 0 for the matrix.
static bool read_section(struct rows *rows, bool is_matrix, uint64_t n, struct market *market,
                         struct file_contents *contents) {
    const struct lines *lines = &rows->lines;
    struct array *array = NULL;
    TRY(read_banner(lines, market) && read_size(rows, market));
    TRY((!is_matrix && market->symmetry == GENERAL) || check_square(lines, market));
    if (n > 0 && !shape_fits_rhs(n, market->rows, market->columns)) {
        refuse_shape(&(struct file_contents){.for_rhs = true, .n = n}, market->rows,
                     market->columns, lines->error);
        lines_locate_error(lines);
        return false;
    }
    TRY(validate_count(lines, market->entries * numbers_in_entry(market)) &&
        add_array(lines, contents, is_matrix ? "A" : "b", market->rows, market->columns, &array));
    if (market->layout == COORDINATE) {
        return read_sparse(rows, market, is_matrix, array);
    }
    return market->symmetry == GENERAL ? read_array(rows, market, array)
                                       : market_read_triangle(rows, market, contents);
}

// b as bare numbers after the matrix's entries: in a column, perhaps under its size, or in a row.
static bool read_appended_b(struct rows *rows, const struct market *market,
                            struct file_contents *contents) {
    struct lines *lines = &rows->lines;
    const uint64_t n = market->rows;
    const uint64_t first_line = lines->number;
    const bool like_entry = market->layout == COORDINATE && rows->count == numbers_in_entry(market);
    if (rows->count == 2 && rows->cells[0].value == (double)n && rows->cells[1].value == 1 &&
        (n != 2 || !like_entry)) {
        const char *next = NULL;
        TRY(lines_peek(lines, &next) && (!*next || rows_next(rows)));
    }
    struct array *b = NULL;
    uint64_t taken = 0;
    // A row as long as an entry is one entry too many, unless it cannot be one.
    const bool in_row = rows->count == n &&
                        (!like_entry || rows->cells[0].value > (double)n || !rows->cells[0].plain);
    TRY(add_array(lines, contents, "b", n, 1, &b));
    while (taken < n && (rows->count == 1 || (in_row && taken == 0))) {
        for (uint64_t j = 0; j < rows->count; j++) {
            b->values[taken++] = rows->cells[j].value;
        }
        TRY(rows_next(rows));
    }
    if (taken == n && rows->count == 0) {
        return true;
    }
    lines->number = first_line;
    return refuse_extra_entries(lines, market);
}

bool market_read(struct rows *rows, struct file_contents *contents) {
    const struct lines *lines = &rows->lines;
    struct market market = {0};
    TRY(read_section(rows, !contents->for_rhs, contents->n, &market, contents));
    if (lines->text && !contents->for_rhs && contents->count == 1) {
        TRY(rows->count > 0 ? read_appended_b(rows, &market, contents)
                            : read_section(rows, false, market.rows, &market, contents));
    }
    return !lines->text || refuse_extra_entries(lines, &market);
}
