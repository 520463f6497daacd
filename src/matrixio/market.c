// Matrix Market, read as scipy.io.mmread reads it: repeated entries add up, and in a symmetric or
// skew file every entry off the diagonal is mirrored, whichever side it is on.
#include "matrixio/formats.h"

#include <math.h>
#include <strings.h>

enum { REPEATED_ENTRY_LIMIT = 1 << 22 }; // in a compressed file

// In the order of the names in read_banner.
enum market_layout { COORDINATE, ARRAY };
enum market_field { REAL, INTEGER, PATTERN, DOUBLE, UNSIGNED_INTEGER, COMPLEX };
enum market_symmetry { GENERAL, SYMMETRIC, SKEW, HERMITIAN };

struct market {
    bool is_vector;
    int layout, field, symmetry;
    uint64_t rows, columns, entries;
    uint64_t size_line;
};

// scipy also takes a banner with one percent sign.
bool is_market_banner(const char *line) {
    next_word(&line);
    size_t signs = strspn(line, "%");
    return signs > 0 && strncasecmp(line + signs, "MatrixMarket", strlen("MatrixMarket")) == 0;
}

static bool read_banner(const struct byte_source *source, struct market *market) {
    int object = 0;
    const struct {
        int *choice;
        const char *expected, *names[7];
    } keywords[] = {
        {&object, "matrix or vector", {"matrix", "vector"}},
        {&market->layout, "coordinate or array", {"coordinate", "array"}},
        {&market->field,
         "real, integer or pattern",
         {"real", "integer", "pattern", "double", "unsigned-integer", "complex"}},
        {&market->symmetry,
         "general, symmetric or skew-symmetric",
         {"general", "symmetric", "skew-symmetric", "hermitian"}},
    };
    const char *word = source->text;
    size_t length = next_word(&word);
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        word += length;
        length = next_word(&word);
        *keywords[i].choice = word_index(word, length, keywords[i].names);
        if (length == 0) {
            return REFUSE(source, "the Matrix Market banner ends where it needs %s",
                          keywords[i].expected);
        }
        if (*keywords[i].choice < 0) {
            return REFUSE(source, "the Matrix Market banner has '%s' where it needs %s",
                          excerpt(word, length).text, keywords[i].expected);
        }
    }
    market->is_vector = object == 1;
    if (market->field == COMPLEX) {
        return REFUSE(source, "the matrix is complex; only real systems can be solved");
    }
    if (market->field == PATTERN && market->layout == ARRAY) {
        return REFUSE(source, "a pattern needs the coordinate layout, not array");
    }
    return true;
}

static uint64_t numbers_in_entry(const struct market *market) {
    return (market->layout == COORDINATE ? 2 - market->is_vector : 0) + (market->field != PATTERN);
}

static uint64_t array_entries(const struct market *market) {
    uint64_t n = market->rows;
    if (market->symmetry == GENERAL) {
        return n * market->columns;
    }
    return market->symmetry == SKEW ? n * (n - 1) / 2 : n * (n + 1) / 2;
}

static bool read_size(struct rows *rows, struct market *market) {
    const struct byte_source *source = rows->source;
    bool array = market->layout == ARRAY;
    rows->starts_section = NULL; // the comments above the size may say anything
    TRY(rows_next(rows));
    rows->starts_section = is_market_banner;
    market->is_vector &= rows->count == (array ? 1 : 2); // or else it is sized as a matrix is
    if (!market->is_vector && rows->count != (array ? 2 : 3)) {
        return REFUSE(source, "expected the size line: the counts of rows%s",
                      array ? " and columns" : ", columns and entries");
    }
    market->size_line = source->line;
    TRY(validate_order(source, rows->cells[0].value, &market->rows));
    TRY(validate_order(source, market->is_vector ? 1 : rows->cells[1].value, &market->columns));
    double entries = array ? (double)array_entries(market) : rows->cells[rows->count - 1].value;
    if (entries < 0 || entries != floor(entries) || entries > 0x1p53) {
        return REFUSE(source, "%.15g cannot be the count of entries", entries);
    }
    market->entries = (uint64_t)entries;
    const uint64_t most = REPEATED_ENTRY_LIMIT + market->rows * market->columns;
    return market->entries <= most || !source_is_compressed(source) ||
           REFUSE(source,
                  "the limit for a compressed file of this size is %" PRIu64
                  " entries; if you trust it, unpack it first",
                  most);
}

// A triangle is only packed into the start of the array, since more of it may follow.
static bool read_entry(const struct rows *rows, const struct market *market, uint64_t taken,
                       struct array *array) {
    const bool packed = market->layout == ARRAY && market->symmetry != GENERAL;
    uint64_t i = taken % array->rows;
    uint64_t j = market->layout == ARRAY ? taken / array->rows : 0;
    if (rows->count == 0) {
        return REFUSE(rows->source,
                      "too few entries: line %" PRIu64 " promises %" PRIu64
                      ", but the file ends after %" PRIu64,
                      market->size_line, market->entries, taken);
    }
    TRY(rows_expect(rows, numbers_in_entry(market)));
    const double value = market->field == PATTERN ? 1 : rows->cells[rows->count - 1].value;
    if ((market->field == INTEGER || market->field == UNSIGNED_INTEGER) && value != floor(value)) {
        return REFUSE(rows->source, "%.15g is not whole, but the banner says integer", value);
    }
    TRY(market->layout == ARRAY || validate_entry(rows, array, &i, market->is_vector ? NULL : &j));
    double *place = &array->values[packed ? taken : i * array->columns + j];
    *place = market->layout == ARRAY ? value : *place + value;
    return isfinite(*place) ||
           REFUSE(rows->source, "repeated entries add up beyond the range of fp64");
}

// From a banner up to the row or the banner that follows its entries. `n` is 0 for the matrix.
static bool read_section(struct rows *rows, bool is_matrix, uint64_t n, struct market *market,
                         struct file_contents *contents) {
    const struct byte_source *source = rows->source;
    struct array *array = NULL;
    TRY(read_banner(source, market) && read_size(rows, market));
    if ((is_matrix || market->symmetry != GENERAL) && market->rows != market->columns) {
        return REFUSE(source, "the matrix is not square: it is %" PRIu64 " by %" PRIu64,
                      market->rows, market->columns);
    }
    TRY(n == 0 || shape_fits_rhs(n, market->rows, market->columns) ||
        refuse_shape(source, n, market->rows, market->columns));
    TRY(validate_count(source, market->entries * numbers_in_entry(market)) &&
        add_array(source, contents, is_matrix ? "A" : "b", market->rows, market->columns, &array));
    for (uint64_t k = 0; k < market->entries; k++) {
        TRY(rows_next(rows) && read_entry(rows, market, k, array));
    }
    return rows_next(rows);
}

// The lower triangle's columns become the upper triangle's rows.
static void unpack(struct array *array, uint64_t count, bool with_diagonal, double sign) {
    const uint64_t n = array->rows;
    for (uint64_t k = n * n; k-- > 0;) {
        array->values[k] = k % n >= k / n + !with_diagonal ? sign * array->values[--count] : 0;
    }
}

// Gives false where an entry and its mirror image are both stored.
static bool mirror(struct array *array, double sign) {
    enum { BAND = 32 }; // rows at a time, so that a column is read in runs
    const uint64_t n = array->rows;
    bool one_triangle = true;
    for (uint64_t band = 0; band < n; band += BAND) {
        for (uint64_t j = band + 1; j < n; j++) {
            for (uint64_t i = band; i < min_u64(band + BAND, j); i++) {
                double *upper = &array->values[i * n + j];
                double *lower = &array->values[j * n + i];
                one_triangle &= *upper == 0 || *lower == 0;
                if (*upper != *lower) {
                    *(*upper == 0 ? upper : lower) = sign * (*upper + *lower);
                }
            }
        }
    }
    return one_triangle;
}

// `extra` holds any n bare values after the entries. They are b, unless they could be more of the
// matrix: a skew matrix's diagonal, or at n = 3 the other triangle.
static bool complete(const struct byte_source *source, const struct market *market,
                     struct array *array, const struct array *extra,
                     struct file_contents *contents) {
    const uint64_t n = market->rows;
    const bool skew = market->symmetry == SKEW;
    const bool packed = market->layout == ARRAY && market->symmetry != GENERAL;
    const bool with_diagonal = packed && skew && extra;
    double *values = array->values;
    const bool both = packed && !skew && extra && n == 3 && values[1] == values[3] &&
                      values[2] == extra->values[0] && values[5] == extra->values[1];
    if (with_diagonal) {
        memcpy(values + market->entries, extra->values, n * sizeof(double));
        contents_remove_array(contents, 1);
    }
    if (packed) {
        unpack(array, market->entries + (with_diagonal ? n : 0), !skew || with_diagonal,
               skew ? -1 : 1);
    }
    for (uint64_t i = 0; with_diagonal && i < n; i++) {
        TRY(values[i * n + i] == 0 ||
            REFUSE(source, "too many entries: they could be a diagonal that is not zero, or b; if "
                           "they are b, give it with --rhs"));
    }
    return market->symmetry == GENERAL || (mirror(array, skew ? -1 : 1) && !both) ||
           REFUSE(source,
                  "the file stores both triangles, but its banner says that one mirrors the "
                  "other; change the banner's last word to general");
}

bool market_read(struct rows *rows, struct file_contents *contents) {
    struct byte_source *source = rows->source;
    struct array *arrays = contents->arrays;
    struct market market = {0};
    struct market of_b = {0};
    TRY(read_section(rows, !contents->for_rhs, contents->n, &market, contents));
    const uint64_t n = market.rows;
    const uint64_t next_line = source->line;
    // A row as long as an entry is one entry too many, unless it cannot be one.
    const bool bare_b = rows->count > 0 && !contents->for_rhs &&
                        (market.layout == ARRAY || rows->count != numbers_in_entry(&market) ||
                         rows->cells[0].value > (double)n || !rows->cells[0].plain);
    if (source->text && rows->count == 0 && !contents->for_rhs) {
        TRY(read_section(rows, false, n, &of_b, contents) &&
            complete(source, &of_b, &arrays[1], NULL, contents));
    }
    if (bare_b ? !table_read(rows, (struct caption){.name = "b"}, 0, contents) ||
                     contents->count != 2 || arrays[1].rows * arrays[1].columns != n
               : source->text != NULL) {
        source->line = next_line;
        return REFUSE(
            source, "too many entries: line %" PRIu64 " promises %" PRIu64 "%s", market.size_line,
            market.entries,
            market.symmetry == GENERAL ? "" : "; if it stores both triangles, call it general");
    }
    // A few bytes can describe a huge and all but empty matrix: this spares the passes over it.
    if (!contents->for_rhs && market.entries * (market.symmetry == GENERAL ? 1 : 2) < n) {
        return REFUSE(source, "the matrix is singular: it has fewer entries than columns");
    }
    contents->form.is_bare = false;
    return complete(source, &market, arrays, bare_b ? &arrays[1] : NULL, contents);
}
