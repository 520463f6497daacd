// NumPy's .npy: a short header that spells a Python dict, and then the bare elements.
#include "core/parallel.h"
#include "matrixio/formats.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER_BYTES_LIMIT = 10000, TILE_ROWS = 16 };

struct npy {
    char kind; // 'f', 'i', 'u' or 'b'
    size_t size;
    bool big_endian, column_major;
    uint64_t rows, columns;
    const unsigned char *elements;
    double *values; // `elements` too, where no conversion is needed
    atomic_bool any_not_finite;
};

static bool read_header(struct byte_source *source, char *header) {
    unsigned char start[8];
    unsigned char length[4] = {0};
    TRY(source_read_exactly(source, start, sizeof start));
    const int version = start[strlen(NPY_MAGIC)];
    if (version < 1 || version > 3) {
        return REFUSE(source, "version %d of the .npy format is not known", version);
    }
    TRY(source_read_exactly(source, length, version == 1 ? 2 : 4));
    const size_t bytes = length[0] | (size_t)length[1] << 8;
    if (bytes > HEADER_BYTES_LIMIT || length[2] || length[3]) {
        return REFUSE(source, "the .npy header is longer than the limit of %d bytes",
                      HEADER_BYTES_LIMIT);
    }
    return source_read_exactly(source, header, bytes);
}

// What follows 'KEY': in the header, or "".
static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    at = at ? at + strlen(key) : "";
    return at + strspn(at, "'\": ");
}

static bool parse_type(const struct byte_source *source, const char *type, struct npy *npy) {
    static const char *const known[] = {"f8", "f4", "f2", "i8", "i4", "i2", "i1",
                                        "u8", "u4", "u2", "u1", "b1", NULL};
    npy->big_endian = *type == '>';
    const char *code = type + (*type && strchr("<>|=", *type));
    const size_t length = strcspn(code, "'\"");
    if (*code == 'O') {
        return REFUSE(source, "the array holds pickled Python objects, which are never "
                              "loaded; save it with numpy.save(name, array.astype(float))");
    }
    if (*code == 'c') {
        return REFUSE(source, "the array is complex; only real systems can be solved");
    }
    if (word_index(code, length, known) < 0 || *code < 'a') {
        return REFUSE(source,
                      "the array's type, '%s', is not a plain real one; save it with "
                      "numpy.save(name, array.astype(float))",
                      *code == '[' ? "structured" : excerpt(code, length).text);
    }
    npy->kind = code[0];
    npy->size = code[1] - '0';
    return true;
}

static bool parse_shape(const struct byte_source *source, const char *at, struct npy *npy) {
    uint64_t sides[] = {1, 1};
    bool opened = *at == '(';
    at += opened;
    for (size_t i = 0; is_digit(*at); i++) {
        if (i == COUNT_OF(sides)) {
            return REFUSE(source, "the array has more than two dimensions");
        }
        char *end = NULL;
        sides[i] = strtoull(at, &end, 10);
        at = end + strspn(end, "L, ");
    }
    npy->rows = sides[0];
    npy->columns = sides[1];
    if (!opened || *at != ')') {
        return REFUSE(source, "the .npy header is damaged: it gives no shape");
    }
    if (npy->rows > SYSTEM_ORDER_LIMIT || npy->columns > SYSTEM_ORDER_LIMIT + 1) {
        return REFUSE(source, "the array is too large: the limit on n is %d", SYSTEM_ORDER_LIMIT);
    }
    return npy->rows * npy->columns > 0 || REFUSE(source, "the array is empty");
}

static bool parse_header(const struct byte_source *source, const char *header, struct npy *npy) {
    const char *order = value_of(header, "fortran_order");
    npy->column_major = starts_with(order, "True");
    if (!npy->column_major && !starts_with(order, "False")) {
        return REFUSE(source, "the .npy header is damaged: it gives no order");
    }
    return parse_type(source, value_of(header, "descr"), npy) &&
           parse_shape(source, value_of(header, "shape"), npy);
}

static double half_value(uint64_t bits) {
    const int exponent = (int)(bits >> 10 & 31);
    const double fraction = (double)(bits & 1023);
    const double size =
        exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
    return exponent == 31 ? NAN : bits >> 15 ? -size : size;
}

// CUDA's hosts are all little-endian.
static double element(const struct npy *npy, uint64_t index) {
    union {
        uint64_t bits;
        double f8;
        float f4;
    } value = {0};
    const unsigned unused_bits = 64 - 8 * (unsigned)npy->size;
    memcpy(&value, npy->elements + index * npy->size, npy->size);
    if (npy->big_endian) {
        value.bits = __builtin_bswap64(value.bits) >> unused_bits;
    }
    if (npy->kind == 'f') {
        return npy->size == 8 ? value.f8 : npy->size == 4 ? value.f4 : half_value(value.bits);
    }
    return npy->kind == 'i' ? (double)((int64_t)(value.bits << unused_bits) >> unused_bits)
                            : (double)value.bits;
}

// A few rows at a time, so that a column-major array is read in runs.
static void convert_rows(void *context, uint64_t begin, uint64_t end) {
    const struct npy *npy = context;
    const uint64_t tile = npy->column_major ? TILE_ROWS : 1;
    for (uint64_t first = begin; first < end; first += tile) {
        for (uint64_t j = 0; j < npy->columns; j++) {
            for (uint64_t i = first; i < min_u64(first + tile, end); i++) {
                npy->values[i * npy->columns + j] =
                    element(npy, npy->column_major ? j * npy->rows + i : i * npy->columns + j);
            }
        }
    }
}

static void check_finite(void *context, uint64_t begin, uint64_t end) {
    struct npy *npy = context;
    const double *values = npy->values;
    bool finite = true;
    for (uint64_t i = begin; i < end; i++) {
        finite &= isfinite(values[i]) != 0;
    }
    if (!finite) {
        npy->any_not_finite = true;
    }
}

static bool read_values(struct byte_source *source, struct npy *npy) {
    const uint64_t bytes = npy->rows * npy->columns * npy->size;
    source_allow(source, bytes);
    if (npy->kind == 'f' && npy->size == sizeof(double) && !npy->big_endian && !npy->column_major) {
        return source_read_exactly(source, npy->values, bytes);
    }
    unsigned char *elements = source_allocate(source, bytes);
    TRY(elements);
    bool read = source_read_exactly(source, elements, bytes);
    if (read) {
        npy->elements = elements;
        parallel_for(0, npy->rows, npy->columns, convert_rows, npy);
    }
    free(elements);
    return read;
}

static bool validate_values(const struct byte_source *source, struct npy *npy) {
    parallel_for(0, npy->rows * npy->columns, 1, check_finite, npy);
    if (!npy->any_not_finite) {
        return true;
    }
    uint64_t index = 0;
    while (isfinite(npy->values[index])) {
        index++;
    }
    return REFUSE(source,
                  "element [%" PRIu64 ", %" PRIu64
                  "] is not finite: nan and inf cannot be solved for",
                  index / npy->columns, index % npy->columns);
}

bool npy_read(struct byte_source *source, struct file_contents *contents) {
    char header[HEADER_BYTES_LIMIT + 1] = "";
    struct npy npy = {0};
    TRY(read_header(source, header) && parse_header(source, header, &npy));
    const uint64_t count = npy.rows * npy.columns;
    if (source->taken + count * npy.size > source->bytes) {
        return REFUSE(source,
                      "the .npy file is cut short: its header promises %" PRIu64 " by %" PRIu64
                      " numbers",
                      npy.rows, npy.columns);
    }
    struct array *array = NULL;
    const bool may_fit =
        shape_fits(contents, npy.rows, npy.columns) || contents->labels != LABELS_AUTO;
    TRY(may_fit || refuse_shape(source, contents->n, npy.rows, npy.columns));
    TRY(add_array(source, contents, "", npy.rows, npy.columns, &array));
    npy.values = array->values;
    size_t more = 0;
    TRY(read_values(source, &npy) && validate_values(source, &npy) &&
        source_read(source, header, 1, &more));
    return more == 0 ||
           REFUSE(source, "more data follows the array; save each array in a file of its own");
}
