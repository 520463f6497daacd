#include "matrixio/lines.h"

#include "core/allocate.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_CAPACITY (64 * KIB)
#define UTF8_MARK "\xEF\xBB\xBF"

void lines_locate_error(const struct lines *lines) {
    error_prefix(lines->error, lines->number ? "%s:%" PRIu64 : "%s%.0" PRIu64, lines->source->name,
                 lines->number);
}

void *lines_allocate(const struct lines *lines, uint64_t bytes) {
    void *memory = host_allocate(bytes, lines->error);
    if (!memory) {
        lines_locate_error(lines);
    }
    return memory;
}

bool lines_reserve(const struct lines *lines, void **items, uint64_t *capacity, uint64_t count,
                   size_t size) {
    if (count <= *capacity) {
        return true;
    }
    count = max_u64(count, 2 * *capacity);
    void *larger = lines_allocate(lines, count * size);
    TRY(larger);
    if (*items) {
        memcpy(larger, *items, *capacity * size);
    }
    free(*items);
    *items = larger;
    *capacity = count;
    return true;
}

bool lines_can_hold(const struct lines *lines, uint64_t numbers) {
    return numbers <= lines->source->bytes / 2 + lines->source->bytes % 2;
}

static bool grow(struct lines *lines) {
    if (lines->capacity >= LINE_MIB_LIMIT * MIB) {
        return REFUSE(lines, "the line is longer than the limit of %d MiB", LINE_MIB_LIMIT);
    }
    const uint64_t wanted = max_u64(lines->capacity + 1, FIRST_CAPACITY);
    return lines_reserve(lines, (void *)&lines->buffer, &lines->capacity, wanted, 1);
}

bool lines_open(struct lines *lines, struct byte_source *source) {
    *lines = (struct lines){.source = source, .error = source->error};
    return grow(lines);
}

void lines_close(struct lines *lines) {
    free(lines->buffer);
}

// Takes what has arrived, without waiting for a full buffer, so that a bad header in a pipe is
// refused at once.
static bool read_more(struct lines *lines) {
    const size_t kept_from = lines->text ? (size_t)(lines->text - lines->buffer) : lines->start;
    if (kept_from > 0) {
        lines->start -= kept_from;
        lines->end -= kept_from;
        memmove(lines->buffer, lines->buffer + kept_from, lines->end);
    }
    TRY(lines->end + 1 < lines->capacity || grow(lines));
    lines->text = lines->text ? lines->buffer : NULL;
    size_t count = 0;
    TRY(source_read(lines->source, lines->buffer + lines->end, lines->capacity - lines->end - 1,
                    &count));
    lines->at_end = count == 0;
    lines->end += count;
    lines->buffer[lines->end] = '\0';
    return true;
}

static bool refill_if_empty(struct lines *lines) {
    return lines->start < lines->end || lines->at_end || read_more(lines);
}

// Reads on from `*length` until `span` (strspn or strcspn) stops short of the buffer's end, or the
// file ends.
static bool measure(struct lines *lines, size_t (*span)(const char *, const char *),
                    const char *set, size_t *length) {
    for (;;) {
        *length += span(lines->buffer + lines->start + *length, set);
        if (lines->start + *length < lines->end || lines->at_end) {
            return true;
        }
        TRY(read_more(lines));
    }
}

bool lines_peek(struct lines *lines, const char **next) {
    size_t start = 0;
    TRY(measure(lines, strspn, " \t\r\n", &start));
    size_t end = start;
    TRY(measure(lines, strcspn, "\r\n", &end));
    *next = lines->buffer + lines->start + start;
    while (**next && *next > lines->buffer + lines->start &&
           ((*next)[-1] == '\t' || (*next)[-1] == ' ')) {
        --*next;
    }
    return true;
}

bool lines_next(struct lines *lines) {
    lines->text = NULL;
    TRY(refill_if_empty(lines));
    if (lines->after_return && lines->buffer[lines->start] == '\n') {
        lines->start++;
        TRY(refill_if_empty(lines));
    }
    if (lines->start == lines->end) {
        return true;
    }
    lines->number++;
    size_t length = 0;
    TRY(measure(lines, strcspn, "\r\n", &length));

    char *text = lines->buffer + lines->start;
    bool ended = lines->start + length < lines->end;
    if (strncmp(text, "\xFF\xFE", 2) == 0 || strncmp(text, "\xFE\xFF", 2) == 0) {
        return REFUSE(lines, "the file is in UTF-16; save it as UTF-8");
    }
    if (ended && text[length] == '\0') {
        return REFUSE(lines, "a NUL byte, so this is not plain text; save the numbers as UTF-8 "
                             "text or as .npy");
    }
    lines->after_return = text[length] == '\r';
    lines->start += length + ended;
    text[length] = '\0';
    bool marked = strncmp(text, UTF8_MARK, strlen(UTF8_MARK)) == 0;
    lines->text = marked ? text + strlen(UTF8_MARK) : text;
    return true;
}
