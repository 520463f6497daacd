#include "core/allocate.h"

#include "core/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void (*out_of_memory_handler)(void);

void on_out_of_memory(void (*handler)(void)) {
    out_of_memory_handler = handler;
}

static void *or_die(void *memory) {
    if (memory) {
        return memory;
    }
    // The handler may allocate and fail in its turn, so it gets one try.
    void (*handler)(void) = out_of_memory_handler;
    out_of_memory_handler = NULL;
    if (handler) {
        handler();
    }
    fputs("gpubench: out of host memory\n", stderr);
    _exit(3);
}

void *must_allocate(size_t count, size_t size) {
    return or_die(calloc(max_u64(count, 1), max_u64(size, 1)));
}

void *must_resize(void *memory, size_t count, size_t size) {
    size_t bytes = 0;
    bool overflows = __builtin_mul_overflow(count, size, &bytes);
    return or_die(overflows ? NULL : realloc(memory, max_u64(bytes, 1)));
}

char *must_copy_text(const char *text) {
    size_t bytes = strlen(text) + 1;
    return memcpy(must_allocate(bytes, 1), text, bytes);
}

__attribute__((format(printf, 1, 0), nonnull)) char *must_format_list(const char *format,
                                                                      va_list arguments) {
    char *text = NULL;
    return or_die(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *must_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = must_format_list(format, arguments);
    va_end(arguments);
    return text;
}

void text_append(char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *more = must_format_list(format, arguments);
    va_end(arguments);
    size_t length = strlen(*text);
    size_t more_bytes = strlen(more) + 1;
    *text = must_resize(*text, length + more_bytes, 1);
    memcpy(*text + length, more, more_bytes);
    free(more);
}

FILE *must_open_text(char **text, size_t *length) {
    return or_die(open_memstream(text, length));
}

void must_close_text(FILE *stream) {
    bool whole = !ferror(stream);
    if (fclose(stream) != 0 || !whole) {
        or_die(NULL);
    }
}

uint64_t host_available_bytes(void) {
    static const char FIELD[] = "MemAvailable:";
    uint64_t bytes = UINT64_MAX;
    FILE *file = fopen("/proc/meminfo", "re");
    if (!file) {
        return bytes;
    }
    char line[128];
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, FIELD, strlen(FIELD)) == 0) {
            bytes = strtoull(line + strlen(FIELD), NULL, 10) * KIB;
        }
    }
    fclose(file);
    return bytes;
}

void *host_allocate(uint64_t bytes, struct error *error) {
    bool fits = bytes < 64 * MIB || bytes <= host_available_bytes();
    void *memory = fits ? calloc(max_u64(bytes, 1), 1) : NULL;
    if (!memory) {
        error_record(error, ERROR_NO_ROOM, "out of host memory: %s could not be had",
                     quantity((double)bytes, UNIT_BYTES).text);
    }
    return memory;
}
