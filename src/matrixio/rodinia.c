// Rodinia's text: n, then n rows of A, then b, then optionally the solution.
#include "matrixio/formats.h"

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
    const struct lines *lines = &rows->lines;
    uint64_t count = rows->count;
    if (at.taken + count > n * n + 2 * n) {
        return REFUSE(
            lines, "too many numbers: with n = %" PRIu64 ", A, b and a solution take %" PRIu64 "%s",
            n, n * n + 2 * n, rows_comma_advice(rows));
    }
    if (is_even(count, n, at)) {
        return true;
    }
    uint64_t expected = at.width;
    if (count == n && at.taken == at.width) { // a whole row, so it is the first line that is wrong
        rows->lines.number = at.first_line;
        count = at.width;
        expected = n;
    }
    return REFUSE(lines,
                  "too %s numbers: %" PRIu64 " on this line but %" PRIu64
                  " on another, with n = %" PRIu64 "%s",
                  count < expected ? "few" : "many", count, expected, n, rows_comma_advice(rows));
}

static bool store(const struct rows *rows, uint64_t n, uint64_t taken,
                  struct file_contents *contents) {
    const uint64_t end = taken + rows->count;
    struct array *b = NULL;
    TRY(end <= n * n || contents->count == 2 || add_array(&rows->lines, contents, "b", n, 1, &b));
    if (end > n * n + n && !contents->solution) {
        contents->solution = lines_allocate(&rows->lines, n * sizeof(double));
        TRY(contents->solution);
    }
    for (uint64_t index = taken; index < end; index++) {
        const struct number *number = &rows->cells[index - taken];
        if (index < n * n) {
            contents->arrays[0].values[index] = number->value;
        } else if (index < n * n + n) {
            contents->arrays[1].values[index - n * n] = number->value;
        } else {
            contents->solution[index - n * n - n] =
                number_take(number, &contents->solution_written);
        }
    }
    return true;
}

static bool check_total(const struct rows *rows, uint64_t n, uint64_t taken, bool needs_b) {
    if (taken == n * n + n || taken == n * n + 2 * n || (taken == n * n && !needs_b)) {
        return true;
    }
    if (taken > n * n + n) {
        return REFUSE(&rows->lines,
                      "too many numbers for A and b, or too few for a solution: %" PRIu64
                      " after b, with n = %" PRIu64 "%s",
                      taken - n * n - n, n, rows_comma_advice(rows));
    }
    return REFUSE(&rows->lines,
                  "too few numbers: with n = %" PRIu64 ", A and b take %" PRIu64
                  ", but the file ends after %" PRIu64 "%s",
                  n, n * n + n, taken,
                  taken == n * n ? "; add b, or give it with --rhs" : rows_comma_advice(rows));
}

bool rodinia_read(struct rows *rows, uint64_t n, struct file_contents *contents) {
    struct array *a = NULL;
    TRY(add_array(&rows->lines, contents, "A", n, n, &a));
    struct rodinia_place at = {.width = rows->count, .first_line = rows->lines.number};
    while (rows->count > 0) {
        TRY(check_layout(rows, n, at) && store(rows, n, at.taken, contents));
        at.taken += rows->count;
        TRY(rows_next(rows));
    }
    return check_total(rows, n, at.taken, !contents->rhs_elsewhere);
}
