#include "matrixio/rows.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

struct excerpt excerpt(const char *text, size_t length) {
    struct excerpt shown = {""};
    size_t used = 0;
    size_t taken = 0;
    while (length > 0 && strchr(" \t", text[length - 1])) {
        length--;
    }
    for (; taken < length && used + sizeof "\\xFF..." <= sizeof shown.text; taken++) {
        unsigned char byte = text[taken];
        bool printable = byte >= ' ' && byte <= '~';
        used += snprintf(shown.text + used, sizeof "\\xFF", printable ? "%c" : "\\x%02X", byte);
    }
    if (taken < length) {
        memcpy(shown.text + used, "...", sizeof "...");
    }
    return shown;
}

const char *skip_blanks(const char *text) {
    for (size_t length = blank_length(text); length > 0; length = blank_length(text)) {
        text += length;
    }
    return text;
}

size_t next_word(const char **text) {
    const char *start = skip_blanks(*text);
    while (*start && strchr(",;\"", *start)) {
        start = skip_blanks(start + 1);
    }
    const char *end = start;
    while (!strchr(",;\"", *end) && !blank_length(end)) {
        end++;
    }
    *text = start;
    return end - start;
}

// A code fence and a prompt count too, since they come along when a table is copied.
bool is_comment(const char *text) {
    if (*text == '#') {
        const char *rest = text + strspn(text, "# ");
        return !rest[strspn(rest, " \t,;")] || !is_spreadsheet_error(text);
    }
    return *text == '%' || *text == '!' || (text[0] == '/' && text[1] == '/') ||
           (text[0] == '`' && text[1] == '`') || (text[0] == '>' && text[1] == '>');
}

// Cuts off a closing comment, and the separators with which a spreadsheet pads a short row.
static void trim(char *line) {
    char *end = strchrnul(line, '#');
    if (*end && (end == line || !blank_length(end - 1) || is_spreadsheet_error(end))) {
        end += strlen(end);
    }
    while (end > line && (end[-1] == ',' || end[-1] == ';' || blank_length(end - 1) == 1)) {
        end--;
    }
    *end = '\0';
}

// A decimal comma stands between digits, once in a word, in a line that blanks divide. Commas
// within quotes never separate.
static bool commas_separate(const char *line, const struct notation *notation) {
    bool quoted = false;
    bool comma_in_word = false;
    bool several_words = false;
    for (const char *at = line; *at; at++) {
        if (*at == '"') {
            quoted = !quoted;
        } else if (!quoted && *at == ',') {
            if (comma_in_word || at == line || !is_digit(at[-1]) || !is_digit(at[1])) {
                return true;
            }
            comma_in_word = true;
        } else if (!quoted && blank_length(at)) {
            comma_in_word = false;
            several_words = true;
        }
    }
    return comma_in_word && !several_words &&
           (!notation->lone_comma_is_decimal || strchr(line, '.'));
}

static char choose_separator(const char *line, const struct notation *notation) {
    if (strchr(line, ';')) {
        return ';';
    }
    return strchr(line, ',') && commas_separate(line, notation) ? ',' : '\0';
}

char cell_separator(const char *line) {
    const size_t length = strcspn(line, "\r\n");
    for (const char *separator = ";\t,"; *separator; separator++) {
        const char *end = cell_end(line, *separator);
        if (end < line + length) {
            bool decimal = *end == ',' && !starts_with(line, "Unnamed: ") && end > line &&
                           is_digit(end[-1]) && is_digit(end[1]) &&
                           cell_end(skip_blanks(line), ' ') < end &&
                           cell_end(end + 1, ' ') <= cell_end(end + 1, ',');
            return (char)(decimal ? ' ' : *separator);
        }
    }
    return ' ';
}

const char *cell_end(const char *cell, char separator) {
    bool quoted = false;
    for (; *cell && *cell != '\r' && *cell != '\n'; cell++) {
        quoted ^= *cell == '"';
        if (!quoted && (separator == ' ' ? blank_length(cell) > 0 : *cell == separator)) {
            break;
        }
    }
    return cell;
}

// Whether the blank at `gap` could stand within one number, as in 12 345.
static bool could_group_thousands(const struct number *before, const char *gap) {
    const char *after = gap + blank_length(gap);
    return *gap != '\t' && before->plain && before->written.digits >= 1 &&
           before->written.digits <= 3 && is_digit(after[0]) && is_digit(after[1]) &&
           is_digit(after[2]) && !is_digit(after[3]);
}

static bool refuse_cell(const struct rows *rows, const char *cell) {
    const char stops[] = {rows->separator, '\0'};
    bool quoted = *cell == '"';
    cell += quoted;
    size_t length = strcspn(cell, quoted ? "\"" : rows->separator ? stops : " \t");
    bool unclosed = quoted && !cell[length];
    return REFUSE(rows->source, "'%s' (cell %" PRIu64 ") %s", excerpt(cell, length).text,
                  rows->indent + rows->count + 1,
                  unclosed ? "has no closing quote" : number_fault(cell, length));
}

// The end of the number at `cell` and of any quotes around it; NULL if it is not one.
static const char *scan_cell(const char *cell, char separator, struct number *number) {
    if (*cell != '"') {
        return number_scan_wrapped(cell, separator != ',', number);
    }
    const char *end = number_scan(skip_blanks(cell + 1), true, number);
    end = end ? skip_blanks(end) : NULL;
    return end && *end == '"' ? end + 1 : NULL;
}

static bool note_mark(struct rows *rows, const struct number *number) {
    struct notation *notation = &rows->notation;
    bool comma = number->mark == ',';
    uint64_t *own_line = comma ? &notation->comma_line : &notation->point_line;
    uint64_t other_line = comma ? notation->point_line : notation->comma_line;
    if (other_line) {
        return REFUSE(rows->source,
                      "cell %" PRIu64 " has a decimal %s, but line %" PRIu64 " has a decimal %s; "
                      "use one of them throughout, and no thousands separators",
                      rows->indent + rows->count + 1, comma ? "comma" : "point", other_line,
                      comma ? "point" : "comma");
    }
    *own_line = *own_line ? *own_line : rows->source->line;
    *(comma ? &notation->comma_is_certain : &notation->point_is_certain) |= !number->like_grouped;
    return true;
}

static bool note_commas(struct rows *rows, const struct number *number, const char *cell,
                        const char *end) {
    struct notation *notation = &rows->notation;
    notation->split_at_comma |= rows->separator == ',';
    notation->split_between_digits |= *end == ',' && is_digit(end[1]);
    notation->unquoted_comma |= number->mark == ',' && *cell != '"';
    if (notation->unquoted_comma && notation->split_at_comma) {
        return REFUSE(rows->source, "some commas separate numbers and others are decimal commas; "
                                    "write decimal points instead");
    }
    return true;
}

// Reads the cell at `*at`, and moves on to the start of the next.
static bool parse_cell(struct rows *rows, const char **at, bool tabbed) {
    TRY(rows->count < rows->capacity ||
        source_reserve(rows->source, (void *)&rows->cells, &rows->capacity, rows->count + 1,
                       sizeof *rows->cells));
    struct number *number = &rows->cells[rows->count];
    const char *end = scan_cell(*at, rows->separator, number);
    if (!end || isinf(number->value)) {
        return refuse_cell(rows, *at);
    }
    const char *next = skip_blanks(end);
    bool plain_space = *end == ' ' && !tabbed && !rows->separator;
    if (next != end && !plain_space && could_group_thousands(number, end)) {
        return REFUSE(rows->source,
                      "the space in '%s' could be a thousands separator; write "
                      "numbers without them",
                      excerpt(*at, next + 3 - *at).text);
    }
    if (*next && (rows->separator ? *next != rows->separator : next == end)) {
        return refuse_cell(rows, *at);
    }
    if (number->mark) {
        TRY(note_mark(rows, number));
    }
    TRY(note_commas(rows, number, *at, end));
    rows->count++;
    *at = *next && rows->separator ? skip_blanks(next + 1) : next;
    return true;
}

// The start of what follows a run of empty cells, which it counts.
static const char *skip_empty_cells(const char *at, char separator, uint64_t *count) {
    for (;;) {
        const char *end = at[0] == '"' && at[1] == '"' ? skip_blanks(at + 2) : at;
        bool separated = *end && *end == separator;
        if (!separated && (end == at || (*end && separator))) {
            return at;
        }
        at = skip_blanks(end + separated);
        ++*count;
    }
}

// Moves `*at` past the row's labels, and chooses its separator.
static bool skip_labels(struct rows *rows, const char **at) {
    const char separator = cell_separator(*at);
    rows->separator = (char)(separator == ',' || separator == ';' ? separator : '\0');
    *at = skip_empty_cells(*at, rows->separator, &rows->indent);
    const char *first = *at;
    for (uint64_t i = 0; i < rows->label_cells; i++) {
        const char *end = cell_end(*at, separator);
        rows->label = *at;
        rows->label_length = end - *at;
        *at = skip_blanks(end + (*end && *end == rows->separator));
    }
    rows->indent += rows->label_cells;
    return **at || !*first || REFUSE(rows->source, "the row has a label but no numbers");
}

// R starts each row that it prints with "[1,]", and a vector with "[1]".
static const char *skip_r_row_label(const char *at) {
    const size_t digits = *at == '[' ? strspn(at + 1, "0123456789") : 0;
    const char *end = at + 1 + digits;
    end += digits > 0 && *end == ',';
    return digits > 0 && *end == ']' && blank_length(end + 1) ? skip_blanks(end + 1) : at;
}

// Notes what trimming the line, and taking tabs for blanks, would hide.
static void note_empty_cells(struct rows *rows) {
    const char *line = rows->source->text;
    rows->tabs = rows->tab_pattern = 0;
    for (const char *tab = strchr(line, '\t'); tab; tab = strchr(tab + 1, '\t')) {
        rows->tabs++;
        rows->tab_pattern = 3 * rows->tab_pattern +
                            (is_digit(tab[1]) || !strchr("\t#", tab[1 + strspn(tab + 1, " ")]));
    }
    if (*line && !is_digit(*line) && !line[strspn(line, " \t,;\"")]) {
        struct empty_rows *empty = &rows->empty;
        *empty =
            (struct empty_rows){empty->count + 1, rows->source->line, 1, !strpbrk(line, "\t,;")};
        for (; *line; line++) {
            empty->cells += strchr(empty->only_spaces ? " " : "\t,;", *line) != NULL;
        }
    }
}

bool rows_parse_line(struct rows *rows) {
    rows->count = 0;
    rows->indent = 0;
    if (is_comment(skip_blanks(rows->source->text))) {
        return true;
    }
    note_empty_cells(rows);
    trim(rows->source->text);
    const char *at = skip_r_row_label(skip_blanks(rows->source->text));
    bool tabbed = strchr(at, '\t') != NULL;
    if (rows->label_cells > 0) {
        TRY(skip_labels(rows, &at));
    } else {
        rows->separator = choose_separator(at, &rows->notation);
    }
    at = skip_empty_cells(at, rows->separator, &rows->indent);
    while (*at) {
        TRY(parse_cell(rows, &at, tabbed));
        uint64_t empty = 0;
        at = skip_empty_cells(at, rows->separator, &empty);
        if (empty && *at) {
            return REFUSE(rows->source, "cell %" PRIu64 " is empty; write 0 for a zero",
                          rows->indent + rows->count + 1);
        }
    }
    if (rows->count > 1) {
        rows->notation.lone_comma_is_decimal = rows->separator != ',';
    }
    source_allow(rows->source, rows->count * EXPANSION_BYTES_PER_NUMBER);
    return true;
}

bool rows_next(struct rows *rows) {
    for (rows->count = 0; rows->count == 0;) {
        TRY(lines_next(rows->source));
        const char *line = rows->source->text;
        if (!line || (rows->starts_section && rows->starts_section(line))) {
            break;
        }
        TRY(rows_parse_line(rows));
    }
    return true;
}

bool rows_expect(const struct rows *rows, uint64_t count) {
    return rows->count == count ||
           REFUSE(rows->source,
                  "too %s numbers: %" PRIu64 " on this line, which should hold %" PRIu64 "%s",
                  rows->count < count ? "few" : "many", rows->count, count,
                  rows_comma_advice(rows));
}

bool rows_validate_notation(struct rows *rows) {
    if (!rows->notation.comma_line || rows->notation.comma_is_certain) {
        return true;
    }
    rows->source->line = rows->notation.comma_line;
    return REFUSE(rows->source, "every comma within a number has three digits after it, so these "
                                "could be decimal commas or thousands separators; write decimal "
                                "points and no thousands separators");
}

const char *rows_comma_advice(const struct rows *rows) {
    bool suspect = rows->notation.split_between_digits && !rows->notation.point_line;
    return suspect ? "; commas were read as separators, so if they are decimal commas, write "
                     "points instead"
                   : "";
}
