// A stream of bytes: a file or a pipe, what gzip makes of another source, or a member of a tar.
#pragma once

#include "gpubench/error.h"

enum {
    SOURCE_HEAD_BYTES = 512,
    LINE_MIB_LIMIT = 64,
    // What is compressed may expand to this much, and this much more for each number in it.
    EXPANSION_MIB_LIMIT = 16,
    EXPANSION_BYTES_PER_NUMBER = 128,
};

struct byte_source;

// Gives what has arrived, without waiting for more. A count of 0 is the end.
typedef bool byte_reader(struct byte_source *source, void *buffer, size_t size, size_t *count);

struct byte_source {
    const char *name; // as messages give it
    struct error *error;
    uint64_t bytes; // the size; UINT64_MAX where that cannot be known
    byte_reader *read;
    void *state;    // of `read`
    int descriptor; // -1 unless it is a file or a pipe

    char head[SOURCE_HEAD_BYTES + 1]; // the first bytes, which tell the format, and then zeros
    size_t head_size;
    uint64_t taken;     // by source_read
    uint64_t allowance; // the most that may be taken; UINT64_MAX unless it is compressed

    uint64_t line; // the current one, or the last, or the one that a refusal names; 0 for none
    char *text;    // of the current line, which may be edited; NULL after the last
    char *buffer;  // freed by whoever reads lines
    uint64_t capacity;
    size_t start, end; // buffer[start..end) is read but not yet handed out
    bool at_end, after_return;
};

// "-" is standard input. Call source_close after a failure too.
MUST_CHECK bool source_open(struct byte_source *source, const char *path, struct error *error);
void source_close(struct byte_source *source);

// What `read` unpacks from `outer`. It needs no closing.
struct byte_source source_within(const struct byte_source *outer, byte_reader *read, void *state);

// Fills `head`. It comes before any read, which starts at the first byte all the same.
MUST_CHECK bool source_read_head(struct byte_source *source);
bool source_has_magic(const struct byte_source *source, size_t offset, const char *magic);

MUST_CHECK bool source_read(struct byte_source *source, void *buffer, size_t size, size_t *count);

// Refuses a source that ends sooner. A large file is read on all cores.
MUST_CHECK bool source_read_exactly(struct byte_source *source, void *buffer, uint64_t size);

MUST_CHECK bool lines_next(struct byte_source *source);

// Looks ahead for the next line that is not blank, which runs up to a line end or NUL, and is ""
// if there is none. `text` may move.
MUST_CHECK bool lines_peek(struct byte_source *source, const char **next);

bool source_is_compressed(const struct byte_source *source);
void source_allow(struct byte_source *source, uint64_t bytes);

// Whether the file is long enough for so many numbers, at a digit and a separator each.
bool source_can_hold(const struct byte_source *source, uint64_t numbers);

// Puts "FILE:LINE: ", or "FILE: " at line 0, before the recorded message.
void source_locate_error(const struct byte_source *source);

// Records an ERROR_INPUT at the current line and is false.
#define REFUSE(source, ...)                                                                        \
    (error_record((source)->error, ERROR_INPUT, __VA_ARGS__), source_locate_error(source), false)

// host_allocate, with the current line named in a refusal.
void *source_allocate(const struct byte_source *source, uint64_t bytes);

// Makes room in `*items` for `count` of them in all, with some to spare. The new room is zeroed.
MUST_CHECK bool source_reserve(const struct byte_source *source, void **items, uint64_t *capacity,
                               uint64_t count, size_t size);
