// A source of text, one line at a time, whichever way its lines end.
#include "matrixio/source.h"

#include <string.h>

#define FIRST_CAPACITY (64 * KIB)
#define UTF8_MARK "\xEF\xBB\xBF"

// Takes what has arrived, without waiting for a full buffer, so that a bad header in a pipe is
// refused at once.
static bool read_more(struct byte_source *source) {
    const size_t kept_from = source->text ? (size_t)(source->text - source->buffer) : source->start;
    if (kept_from > 0) {
        source->start -= kept_from;
        source->end -= kept_from;
        memmove(source->buffer, source->buffer + kept_from, source->end);
    }
    if (source->end + 1 >= LINE_MIB_LIMIT * MIB) {
        return REFUSE(source, "the line is longer than the limit of %d MiB", LINE_MIB_LIMIT);
    }
    TRY(source_reserve(source, (void *)&source->buffer, &source->capacity,
                       max_u64(source->end + 2, FIRST_CAPACITY), 1));
    source->text = source->text ? source->buffer : NULL;
    size_t count = 0;
    TRY(source_read(source, source->buffer + source->end, source->capacity - source->end - 1,
                    &count));
    source->at_end = count == 0;
    source->end += count;
    source->buffer[source->end] = '\0';
    return true;
}

static bool refill_if_empty(struct byte_source *source) {
    return source->start < source->end || source->at_end || read_more(source);
}

// Reads on from `*length` until `span` (strspn or strcspn) stops short of the buffer's end, or the
// file ends.
static bool measure(struct byte_source *source, size_t (*span)(const char *, const char *),
                    const char *set, size_t *length) {
    for (;;) {
        *length += span(source->buffer + source->start + *length, set);
        if (source->start + *length < source->end || source->at_end) {
            return true;
        }
        TRY(read_more(source));
    }
}

bool lines_peek(struct byte_source *source, const char **next) {
    size_t start = 0;
    TRY(measure(source, strspn, " \t\r\n", &start));
    size_t end = start;
    TRY(measure(source, strcspn, "\r\n", &end));
    *next = source->buffer + source->start + start;
    while (**next && *next > source->buffer + source->start &&
           ((*next)[-1] == '\t' || (*next)[-1] == ' ')) {
        --*next;
    }
    return true;
}

bool lines_next(struct byte_source *source) {
    source->text = NULL;
    TRY(refill_if_empty(source));
    if (source->after_return && source->buffer[source->start] == '\n') {
        source->start++;
        TRY(refill_if_empty(source));
    }
    if (source->start == source->end) {
        return true;
    }
    source->line++;
    size_t length = 0;
    TRY(measure(source, strcspn, "\r\n", &length));

    char *text = source->buffer + source->start;
    bool ended = source->start + length < source->end;
    if (strncmp(text, "\xFF\xFE", 2) == 0 || strncmp(text, "\xFE\xFF", 2) == 0) {
        return REFUSE(source, "the file is in UTF-16; save it as UTF-8");
    }
    if (ended && text[length] == '\0') {
        return REFUSE(source, "a NUL byte, so this is not plain text; save the numbers as UTF-8 "
                              "text or as .npy");
    }
    source->after_return = text[length] == '\r';
    source->start += length + ended;
    text[length] = '\0';
    bool marked = strncmp(text, UTF8_MARK, strlen(UTF8_MARK)) == 0;
    source->text = marked ? text + strlen(UTF8_MARK) : text;
    return true;
}
