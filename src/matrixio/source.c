#include "matrixio/source.h"

#include "core/allocate.h"
#include "core/parallel.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_to_read(const struct byte_source *source, int cause) {
    return FAIL(source->error, ERROR_INPUT, "cannot read %s: %s", source->name, strerror(cause));
}

static bool read_descriptor(struct byte_source *source, void *buffer, size_t size, size_t *count) {
    ssize_t result = read(source->descriptor, buffer, size);
    *count = result < 0 ? 0 : (size_t)result;
    return result >= 0 || fail_to_read(source, errno);
}

bool source_open(struct byte_source *source, const char *path, struct error *error) {
    bool standard_input = strcmp(path, "-") == 0;
    *source = (struct byte_source){
        .name = standard_input ? "standard input" : path,
        .error = error,
        .read = read_descriptor,
        .descriptor = standard_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC),
        .allowance = UINT64_MAX,
    };
    struct stat status;
    if (source->descriptor < 0 || fstat(source->descriptor, &status) != 0) {
        return fail_to_read(source, errno);
    }
    bool sized = S_ISREG(status.st_mode) && status.st_size > 0;
    source->bytes = sized ? (uint64_t)status.st_size : UINT64_MAX;
    return true;
}

struct byte_source source_within(const struct byte_source *outer, byte_reader *read, void *state) {
    return (struct byte_source){.name = outer->name,
                                .error = outer->error,
                                .bytes = UINT64_MAX,
                                .read = read,
                                .state = state,
                                .descriptor = -1,
                                .allowance = EXPANSION_MIB_LIMIT * MIB};
}

void source_close(struct byte_source *source) {
    if (source->descriptor >= 0) {
        close(source->descriptor);
    }
}

// A whole line is enough to tell the format, so a bad first line in a pipe is refused at once.
bool source_read_head(struct byte_source *source) {
    size_t count = 0;
    do {
        TRY(source->read(source, source->head + source->head_size,
                         SOURCE_HEAD_BYTES - source->head_size, &count));
        source->head_size += count;
    } while (count > 0 && source->head_size < SOURCE_HEAD_BYTES && !strchr(source->head, '\n'));
    return true;
}

bool source_has_magic(const struct byte_source *source, size_t offset, const char *magic) {
    return strncmp(source->head + offset, magic, strlen(magic)) == 0;
}

bool source_read(struct byte_source *source, void *buffer, size_t size, size_t *count) {
    if (source->taken < source->head_size) {
        *count = min_u64(size, source->head_size - source->taken);
        memcpy(buffer, source->head + source->taken, *count);
    } else {
        TRY(source->read(source, buffer, size, count));
    }
    source->taken += *count;
    return source->taken <= source->allowance ||
           REFUSE(source,
                  "it expands past the limit of %d MiB and %d bytes for each number; if "
                  "you trust it, unpack it first",
                  EXPANSION_MIB_LIMIT, EXPANSION_BYTES_PER_NUMBER);
}

struct shared_read {
    int descriptor;
    char *buffer;
    off_t offset;
    atomic_int failure; // an errno
};

static void read_range(void *context, uint64_t begin, uint64_t end) {
    struct shared_read *shared = context;
    while (begin < end) {
        ssize_t count = pread(shared->descriptor, shared->buffer + begin, end - begin,
                              shared->offset + (off_t)begin);
        if (count <= 0) {
            shared->failure = count < 0 ? errno : ENODATA;
            return;
        }
        begin += count;
    }
}

static bool read_on_all_cores(struct byte_source *source, void *buffer, uint64_t size) {
    off_t end = lseek(source->descriptor, (off_t)size, SEEK_CUR);
    if (end < 0) {
        return fail_to_read(source, errno);
    }
    struct shared_read shared = {
        .descriptor = source->descriptor, .buffer = buffer, .offset = end - (off_t)size};
    parallel_for(0, size, 1, read_range, &shared);
    source->taken += size;
    return !shared.failure || fail_to_read(source, shared.failure);
}

bool source_read_exactly(struct byte_source *source, void *buffer, uint64_t size) {
    const bool in_file = source->descriptor >= 0 && source->bytes != UINT64_MAX &&
                         source->taken + size <= source->bytes;
    for (size_t done = 0, count = 1; done < size; done += count) {
        if (count == 0) {
            return REFUSE(source, "the file is cut short");
        }
        if (in_file && source->taken >= source->head_size) {
            return read_on_all_cores(source, (char *)buffer + done, size - done);
        }
        TRY(source_read(source, (char *)buffer + done, size - done, &count));
    }
    return true;
}

bool source_is_compressed(const struct byte_source *source) {
    return source->allowance != UINT64_MAX;
}

void source_allow(struct byte_source *source, uint64_t bytes) {
    source->allowance += source_is_compressed(source) ? bytes : 0;
}

void source_locate_error(const struct byte_source *source) {
    error_prefix(source->error, source->line ? "%s:%" PRIu64 : "%s%.0" PRIu64, source->name,
                 source->line);
}

void *source_allocate(const struct byte_source *source, uint64_t bytes) {
    void *memory = host_allocate(bytes, source->error);
    if (!memory) {
        source_locate_error(source);
    }
    return memory;
}

bool source_reserve(const struct byte_source *source, void **items, uint64_t *capacity,
                    uint64_t count, size_t size) {
    if (count <= *capacity) {
        return true;
    }
    count = max_u64(count, 2 * *capacity);
    void *larger = source_allocate(source, count * size);
    TRY(larger);
    if (*items) {
        memcpy(larger, *items, *capacity * size);
    }
    free(*items);
    *items = larger;
    *capacity = count;
    return true;
}

bool source_can_hold(const struct byte_source *source, uint64_t numbers) {
    return numbers <= source->bytes / 2 + source->bytes % 2;
}
