#include "matrixio/heading.h"

#include <string.h>
#include <strings.h>

// scipy also takes a banner with one percent sign.
static bool is_banner(const char *line) {
    next_word(&line);
    size_t signs = strspn(line, "%");
    return signs > 0 && strncasecmp(line + signs, "MatrixMarket", strlen("MatrixMarket")) == 0;
}

static struct column_names read_names(const struct rows *rows) {
    static const char *const of_b[] = {"b", "rhs", NULL};
    static const char *const of_labels[] = {"id", "index", "row", NULL};
    struct column_names names = {
        .count = rows->indent, .separator = rows->separator, .label_first = rows->indent == 1};
    const char *word = rows->lines.text;
    if (*word == '\t' && !rows->separator) {
        names.count = 1;
        names.label_first = true;
    }
    for (size_t length = next_word(&word); length > 0; word += length, length = next_word(&word)) {
        names.b_last = word_index(word, length, of_b) >= 0;
        if (names.count++ == 0) {
            names.b_first = names.b_last;
            names.label_first = word_index(word, length, of_labels) >= 0;
        }
    }
    return names;
}

static void note_title(const struct rows *rows, struct heading *heading) {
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
        heading->title.fault = *rows->lines.error;
    }
}

static bool refuse_without_rows(const struct lines *lines, const struct heading *heading) {
    if (heading->title.numbers > 0) {
        *lines->error = heading->title.fault;
        return false;
    }
    if (lines->text) {
        return REFUSE(lines, "no numbers after %d lines of text", TITLE_LINE_LIMIT);
    }
    return REFUSE(lines, "the file %s", lines->number ? "holds no numbers" : "is empty");
}

bool heading_read(struct rows *rows, struct heading *heading) {
    struct lines *lines = &rows->lines;
    const struct notation fresh = rows->notation;
    *heading = (struct heading){0};
    TRY(lines_next(lines));
    for (int titles = 0; lines->text && titles <= TITLE_LINE_LIMIT;) {
        heading->banner = is_banner(lines->text);
        if (heading->banner) {
            return true;
        }
        if (!rows_parse_line(rows)) {
            TRY(lines->error->kind == ERROR_INPUT);
            note_title(rows, heading);
            heading->names = read_names(rows);
            *lines->error = (struct error){0};
            rows->notation = fresh;
            titles++;
        } else if (rows->count > 0) {
            return true;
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
