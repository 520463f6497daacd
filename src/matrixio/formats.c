#include "matrixio/formats.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

bool validate_order(const struct lines *lines, double claimed, uint64_t *n) {
    if (claimed < 1 || claimed != floor(claimed)) {
        return REFUSE(lines, "the size must be a whole number, 1 or more, not %.15g", claimed);
    }
    if (claimed > (double)SYSTEM_ORDER_LIMIT) {
        return REFUSE(lines, "n = %.15g is too large: the limit is %d", claimed,
                      SYSTEM_ORDER_LIMIT);
    }
    *n = (uint64_t)claimed;
    return true;
}

bool validate_count(const struct lines *lines, uint64_t numbers) {
    return lines_can_hold(lines, numbers) ||
           REFUSE(lines,
                  "too few numbers: this line promises %" PRIu64 ", more than the file's %" PRIu64
                  " bytes can hold",
                  numbers, lines->source->bytes);
}

bool validate_index(const struct lines *lines, const char *name, double claimed, uint64_t limit,
                    uint64_t *index) {
    if (claimed < 1 || claimed > (double)limit || claimed != floor(claimed)) {
        return REFUSE(lines,
                      "%s index %.15g is out of range: it must be a whole number from 1 to "
                      "%" PRIu64,
                      name, claimed, limit);
    }
    *index = (uint64_t)claimed - 1;
    return true;
}

bool add_array(const struct lines *lines, struct file_contents *contents, const char *name,
               uint64_t rows, uint64_t columns, struct array **array) {
    *array = contents_add_array(contents, name, lines->error);
    if (!*array || !array_reserve(*array, rows * columns, lines->error)) {
        lines_locate_error(lines);
        return false;
    }
    (*array)->rows = rows;
    (*array)->columns = columns;
    (*array)->first_line = (*array)->last_line = lines->number;
    return true;
}

bool grow_array(const struct lines *lines, struct array *array, uint64_t count) {
    if (count > array->capacity &&
        !array_reserve(array, max_u64(count, 2 * array->capacity), lines->error)) {
        lines_locate_error(lines);
        return false;
    }
    return true;
}

bool has_ending(const char *path, const char *ending) {
    size_t length = strlen(path);
    return length >= strlen(ending) && strcasecmp(path + length - strlen(ending), ending) == 0;
}
