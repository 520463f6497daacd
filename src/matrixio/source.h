// A stream of bytes: a file or a pipe, what gzip makes of another source, or a member of a tar.
#pragma once

#include "gpubench/error.h"

enum {
    SOURCE_HEAD_BYTES = 512,
    // What is compressed may expand to this much, and this much more for each number in it.
    EXPANSION_MIB_LIMIT = 16,
    EXPANSION_BYTES_PER_NUMBER = 128,
};

struct byte_source {
    const char *name; // as messages give it
    struct error *error;
    uint64_t bytes; // the size; UINT64_MAX where that cannot be known
    // Gives what has arrived, without waiting for more. A count of 0 is the end.
    bool (*read)(struct byte_source *source, void *buffer, size_t size, size_t *count);
    void *state; // of `read`
    bool is_rhs;
    int descriptor; // -1 unless it is a file or a pipe

    char head[SOURCE_HEAD_BYTES + 1]; // the first bytes, which tell the format, and then zeros
    size_t head_size;
    uint64_t taken;     // by source_read
    uint64_t allowance; // the most that may be taken; UINT64_MAX unless it is compressed
};

// "-" is standard input. Call source_close after a failure too.
MUST_CHECK bool source_open(struct byte_source *source, const char *path, struct error *error);
void source_close(struct byte_source *source);

// Fills `head`. It comes before any read, which starts at the first byte all the same.
MUST_CHECK bool source_read_head(struct byte_source *source);
bool source_has_magic(const struct byte_source *source, size_t offset, const char *magic);

MUST_CHECK bool source_read(struct byte_source *source, void *buffer, size_t size, size_t *count);

// Reads until the buffer is full or the source ends. A large file is read on all cores.
MUST_CHECK bool source_read_fully(struct byte_source *source, void *buffer, uint64_t size,
                                  uint64_t *count);

bool source_is_compressed(const struct byte_source *source);
void source_allow(struct byte_source *source, uint64_t bytes);

// Records an ERROR_INPUT as "FILE: cause" and is false.
#define REFUSE_SOURCE(source, ...)                                                                 \
    (error_record((source)->error, ERROR_INPUT, __VA_ARGS__),                                      \
     error_prefix((source)->error, "%s", (source)->name), false)

// gzip.c: what `compressed` expands to. Call gzip_close after a failure too.
MUST_CHECK bool gzip_open(struct byte_source *compressed, struct byte_source *expanded);
void gzip_close(struct byte_source *expanded);

// foreign.c: refuses a format that has no reader here by its name, with a command to convert it.
MUST_CHECK bool refuse_foreign_format(const struct byte_source *source);
