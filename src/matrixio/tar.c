// A tar archive of Matrix Market files, through libarchive. The SuiteSparse collection ships a
// matrix as NAME/NAME.mtx, with any right-hand sides in NAME/NAME_b.mtx. Nothing is unpacked to
// disk.
#include "core/library.h"
#include "matrixio/formats.h"

#include <stdio.h>
#include <string.h>

enum { UNUSED_MIB_LIMIT = 256, MEMBER_LIMIT = 10000 };
enum role { ROLE_UNUSED, ROLE_MATRIX, ROLE_RHS };

struct archive;
struct archive_entry;

enum { LIBARCHIVE_EOF = 1, LIBARCHIVE_OK = 0, LIBARCHIVE_WARNING = -20 };

typedef ssize_t archive_reader(struct archive *archive, void *context, const void **block);

static struct archive_api {
    struct archive *(*read_new)(void);
    int (*support_tar)(struct archive *archive);
    int (*open)(struct archive *archive, void *context, void *opener, archive_reader *reader,
                void *closer);
    int (*next_header)(struct archive *archive, struct archive_entry **entry);
    ssize_t (*read_data)(struct archive *archive, void *buffer, size_t size);
    int (*read_free)(struct archive *archive);
    const char *(*error_string)(struct archive *archive);
    const char *(*entry_path)(struct archive_entry *entry);
    int64_t (*entry_size)(struct archive_entry *entry);
} api;

struct tar {
    struct byte_source *source;
    struct archive *archive;
    bool source_failed; // its error outranks libarchive's account of it
    uint64_t unused_bytes;
    bool found[ROLE_RHS + 1];
    char block[64 * KIB];
};

static bool load_libarchive(const struct byte_source *source) {
    static const struct library_symbol symbols[] = {
        {"archive_read_new", .offset = offsetof(struct archive_api, read_new)},
        {"archive_read_support_format_tar", .offset = offsetof(struct archive_api, support_tar)},
        {"archive_read_open", .offset = offsetof(struct archive_api, open)},
        {"archive_read_next_header", .offset = offsetof(struct archive_api, next_header)},
        {"archive_read_data", .offset = offsetof(struct archive_api, read_data)},
        {"archive_read_free", .offset = offsetof(struct archive_api, read_free)},
        {"archive_error_string", .offset = offsetof(struct archive_api, error_string)},
        {"archive_entry_pathname", .offset = offsetof(struct archive_api, entry_path)},
        {"archive_entry_size", .offset = offsetof(struct archive_api, entry_size)},
        {0},
    };
    if (library_load("libarchive.so.13", symbols, &api, source->error)) {
        return true;
    }
    error_prefix(source->error, "%s: reading a tar archive needs libarchive", source->name);
    error_append(source->error, ", or unpack the archive first");
    return false;
}

static ssize_t supply_block(struct archive *archive, void *context, const void **block) {
    (void)archive;
    struct tar *tar = context;
    size_t count = 0;
    *block = tar->block;
    tar->source_failed |= !source_read(tar->source, tar->block, sizeof tar->block, &count);
    return tar->source_failed ? -1 : (ssize_t)count;
}

static bool refuse_damage(const struct tar *tar) {
    const char *cause = api.error_string(tar->archive);
    cause = cause ? cause : "it ends too soon";
    return !tar->source_failed && REFUSE(tar->source, "the tar archive is damaged: %s",
                                         excerpt(cause, strlen(cause)).text);
}

static bool read_member_bytes(struct byte_source *member, void *buffer, size_t size,
                              size_t *count) {
    const struct tar *tar = member->state;
    ssize_t result = api.read_data(tar->archive, buffer, min_u64(size, MIB));
    *count = result < 0 ? 0 : (size_t)result;
    source_allow(tar->source, *count);
    return result >= 0 || refuse_damage(tar);
}

// The start of the part of `path` that ends at `end`.
static const char *part_before(const char *path, const char *end) {
    const char *slash = memrchr(path, '/', end - path);
    return slash ? slash + 1 : path;
}

static enum role role_of(const char *path) {
    const char *name = part_before(path, path + strlen(path));
    if (!has_ending(name, ".mtx") || *name == '.') {
        return ROLE_UNUSED;
    }
    const char *folder = name > path ? part_before(path, name - 1) : name;
    const size_t length = name > path ? (size_t)(name - 1 - folder) : 0;
    const char *rest = length > 0 && strncmp(name, folder, length) == 0 ? name + length : "";
    if (strcmp(rest, ".mtx") == 0) {
        return ROLE_MATRIX;
    }
    if (has_ending(name, "_b.mtx") || is_name_of_b(name, strlen(name) - strlen(".mtx"))) {
        return ROLE_RHS;
    }
    return *rest == '_' ? ROLE_UNUSED : ROLE_MATRIX;
}

static bool read_member(struct tar *tar, const char *path, uint64_t bytes, enum role role,
                        struct file_contents *contents) {
    char name[512];
    snprintf(name, sizeof name, "%.400s(%s)", tar->source->name, excerpt(path, strlen(path)).text);
    struct byte_source member = source_within(tar->source, read_member_bytes, tar);
    member.name = name;
    member.bytes = bytes;
    if (tar->found[role]) {
        return REFUSE(&member, "the archive holds more than one %s; unpack it and name one",
                      role == ROLE_RHS ? "b" : "matrix");
    }
    tar->found[role] = true;
    TRY(source_read_head(&member));
    if (!is_market_banner(member.head)) {
        return REFUSE(&member, "it lacks a Matrix Market banner");
    }
    struct file_contents part = {.for_rhs = role == ROLE_RHS};
    const bool read = text_read(&member, &part);
    while (read && part.count > 0) {
        struct array *array = &part.arrays[--part.count];
        array->first_line = array->last_line = 0; // they are not the archive's
        contents->arrays[contents->count++] = *array;
    }
    contents_free(&part);
    return read;
}

static bool read_entry(struct tar *tar, struct archive_entry *entry,
                       struct file_contents *contents) {
    const char *path = api.entry_path(entry);
    const uint64_t bytes = (uint64_t)api.entry_size(entry);
    const enum role role = path && bytes > 0 ? role_of(path) : ROLE_UNUSED;
    if (role != ROLE_UNUSED) {
        return read_member(tar, path, bytes, role, contents);
    }
    tar->unused_bytes += min_u64(bytes, GIB);
    source_allow(tar->source, min_u64(bytes, GIB));
    return tar->unused_bytes <= UNUSED_MIB_LIMIT * MIB ||
           REFUSE(tar->source,
                  "its other files expand past the limit of %d MiB; if you trust it, "
                  "unpack it first",
                  UNUSED_MIB_LIMIT);
}

static bool read_entries(struct tar *tar, struct file_contents *contents) {
    if (api.support_tar(tar->archive) != LIBARCHIVE_OK ||
        api.open(tar->archive, tar, NULL, supply_block, NULL) != LIBARCHIVE_OK) {
        return refuse_damage(tar);
    }
    struct archive_entry *entry = NULL;
    for (int members = 0, status;
         (status = api.next_header(tar->archive, &entry)) != LIBARCHIVE_EOF; members++) {
        if (status != LIBARCHIVE_OK && status != LIBARCHIVE_WARNING) {
            return refuse_damage(tar);
        }
        if (members == MEMBER_LIMIT) {
            return REFUSE(tar->source, "it holds more than the limit of %d files", MEMBER_LIMIT);
        }
        TRY(read_entry(tar, entry, contents));
    }
    // gzip's checksum comes last.
    for (size_t count = 1; count > 0;) {
        TRY(source_read(tar->source, tar->block, sizeof tar->block, &count));
    }
    return tar->found[ROLE_MATRIX] || (contents->for_rhs && tar->found[ROLE_RHS]) ||
           REFUSE(tar->source, "the archive holds no matrix in a .mtx file; from the "
                               "SuiteSparse collection, fetch the Matrix Market form");
}

bool tar_read(struct byte_source *source, struct file_contents *contents) {
    TRY(load_libarchive(source));
    struct tar tar = {.source = source, .archive = api.read_new()};
    if (!tar.archive) {
        return FAIL(source->error, ERROR_NO_ROOM, "%s: libarchive could not start", source->name);
    }
    const bool read = read_entries(&tar, contents);
    api.read_free(tar.archive);
    return read;
}
