// A Matrix Market array with a symmetry holds its lower triangle, column by column. Some writers
// store more than that and some append b, so only the count of values tells where each belongs.
#include "matrixio/market.h"

#include <stdlib.h>
#include <string.h>

// The promised values, and any more that are not set apart from them.
static bool read_values(struct rows *rows, const struct market *market, struct array *list) {
    const uint64_t n = market->rows;
    const uint64_t most = max_u64(n * n, market->entries + n);
    TRY(grow_array(&rows->lines, list, market->entries + n) && market_next_row(rows));
    uint64_t spacing = 0;
    while (list->rows < market->entries ||
           (list->rows < most && rows->count == 1 &&
            (list->rows > market->entries || rows->gap <= spacing))) {
        spacing = rows->gap;
        TRY(grow_array(&rows->lines, list, list->rows + 1) &&
            market_entry_value(rows, market, list->rows, &list->values[list->rows]));
        list->rows++;
        TRY(market_next_row(rows));
    }
    return true;
}

static bool is_whole_matrix(const struct array *list, uint64_t n, double sign) {
    TRY(list->rows == n * n);
    for (uint64_t k = 0; k < n * n; k++) {
        TRY(list->values[k] == sign * list->values[k % n * n + k / n]);
    }
    return true;
}

static bool has_zero_diagonal(const struct array *list, uint64_t n) {
    TRY(list->rows == n * (n + 1) / 2);
    for (uint64_t column = 0, k = 0; column < n; k += n - column++) {
        TRY(list->values[k] == 0);
    }
    return true;
}

static void unpack(const double *values, bool with_diagonal, double sign, struct array *matrix) {
    const uint64_t n = matrix->rows;
    for (uint64_t j = 0; j < n; j++) {
        for (uint64_t i = j + !with_diagonal; i < n; i++, values++) {
            matrix->values[j * n + i] = sign * *values;
            matrix->values[i * n + j] = *values;
        }
    }
}

static bool place_values(const struct lines *lines, const struct market *market,
                         const struct array *list, struct file_contents *contents) {
    const uint64_t n = market->rows;
    const bool skew = market->symmetry == SKEW;
    const double sign = skew ? -1 : 1;
    const bool zero_diagonal = skew && has_zero_diagonal(list, n);
    unpack(list->values, !skew || zero_diagonal, sign, &contents->arrays[contents->count - 1]);
    if (list->rows == market->entries || zero_diagonal) {
        return true;
    }
    if (is_whole_matrix(list, n, sign)) {
        return refuse_both_triangles(lines);
    }
    if (list->rows != market->entries + n || contents->for_rhs || contents->count > 1) {
        return refuse_extra_entries(lines, market);
    }
    if (skew) {
        return REFUSE(lines, "too many entries: they could be a diagonal that is not zero, or b; "
                             "if they are b, give it with --rhs");
    }
    struct array *b = NULL;
    TRY(add_array(lines, contents, "b", n, 1, &b));
    memcpy(b->values, list->values + market->entries, n * sizeof(double));
    return true;
}

bool market_read_triangle(struct rows *rows, const struct market *market,
                          struct file_contents *contents) {
    struct array list = {0};
    bool read =
        read_values(rows, market, &list) && place_values(&rows->lines, market, &list, contents);
    free(list.values);
    return read;
}
