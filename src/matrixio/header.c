#include "matrixio/header.h"

#include "matrixio/arrays.h"

#include <stdlib.h>
#include <string.h>

struct header_cell {
    const char *text; // without blanks or quotes around it
    size_t length;
};

static struct header_cell bare_cell(const char *start, const char *end) {
    while (start < end && strchr(" \t\"", *start)) {
        start++;
    }
    while (end > start && strchr(" \t\"", end[-1])) {
        end--;
    }
    return (struct header_cell){start, end - start};
}

// pandas calls an index that it has read back as a column "Unnamed: 0"; R calls it "X".
static bool names_labels(struct header_cell cell, const char *rest) {
    static const char *const names[] = {"id", "index", "row", NULL};
    const char *next = rest + strspn(rest, ",;\" \t");
    return word_index(cell.text, cell.length, names) >= 0 ||
           strncmp(cell.text, "Unnamed: ", strlen("Unnamed: ")) == 0 ||
           (cell.length == 1 && *cell.text == 'X' && strncmp(next, "V1", 2) == 0);
}

static bool is_numbered(struct header_cell cell, uint64_t number) {
    const char *digits = cell.text + (*cell.text == 'V');
    char *end = NULL;
    return is_digit(*digits) && strtoull(digits, &end, 10) == number &&
           end == cell.text + cell.length;
}

// pandas' assign(b=...) and concat put b after the numbered columns, under its name or under 0.
static bool names_appended_b(struct header_cell cell, const char *rest) {
    return strchr("\r\n", *rest) && (is_name_of_b(cell.text, cell.length) || is_numbered(cell, 0));
}

static void add_cell(struct cells *cells, uint64_t index, struct header_cell cell,
                     const char *rest) {
    if (cell.length == 0) {
        cells->label_cells += cells->label_cells == index;
        cells->margin += cells->margin == index;
        return;
    }
    cells->count = index + 1;
    cells->b_last = is_name_of_b(cell.text, cell.length);
    if (index == cells->margin) {
        cells->first_is_text = !resembles_number(cell.text, cell.length);
        cells->b_first = cells->b_last;
    }
    cells->numbered_after_name = index == 0
                                     ? cells->first_is_text
                                     : cells->numbered_after_name && is_numbered(cell, index - 1);
    if (index == cells->label_cells && names_labels(cell, rest)) {
        cells->label_cells++;
    } else if (index == cells->label_cells) {
        cells->from_zero = is_numbered(cell, 0);
        cells->numbered = cells->from_zero || is_numbered(cell, 1);
    } else if (!cells->from_zero || index < cells->label_cells + 2 ||
               !names_appended_b(cell, rest)) {
        cells->numbered &= is_numbered(cell, index - cells->label_cells + !cells->from_zero);
    }
}

struct cells cells_of(const char *line) {
    struct cells cells = {.separator = cell_separator(line),
                          .indented = *line == ' ',
                          .width = strcspn(line, "\r\n")};
    const char *at = line;
    for (uint64_t index = 0;; index++) {
        at = cells.separator == ' ' ? skip_blanks(at) : at;
        const char *end = cell_end(at, cells.separator);
        add_cell(&cells, index, bare_cell(at, end), end);
        if (strchr("\r\n", *end)) {
            return cells;
        }
        at = end + (cells.separator != ' ');
    }
}

struct row_labels labels_under_header(const struct cells *header, const struct cells *row,
                                      const struct cells *next) {
    const bool level = header->count == row->count && header->separator == row->separator;
    const bool one_short = header->count > 0 && header->count + 1 == row->count;
    if (level && header->label_cells > row->margin && header->label_cells < header->count) {
        // ",1,2" could also be a row that has lost its first number.
        return (struct row_labels){header->label_cells - row->margin,
                                   .certain = !header->numbered || header->from_zero ||
                                              header->label_cells > header->margin};
    }
    const bool texts = row->first_is_text && next->first_is_text &&
                       next->count - next->margin == row->count - row->margin;
    const bool shown =
        (texts && (one_short || (level && row->separator != ' '))) ||
        (one_short && header->numbered && header->count > 1) ||
        (level && header->numbered_after_name && header->count > 2 && row->separator != ' ');
    return (struct row_labels){.cells = shown};
}
