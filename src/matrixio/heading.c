#include "matrixio/heading.h"

#include "matrixio/formats.h"

#include <string.h>
#include <strings.h>

// scipy also takes a banner with one percent sign.
bool is_market_banner(const char *line) {
    next_word(&line);
    size_t signs = strspn(line, "%");
    return signs > 0 && strncasecmp(line + signs, "MatrixMarket", strlen("MatrixMarket")) == 0;
}

static void note_title(const struct rows *rows, const struct cells *cells,
                       struct heading *heading) {
    uint64_t words = 0;
    uint64_t numbers = 0;
    const char *word = rows->lines.text;
    for (size_t length = next_word(&word); length > 0; word += length, length = next_word(&word)) {
        words++;
        numbers += resembles_number(word, length);
    }
    if (numbers > heading->title.numbers) {
        heading->title.words = words;
        heading->title.numbers = numbers;
        heading->title.separator = rows->separator;
        heading->title.labelled = cells->first_is_text && numbers + 1 >= cells->count;
        heading->title.fault = *rows->lines.error;
    }
}

static bool refuse_without_rows(const struct lines *lines, const struct heading *heading) {
    if (heading->title.numbers > 0) {
        return FAIL(lines->error, ERROR_INPUT, "%s%s", heading->title.fault.message,
                    heading->title.labelled
                        ? "; if the first column holds labels, pass --labels rows"
                        : "");
    }
    if (lines->text) {
        return REFUSE(lines, "no numbers after %d lines of text", TITLE_LINE_LIMIT);
    }
    return REFUSE(lines, "the file %s", lines->number ? "holds no numbers" : "is empty");
}

// --labels describes the matrix's table. In b's, only "none" overrules what the file shows.
static enum labels labels_of(const struct file_contents *contents) {
    return contents->for_rhs && contents->labels != LABELS_NONE ? LABELS_AUTO : contents->labels;
}

static void accept_header(struct heading *heading) {
    heading->has_header = true;
    heading->title.words = heading->title.numbers = 0;
}

// Leaves the cause in the error where the line is not a row.
static bool try_row(struct rows *rows, uint64_t label_cells, bool *is_row) {
    const struct notation before = rows->notation;
    rows->label_cells = label_cells;
    *is_row = rows_parse_line(rows);
    if (!*is_row) {
        rows->notation = before;
    }
    return *is_row || rows->lines.error->kind == ERROR_INPUT;
}

// Whether a line that reads as numbers holds the columns' labels.
static bool is_numeric_header(enum labels labels, const struct cells *line,
                              const struct cells *next, const struct heading *heading) {
    if (labels == LABELS_COLUMNS || labels == LABELS_BOTH) {
        return !heading->has_header;
    }
    return labels != LABELS_NONE && !heading->has_header && line->numbered &&
           (line->from_zero || line->margin > 0) && labels_under_header(line, next, next).cells > 0;
}

// Takes a line that is not blank as the first row, or else as a title or the header.
static bool read_line(struct rows *rows, enum labels labels, const struct cells *next,
                      struct heading *heading, bool *is_row) {
    const struct cells line = cells_of(rows->lines.text);
    const struct cells *above = &heading->names;
    const bool stated = labels == LABELS_ROWS || labels == LABELS_BOTH;
    struct row_labels shown = labels_under_header(above, &line, next);
    *is_row = false;
    heading->names_aligned = above->indented && !line.indented && above->width == line.width;
    if (shown.cells > 0 && (stated || labels == LABELS_AUTO)) {
        TRY(try_row(rows, shown.cells, is_row));
        heading->labels_certain = shown.certain || stated;
        if (*is_row || (shown.certain && line.separator != ' ')) {
            accept_header(heading);
            return *is_row;
        }
    }
    TRY(try_row(rows, stated, is_row));
    heading->labels_certain = true;
    if (!*is_row) {
        if (line.numbered && line.from_zero && line.b_last) {
            accept_header(heading);
        } else {
            note_title(rows, &line, heading);
        }
        heading->names = line;
        return true;
    }
    if (rows->count == 0) {
        *is_row = false;
        return true;
    }
    if ((labels == LABELS_COLUMNS || labels == LABELS_BOTH) && above->count > 0 &&
        above->separator == line.separator &&
        (above->count == line.count || above->count + stated == line.count)) {
        accept_header(heading);
    }
    if (is_numeric_header(labels, &line, next, heading)) {
        accept_header(heading);
        heading->names = line;
        *is_row = false;
    }
    return true;
}

// Such as "b <- c(12, 14, 22)" or "b = -[12; 14; 22]", which would be lost as a title.
static bool seems_to_give_b(const char *line) {
    const size_t name = strcspn(line, " \t=:<");
    const char *at = skip_blanks(line + name);
    TRY(is_name_of_b(line, name) && *at && strchr("=:<", *at) && !strstr(at, "ones"));
    at += strcspn(at, "0123456789");
    at += strcspn(at, " \t,;");
    return strpbrk(at, "0123456789") != NULL;
}

static bool starts_other_format(const char *line, const char *next, enum heading_end *end) {
    if (is_market_banner(line)) {
        *end = HEADING_AT_MARKET_BANNER;
    } else if (is_octave_keyword(line, "name") && is_octave_keyword(next, "type")) {
        *end = HEADING_AT_OCTAVE_VARIABLE;
    } else if (starts_bracketed_array(line)) {
        *end = HEADING_AT_BRACKET;
    }
    return *end != HEADING_AT_ROW;
}

// Looking ahead waits on a pipe, so it is left out where the next line cannot matter.
static bool needs_next_line(const char *line) {
    const struct cells cells = cells_of(line);
    return is_octave_keyword(line, "name") || (!is_comment(skip_blanks(line)) && cells.count > 1 &&
                                               (cells.numbered || cells.first_is_text));
}

bool heading_read(struct rows *rows, const struct file_contents *contents,
                  struct heading *heading) {
    struct lines *lines = &rows->lines;
    *heading = (struct heading){0};
    TRY(lines_next(lines));
    for (int titles = 0; lines->text && titles <= TITLE_LINE_LIMIT;) {
        const char *next = "";
        TRY(!needs_next_line(lines->text) || lines_peek(lines, &next));
        if (starts_other_format(lines->text, next, &heading->end)) {
            return true;
        }
        const char *start = skip_blanks(lines->text);
        if (*start && !is_comment(start) && !caption_read(start, &heading->caption)) {
            const struct cells next_cells = cells_of(next);
            bool is_row = false;
            TRY(read_line(rows, labels_of(contents), &next_cells, heading, &is_row));
            titles += lines->error->kind != ERROR_NONE;
            *lines->error = (struct error){0};
            if (is_row) {
                return true;
            }
            if (!contents->for_rhs && !contents->rhs_elsewhere && seems_to_give_b(start)) {
                remark_warning(contents->remarks,
                               "line %" PRIu64 " of %s seems to give b, but was skipped as a "
                               "title; write it as b = [1; 2; 3], or start it with #",
                               lines->number, lines->source->name);
            }
        }
        TRY(lines_next(lines));
    }
    return refuse_without_rows(lines, heading);
}

bool title_is_mostly_numbers(const struct heading *heading) {
    return 2 * heading->title.numbers > heading->title.words;
}

bool title_could_be_row(const struct heading *heading, uint64_t columns, char separator) {
    uint64_t words = heading->title.words;
    uint64_t numbers = heading->title.numbers;
    if (numbers == words) {
        return 2 * numbers >= columns; // cells that ran together make a row look short
    }
    return heading->title.separator == separator && words >= columns && 3 * numbers >= words;
}

bool refuse_title(const struct heading *heading, struct error *error) {
    bool could_be_title = heading->title.numbers < heading->title.words;
    return FAIL(error, ERROR_INPUT, "%s%s", heading->title.fault.message,
                could_be_title ? "; if this line is a title, start it with #" : "");
}
