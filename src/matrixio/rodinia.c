// Rodinia's text: n, then n rows of A, then b, then optionally the solution.
#include "matrixio/formats.h"

#include <math.h>

struct rodinia_place {
    uint64_t taken;             // numbers after n
    uint64_t width, first_line; // of A's first line: its count of numbers, and where it is
};

// Rodinia ignores line ends, so rows may be wrapped or joined. They must be so evenly: a number
// missing from one line and another to spare would otherwise shift all those between them.
static bool is_even(uint64_t count, uint64_t n, struct rodinia_place at) {
    bool ends_row = (at.taken + count) % n == 0;
    if (at.taken < n * n) {
        return count == at.width || (count < at.width && ends_row);
    }
    bool within_row = at.taken % n + count <= n;
    bool whole_rows = ends_row && at.taken % n == 0;
    return within_row || whole_rows || (at.width != n && (count == at.width || ends_row));
}

static bool check_layout(struct rows *rows, uint64_t n, struct rodinia_place at) {
    const struct byte_source *source = rows->source;
    uint64_t count = rows->count;
    if (at.taken + count > n * n + 2 * n) {
        return REFUSE(source,
                      "too many numbers: with n = %" PRIu64 ", A, b and a solution take %" PRIu64
                      "%s",
                      n, n * n + 2 * n, rows_comma_advice(rows));
    }
    if (is_even(count, n, at)) {
        return true;
    }
    uint64_t expected = at.width;
    if (count == n && at.taken == at.width) { // a whole row, so it is the first line that is wrong
        rows->source->line = at.first_line;
        count = at.width;
        expected = n;
    }
    return REFUSE(source,
                  "too %s numbers: %" PRIu64 " on this line but %" PRIu64
                  " on another, with n = %" PRIu64 "%s",
                  count < expected ? "few" : "many", count, expected, n, rows_comma_advice(rows));
}

static bool check_total(const struct rows *rows, uint64_t n, uint64_t taken, bool needs_b) {
    if (taken == n * n + n || taken == n * n + 2 * n || (taken == n * n && !needs_b)) {
        return true;
    }
    if (taken > n * n + n) {
        return REFUSE(rows->source,
                      "too many numbers for A and b, or too few for a solution: %" PRIu64
                      " after b, with n = %" PRIu64 "%s",
                      taken - n * n - n, n, rows_comma_advice(rows));
    }
    return REFUSE(rows->source,
                  "too few numbers: with n = %" PRIu64 ", A and b take %" PRIu64
                  ", but the file ends after %" PRIu64 "%s",
                  n, n * n + n, taken,
                  taken == n * n ? "; add b, or give it with --rhs" : rows_comma_advice(rows));
}

// b and the solution are read as two more rows of A.
bool rodinia_read(struct rows *rows, uint64_t n, struct file_contents *contents) {
    struct array *a = NULL;
    TRY(add_array(rows->source, contents, "A", n + 2, n, &a));
    struct rodinia_place at = {.width = rows->count, .first_line = rows->source->line};
    struct written_precision *written = &contents->solution_written;
    while (rows->count > 0) {
        TRY(check_layout(rows, n, at));
        for (const struct number *cell = rows->cells; cell < rows->cells + rows->count; cell++) {
            if (at.taken >= n * n + n) {
                written->digits = (int)fmax(written->digits, cell->written.digits);
                written->decimals = (int)fmax(written->decimals, cell->written.decimals);
            }
            a->values[at.taken++] = cell->value;
        }
        TRY(rows_next(rows));
    }
    TRY(check_total(rows, n, at.taken, !contents->rhs_elsewhere));
    a->rows = at.taken / n;
    if (a->rows == n + 2) {
        contents->solution = source_allocate(rows->source, n * sizeof(double));
        TRY(contents->solution);
        memcpy(contents->solution, a->values + --a->rows * n, n * sizeof(double));
    }
    return a->rows == n || split_off_b(rows->source, contents);
}
