// What stands above a file's numbers. A cell is passed over here only where the form of the lines
// proves it a title, a header or a label. labels.c looks again once the table's shape is known.
#include "matrixio/formats.h"

#include <string.h>

// How many cells at the start of each row the header shows to be labels.
static uint64_t labels_under(const struct line_cells *header, const struct line_cells *row,
                             const struct line_cells *next, bool *unproven) {
    const bool level = header->count >= row->count && header->count <= row->padded &&
                       header->separator == row->separator;
    const bool delimited = level && row->separator != ' ';
    if (level && header->label_cells > row->margin && header->label_cells < header->count) {
        return header->label_cells - row->margin;
    }
    const bool named_rows = row->first_is_name && next->first_is_name &&
                            next->count - next->margin == row->count - row->margin;
    *unproven = true;
    return (named_rows && header->count > 0 && (delimited || header->count + 1 == row->count)) ||
           (delimited && header->name_then_numbers && header->b_place != header->count &&
            (header->count > 2 || row->first_number == 0));
}

// pandas and R print the names flush right, with none above the labels.
static bool is_printed_above(const struct line_cells *header, const struct line_cells *row) {
    return header->indented && !row->indented && header->width == row->width;
}

// Whether a line of whole numbers is a header, by its quotes or by its empty or missing corner.
static bool is_header_of_numbers(const struct line_cells *line, const struct line_cells *next,
                                 enum labels labels) {
    const bool level = line->count == next->count && line->separator == next->separator;
    if (level && line->margin > next->margin) {
        return line->numbered || labels_columns(labels);
    }
    if (line->count + 1 == next->count && line->margin == next->margin) {
        return ((labels == LABELS_BOTH || (line->quoted && line->numbered)) && line->count > 1) ||
               (line->numbered && line->first_number == 0 &&
                (is_printed_above(line, next) ||
                 (line->count > 1 && (next->first_number <= 1 || next->first_is_name ||
                                      (line->indented && !next->indented)))));
    }
    return level && line->count > 1 && line->whole && line->quoted && !next->quoted;
}

// Leaves the cause in the error where the line is not a row.
static bool try_row(struct rows *rows, uint64_t label_cells) {
    const struct notation before = rows->notation;
    rows->label_cells = label_cells;
    if (!rows_parse_line(rows)) {
        rows->notation = before;
        rows->count = rows->label_cells = 0;
        return rows->source->error->kind == ERROR_INPUT;
    }
    return true;
}

static void note_title(const struct rows *rows, const struct line_cells *line,
                       struct table_form *form) {
    struct title title = {
        .line = rows->source->line, .separator = rows->separator, .fault = *rows->source->error};
    const char *word = rows->source->text;
    for (size_t length = next_word(&word); length > 0; word += length, length = next_word(&word)) {
        title.words++;
        title.numbers += resembles_number(word, length);
    }
    if (line->first_is_name && title.numbers + 1 >= line->count) {
        error_append(&title.fault, "; if the first column holds labels, pass --labels rows");
    }
    if (title.numbers > 0 && !(line->b_place > 0 && (line->numbered || line->name_then_numbers))) {
        form->titles[title.numbers <= form->titles[0].numbers] = title;
    }
}

static void note_names(struct rows *rows, const struct line_cells *line, bool in_comment,
                       struct table_form *form) {
    // A line of units may follow the names.
    if (!(form->names.b_place && !line->b_place && line->count == form->names.count)) {
        form->names = *line;
        form->names_in_comment = in_comment;
        form->names_line = rows->source->line;
    }
    rows->empty.count = 0;
}

static void accept_header(struct table_form *form, bool unproven, bool rows_are_named) {
    // ",1,2" could also be a row that has lost its first number.
    form->labels_unproven = unproven || (form->names.whole && form->names.first_number != 0);
    form->has_header = true;
    for (struct title *title = form->titles; title < form->titles + 2; title++) {
        // Above named rows, a name and numbers could still be one more row.
        title->is_header = title->line == form->names_line;
        if (title->is_header && !(unproven && rows_are_named)) {
            title->numbers = 0;
        }
    }
}

// Takes a line that is no comment or caption as the first row, or else as a title or the header.
static bool read_line(struct rows *rows, enum labels labels, struct table_form *form) {
    const char *following = "";
    const struct line_cells line = cells_of(rows->source->text);
    // Looking ahead waits on a pipe, where a bad size is to be refused at once.
    TRY((line.count < 2 && line.first_number != 0) || lines_peek(rows->source, &following));
    form->first_row = line;
    const struct line_cells next = cells_of(following);
    const struct line_cells *above = &form->names;
    const bool automatic = labels != LABELS_NONE && !form->names_in_comment;
    bool unproven = false;
    const uint64_t shown = automatic ? labels_under(above, &line, &next, &unproven) : 0;
    form->printed_with_labels = is_printed_above(above, &line);
    TRY(shown == 0 || try_row(rows, shown));
    if (rows->count > 0 ||
        (shown > 0 && !unproven && line.separator != ' ' && line.count > shown)) {
        accept_header(form, unproven, line.first_is_name);
        return rows->count > 0;
    }
    if (labels != LABELS_NONE && !form->has_header && (line.whole || labels_columns(labels)) &&
        line.count > 0 && is_header_of_numbers(&line, &next, labels)) {
        note_names(rows, &line, false, form);
        form->has_header = true;
        return true;
    }
    TRY(try_row(rows, 0));
    if (rows->source->error->kind == ERROR_NONE) {
        return true;
    }
    const struct error fault = *rows->source->error;
    const bool like_next = next.count == line.count &&
                           (labels == LABELS_BOTH || next.first_is_name == line.first_is_name);
    if (labels_rows(labels) && (like_next || next.count == 0)) {
        TRY(try_row(rows, 1));
    }
    if (rows->count == 0) {
        *rows->source->error = fault;
        note_title(rows, &line, form);
        note_names(rows, &line, false, form);
    }
    return true;
}

// Holds the header to the first row, where either has empty cells.
static bool match_names(const struct rows *rows, enum labels labels, struct table_form *form) {
    struct line_cells *names = &form->names;
    const struct line_cells *row = &form->first_row;
    form->label_cells = rows->label_cells;
    if (names->lists_entries && names->count <= row->count && labels != LABELS_NONE) {
        return REFUSE(rows->source, "the header names a list of entries by row and column; save it "
                                    "as Matrix Market, or pass --labels none if it is the matrix");
    }
    if (row->separator == ' ' || names->separator != row->separator || form->names_in_comment) {
        return true;
    }
    if (names->b_place > 0 && names->count > 1 && names->count < row->count &&
        row->count <= names->padded) {
        names->b_place += row->count - names->count;
        names->count = row->count;
    }
    const uint64_t indent = rows->separator ? rows->indent : row->margin + rows->label_cells;
    const uint64_t unnamed = rows->label_cells ? row->margin + rows->label_cells : names->margin;
    const bool first = names->count == row->count && indent > unnamed;
    const bool last =
        names->count == row->count + 1 && (names->count <= row->padded || names->b_place == 1);
    return !(first || last) || REFUSE(rows->source, "too few numbers: the column named %s has none",
                                      first                 ? "first"
                                      : names->b_place == 1 ? "for b"
                                                            : "last");
}

// Such as "b = 12, 14, 22", "b = ones(n)" or "b(1) = 12", which would be lost as a title.
static bool gives_b(const char *line) {
    char name[ARRAY_NAME_BYTES] = "";
    const char *rest = scan_variable_name(line, name);
    const size_t word = strspn(rest, NAME_CHARACTERS);
    const bool is_code = rest[word] == '(' || rest[word] == '[';
    if (!*name) {
        return is_name_of_b(rest, word) && is_code && strchr(rest, '=');
    }
    return is_name_of_b(name, strlen(name)) && (is_code || strpbrk(rest, "0123456789")) &&
           !(*rest == 'A' && strstr(rest, "ones"));
}

void note_b_at_prompt(const struct byte_source *source, struct file_contents *contents) {
    const char *line = skip_blanks(source->text);
    if (starts_with(line, ">>") && gives_b(line + strspn(line, ">"))) {
        contents->b_prompt_line = source->line;
    }
}

bool titles_read(struct rows *rows, struct file_contents *contents, struct caption *caption) {
    struct byte_source *source = rows->source;
    struct table_form *form = &contents->form;
    TRY(lines_next(source));
    for (int titles = 0; source->text && titles <= TITLE_LINE_LIMIT;) {
        const char *next = "";
        TRY(!octave_keyword(source->text, "name") || lines_peek(source, &next));
        const char *start = skip_blanks(source->text);
        if (is_market_banner(start) || octave_keyword(next, "type") ||
            starts_bracketed_array(start)) {
            return true;
        }
        if (is_comment(start)) {
            note_b_at_prompt(source, contents);
            // numpy.savetxt writes its header as a comment.
            const struct line_cells names = cells_of(skip_blanks(start + 1));
            if (names.b_place > 0 && form->names.count == 0) {
                note_names(rows, &names, true, form);
            }
        } else if (!caption_read(start, caption)) {
            if (gives_b(start) && !contents->rhs_elsewhere && !contents->for_rhs) {
                return REFUSE(source, "this line seems to give b; write it as b = [1; 2; 3], or if "
                                      "it is a title, start it with #");
            }
            TRY(read_line(rows, contents->labels, form));
            titles += source->error->kind != ERROR_NONE;
            *source->error = (struct error){0};
            if (rows->count > 0) {
                return match_names(rows, contents->labels, form);
            }
        }
        TRY(lines_next(source));
    }
    if (form->titles[0].numbers > 0) {
        *source->error = form->titles[0].fault;
        return false;
    }
    const bool empty = source->line == 0;
    source->line += empty;
    return source->text ? REFUSE(source, "no numbers after %d lines of text", TITLE_LINE_LIMIT)
                        : REFUSE(source, "the file %s", empty ? "is empty" : "holds no numbers");
}
