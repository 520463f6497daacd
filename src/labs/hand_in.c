#include "labs/hand_in.h"

#include "core/allocate.h"
#include "core/output_file.h"
#include "gpubench/record.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SOURCE_BYTES_LIMIT = 1 << 20 };

// NVRTC refuses a byte order mark, and the no-break spaces of code pasted from a slide, and it
// takes only LF for the end of a comment.
static void tidy_text(char *text) {
    char *out = text;
    const char *at = text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    for (; *at; at++) {
        const bool no_break_space = strncmp(at, "\xc2\xa0", 2) == 0;
        const char c = (char)(no_break_space ? ' ' : *at == '\r' ? '\n' : *at);
        at += no_break_space || strncmp(at, "\r\n", 2) == 0;
        *out++ = c;
    }
    *out = '\0';
}

static bool read_text(const char *path, char *text, struct error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return FAIL(error, ERROR_INPUT, "cannot open '%.200s': %s", path, strerror(errno));
    }
    const size_t length = fread(text, 1, SOURCE_BYTES_LIMIT + 1, file);
    const int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause) {
        return FAIL(error, ERROR_INPUT, "cannot read '%.200s': %s", path, strerror(cause));
    }
    if (length > SOURCE_BYTES_LIMIT) {
        return FAIL(error, ERROR_INPUT, "'%.200s' is over the limit of 1 MiB", path);
    }
    if (strlen(text) != length) {
        return FAIL(error, ERROR_INPUT,
                    "'%.200s' is not plain text; if it is in UTF-16, save it as UTF-8", path);
    }
    tidy_text(text);
    return true;
}

static struct own_file *add_file(struct hand_in *hand_in, const char *path, struct error *error) {
    if (hand_in->count == HAND_IN_FILE_LIMIT) {
        error_record(error, ERROR_INPUT, "the limit is %d files", HAND_IN_FILE_LIMIT);
        return NULL;
    }
    char *text = must_allocate(SOURCE_BYTES_LIMIT + 2, 1);
    if (!read_text(path, text, error)) {
        free(text);
        return NULL;
    }
    struct own_file *file = &hand_in->files[hand_in->count++];
    *file = (struct own_file){.name = must_copy_text(path), .text = text};
    return file;
}

static char *real_folder(char *path) {
    char real[PATH_MAX];
    return realpath(path, real) ? must_format("%s%s", real, real[1] ? "/" : "") : NULL;
}

bool hand_in_open(struct hand_in *hand_in, const char *path, struct error *error) {
    const char *home = getenv("CUDA_HOME");
    char *toolkit = must_format("%s/include", home && *home ? home : "/usr/local/cuda");
    char *copy = must_copy_text(path);
    *hand_in = (struct hand_in){.folder = real_folder(dirname(copy)),
                                .toolkit = real_folder(toolkit),
                                .toolkit_includes = value_record(),
                                .emptied = value_record()};
    free(toolkit);
    free(copy);
    return add_file(hand_in, path, error) != NULL;
}

void hand_in_close(struct hand_in *hand_in) {
    for (size_t i = 0; i < hand_in->count; i++) {
        free(hand_in->files[i].name);
        free(hand_in->files[i].real_path);
        free(hand_in->files[i].text);
    }
    free(hand_in->folder);
    free(hand_in->toolkit);
    free(hand_in->last_include);
    value_free(hand_in->toolkit_includes);
    value_free(hand_in->emptied);
}

struct own_file *hand_in_find(struct hand_in *hand_in, const char *name) {
    for (size_t i = 0; i < hand_in->count; i++) {
        if (strcmp(hand_in->files[i].name, name) == 0) {
            return &hand_in->files[i];
        }
    }
    return NULL;
}

// What follows `folder` in `path`; NULL if the path lies elsewhere.
static const char *path_within(const char *folder, const char *path) {
    return folder && strncmp(path, folder, strlen(folder)) == 0 ? path + strlen(folder) : NULL;
}

// A real file, since the compiler asks for its size.
static FILE *stream_of(const char *text) {
    const int file = memfd_create("header", MFD_CLOEXEC);
    const bool filled = write_all(file, text, strlen(text)) && lseek(file, 0, SEEK_SET) == 0;
    FILE *stream = filled ? fdopen(file, "r") : NULL;
    if (!stream) {
        close(file);
    }
    return stream;
}

static bool is_named_by_user(const struct hand_in *hand_in, const char *header) {
    const char *in_cccl = path_within("cccl/", header);
    for (size_t i = 0; i < hand_in->count; i++) {
        if (strstr(hand_in->files[i].text, in_cccl ? in_cccl : header)) {
            return true;
        }
    }
    return false;
}

static FILE *read_toolkit_header(struct hand_in *hand_in, const char *path, const char *header) {
    if (is_named_by_user(hand_in, header)) {
        text_assign(&hand_in->last_include, path);
    }
    value_set(hand_in->toolkit_includes, path, value_text(hand_in->last_include));
    return value_get(hand_in->emptied, path) ? stream_of("\n") : fopen(path, "re");
}

bool hand_in_empty_include(struct hand_in *hand_in, const char *header) {
    const char *include = value_get_text(hand_in->toolkit_includes, header);
    if (!include || value_get(hand_in->emptied, include)) {
        return false;
    }
    value_set(hand_in->emptied, include, value_null());
    return true;
}

static FILE *read_own_header(struct hand_in *hand_in, const char *path, const char *real_path) {
    struct own_file *file = hand_in_find(hand_in, path);
    if (!file && (file = add_file(hand_in, path, &hand_in->refusal))) {
        file->real_path = must_copy_text(real_path);
        file->in_folder = path_within(hand_in->folder, file->real_path);
    }
    return file ? stream_of(file->text) : NULL;
}

FILE *hand_in_read_header(const char *path, void *context) {
    struct hand_in *hand_in = context;
    char real[PATH_MAX];
    struct stat status;
    if (!realpath(path, real) || stat(real, &status) != 0 || !S_ISREG(status.st_mode)) {
        errno = ENOENT;
        return NULL;
    }
    const char *header = path_within(hand_in->toolkit, real);
    FILE *stream = header                               ? read_toolkit_header(hand_in, path, header)
                   : path_within(hand_in->folder, real) ? read_own_header(hand_in, path, real)
                                                        : NULL;
    hand_in->refused_header |= !stream;
    errno = ENOENT;
    return stream;
}
