#include "matrixio/heading.h"

#include <string.h>
#include <strings.h>

// scipy also takes a banner with one percent sign.
static bool is_banner(const char *line) {
    next_word(&line);
    size_t signs = strspn(line, "%");
    return signs > 0 && strncasecmp(line + signs, "MatrixMarket", strlen("MatrixMarket")) == 0;
}

static void note_title(const struct rows *rows, struct heading *heading) {
    uint64_t words = 0;
    uint64_t numbers = 0;
    const char *word = rows->lines.text;
    for (size_t length = next_word(&word); length > 0; word += length, length = next_word(&word)) {
        words++;
        numbers += resembles_number(word, length);
    }
    heading->names_after_corner = rows->indent == 1 ? words : 0;
    if (numbers > heading->title.numbers) {
        heading->title.words = words;
        heading->title.numbers = numbers;
        heading->title.separator = rows->separator;
        heading->title.fault = *rows->lines.error;
    }
}

bool heading_read(struct rows *rows, struct heading *heading) {
    struct lines *lines = &rows->lines;
    const struct notation fresh = rows->notation;
    *heading = (struct heading){0};
    for (int titles = 0; titles <= TITLE_LINE_LIMIT;) {
        TRY(lines_next(lines));
        if (!lines->text) {
            return heading->title.numbers ? refuse_title(heading, lines->error)
                                          : REFUSE(lines, "the file %s",
                                                   lines->number ? "holds no numbers" : "is empty");
        }
        heading->banner = is_banner(lines->text);
        if (heading->banner) {
            return true;
        }
        if (!rows_parse_line(rows)) {
            TRY(lines->error->kind == ERROR_INPUT);
            note_title(rows, heading);
            *lines->error = (struct error){0};
            rows->notation = fresh;
            titles++;
        } else if (rows->count > 0) {
            return true;
        }
    }
    return heading->title.numbers
               ? refuse_title(heading, lines->error)
               : REFUSE(lines, "no numbers after %d lines of text", TITLE_LINE_LIMIT);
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
