// What the cells of one line look like, for telling headers and labels from values.
#include "matrixio/arrays.h"

#include "core/random.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct named_cell {
    const char *text; // without blanks or quotes around it
    size_t length;
    size_t stem;     // the length of what comes before the digits at its end
    uint64_t number; // those digits
};

static struct named_cell cell_between(const char *start, const char *end) {
    while (start < end && strchr(" \t\"", *start)) {
        start++;
    }
    while (end > start && strchr(" \t\"", end[-1])) {
        end--;
    }
    const char *digits = end;
    while (digits > start && is_digit(digits[-1])) {
        digits--;
    }
    return (struct named_cell){start, end - start, digits - start,
                               digits < end ? strtoull(digits, NULL, 10) : UINT64_MAX};
}

uint64_t label_list_add(struct label_list *list, const char *text, size_t length) {
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++) {
        hash = random_bits(hash, (unsigned char)text[i]);
    }
    list->in_order = random_bits(list->in_order, hash);
    list->in_any_order += hash;
    return hash;
}

bool is_name_of_b(const char *name, size_t length) {
    return word_index(name, length, (const char *const[]){"b", "rhs", NULL}) >= 0;
}

// A unit may follow, as in "b (kN)". In "a,b,c" it is only a letter.
static bool names_b(struct named_cell cell, struct named_cell previous) {
    const size_t word = min_u64(strcspn(cell.text, " (["), cell.length);
    const bool after_a = previous.length == 1 && tolower((unsigned char)*previous.text) == 'a';
    return is_name_of_b(cell.text, word) && !(after_a && word == 1) &&
           (word == cell.length || strchr("([", *skip_blanks(cell.text + word)));
}

// pandas calls an index that it has read back as a column "Unnamed: 0"; R calls it "X".
static bool names_labels(struct named_cell cell, const char *rest) {
    static const char *const NAMES[] = {"id", "index", "row", "level_0", NULL};
    return word_index(cell.text, cell.length, NAMES) >= 0 || starts_with(cell.text, "Unnamed: ") ||
           (cell.length == 1 && *cell.text == 'X' &&
            starts_with(rest + strspn(rest, ",;\" \t"), "V1"));
}

static bool names_row_and_column(struct named_cell first, struct named_cell second) {
    static const char *const ROWS[] = {"i", "row", "rows", "from", "source", NULL};
    static const char *const COLUMNS[] = {"j", "col", "column", "cols", "to", "target", NULL};
    return word_index(first.text, first.length, ROWS) >= 0 &&
           word_index(second.text, second.length, COLUMNS) >= 0;
}

static bool continues(struct named_cell cell, struct named_cell previous) {
    return previous.number != UINT64_MAX && cell.number == previous.number + 1 &&
           cell.stem == previous.stem && strncmp(cell.text, previous.text, cell.stem) == 0;
}

static void add_cell(struct line_cells *cells, struct named_cell cell, struct named_cell previous,
                     const char *rest) {
    const uint64_t index = cells->padded++;
    if (cell.length == 0) {
        cells->label_cells += cells->label_cells == index;
        cells->margin += cells->margin == index;
        return;
    }
    const bool is_b = names_b(cell, previous);
    // pandas' assign(b=...) and concat put b after the numbered columns, under its name or under 0.
    const bool appended = strchr("\r\n", *rest) && (is_b || (cell.stem == 0 && cell.number == 0));
    const bool in_series = appended || continues(cell, previous);
    cells->count = index + 1;
    cells->b_place = is_b ? cells->count : cells->b_place;
    cells->whole &= cell.stem == 0;
    // In "i,j,k" they are the directions of space.
    cells->lists_entries =
        cells->ends_in_indices && !is_b && (cell.length > 1 || *cell.text != 'k');
    cells->ends_in_indices = names_row_and_column(previous, cell);
    if (index == cells->margin) {
        cells->first_is_name = !resembles_number(cell.text, cell.length);
        cells->first_number = cell.stem == 0 ? cell.number : UINT64_MAX;
    } else if (index == cells->margin + 1) {
        cells->name_then_series =
            cells->first_is_name &&
            (cell.number <= 1 || (cell.stem == 0 && cell.number >= FIRST_YEAR)) && !in_series;
        cells->name_then_numbers = cells->name_then_series && cell.stem == 0;
    } else {
        cells->name_then_series &= in_series;
        cells->name_then_numbers &= in_series;
    }
    if (index == cells->label_cells && names_labels(cell, rest)) {
        cells->label_cells++;
        return;
    }
    label_list_add(&cells->list, cell.text, cell.length);
    if (index == cells->label_cells) {
        cells->series = cell.number != UINT64_MAX;
        cells->numbered =
            cell.stem == 0 || (cell.stem == 1 && *cell.text == 'V' && cell.number == 1);
    } else {
        cells->numbered &= in_series;
        cells->series &= in_series;
    }
}

struct line_cells cells_of(const char *line) {
    struct line_cells cells = {.separator = cell_separator(line),
                               .first_number = UINT64_MAX,
                               .whole = true,
                               .quoted = true,
                               .indented = *line == ' ',
                               .width = strcspn(line, "\r\n")};
    struct named_cell previous = {"", .number = UINT64_MAX};
    for (const char *at = line, *end = NULL; !end || !strchr("\r\n", *end);
         at = end + (cells.separator != ' ')) {
        at = cells.separator == ' ' ? skip_blanks(at) : at;
        end = cell_end(at, cells.separator);
        const struct named_cell cell = cell_between(at, end);
        add_cell(&cells, cell, previous, end);
        cells.quoted &= cell.length == 0 || *skip_blanks(at) == '"';
        previous = cell;
    }
    cells.b_place = cells.b_place ? cells.count + 1 - cells.b_place : 0;
    return cells;
}
