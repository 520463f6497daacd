// A source of text, one line at a time, whichever way its lines end.
#pragma once

#include "matrixio/source.h"

enum { LINE_MIB_LIMIT = 64 };

struct lines {
    struct byte_source *source;
    struct error *error;
    char *text;      // the current line, which may be edited; NULL after the last
    uint64_t number; // of the current line, or of the last

    char *buffer;
    uint64_t capacity;
    size_t start, end; // buffer[start..end) is read but not yet handed out
    bool at_end, after_return;
};

// Call lines_close after a failure too.
MUST_CHECK bool lines_open(struct lines *lines, struct byte_source *source);
MUST_CHECK bool lines_next(struct lines *lines);
void lines_close(struct lines *lines);

// Looks ahead for the next line that is not blank, which runs up to a line end or NUL, and is ""
// if there is none. `text` may move.
MUST_CHECK bool lines_peek(struct lines *lines, const char **next);

// Whether the file is long enough for so many numbers, at a digit and a separator each.
bool lines_can_hold(const struct lines *lines, uint64_t numbers);

// Puts "FILE:LINE: ", or "FILE: " at line 0, before the recorded message.
void lines_locate_error(const struct lines *lines);

// Records an ERROR_INPUT at the current line and is false.
#define REFUSE(lines, ...)                                                                         \
    (error_record((lines)->error, ERROR_INPUT, __VA_ARGS__), lines_locate_error(lines), false)

// Makes room in `*items` for `count` of them in all, with some to spare. The new room is zeroed.
MUST_CHECK bool lines_reserve(const struct lines *lines, void **items, uint64_t *capacity,
                              uint64_t count, size_t size);

// host_allocate, with the current line named in a refusal.
void *lines_allocate(const struct lines *lines, uint64_t bytes);
