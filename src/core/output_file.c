#include "core/output_file.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct target {
    bool in_place;
    bool exists;
    struct stat file;
    char path[PATH_MAX]; // links followed, so that the file is replaced and not the link
    char draft[PATH_MAX + 32];
};

static bool cannot_write(const char *path, struct error *error) {
    return FAIL(error, ERROR_CANNOT_RUN, "cannot write %.400s: %s", path, strerror(errno));
}

static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

// realpath refuses a link whose file does not exist yet. stat has already refused a loop.
static bool follow_links(const char *path, char found[PATH_MAX]) {
    char link[PATH_MAX] = "";
    ssize_t length = snprintf(link, sizeof link, "%s", path);
    for (found[0] = '\0'; length > 0; length = readlink(found, link, sizeof link)) {
        const size_t kept = link[0] == '/' ? 0 : folder_length(found);
        if (kept + (size_t)length >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return false;
        }
        memcpy(found + kept, link, (size_t)length);
        found[kept + (size_t)length] = '\0';
    }
    return path[0];
}

// A file is replaced only by one that differs in nothing but its text. Where that cannot be, as
// with a second name or an owner that only root can give, it is written in place.
static bool locate(const char *path, struct target *target) {
    *target = (struct target){0};
    const struct stat *file = &target->file;
    target->exists = stat(path, &target->file) == 0;
    if (!target->exists) {
        if (errno != ENOENT) {
            return false;
        }
        const mode_t mask = umask(0);
        umask(mask);
        target->file.st_mode = 0666 & ~mask;
        return follow_links(path, target->path);
    }
    errno = EISDIR;
    if (S_ISDIR(file->st_mode) || access(path, W_OK) != 0) {
        return false;
    }
    target->in_place = !S_ISREG(file->st_mode) || file->st_nlink != 1 ||
                       (geteuid() != 0 && file->st_uid != geteuid());
    return target->in_place || follow_links(path, target->path);
}

// The draft's name has no known ending, so a collector that watches the folder passes over it.
static int open_draft(struct target *target) {
    snprintf(target->draft, sizeof target->draft, "%.*s.gpubench-XXXXXX",
             (int)folder_length(target->path), target->path);
    return mkstemp(target->draft);
}

bool output_file_try(const char *path, struct error *error) {
    struct target target;
    if (!locate(path, &target)) {
        return cannot_write(path, error);
    }
    if (!target.in_place) {
        int draft = open_draft(&target);
        if (draft < 0) {
            return cannot_write(path, error);
        }
        close(draft);
        unlink(target.draft);
    }
    return true;
}

bool output_file_write(const char *path, void (*write)(FILE *, const void *), const void *content,
                       struct error *error) {
    struct target target;
    if (!locate(path, &target)) {
        return cannot_write(path, error);
    }
    bool replaces = !target.in_place;
    int draft = replaces ? open_draft(&target) : 0;
    if (draft < 0) {
        return cannot_write(path, error);
    }
    FILE *stream = replaces ? fdopen(draft, "w") : fopen(path, "we");
    if (!stream) {
        return cannot_write(path, error);
    }
    write(stream, content);
    bool written = fflush(stream) == 0 && !ferror(stream);
    if (replaces) {
        // Some file systems have no owners or modes, which is no reason to lose a report.
        (void)!(target.exists && fchown(draft, target.file.st_uid, target.file.st_gid));
        (void)fchmod(draft, target.file.st_mode & 0777);
        written = written && fsync(fileno(stream)) == 0;
    }
    written = fclose(stream) == 0 && written;
    if (written && (!replaces || rename(target.draft, target.path) == 0)) {
        return true;
    }
    cannot_write(path, error);
    if (replaces) {
        unlink(target.draft);
    }
    return false;
}

bool write_all(int descriptor, const void *bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, count - done);
        if (written < 0 && errno != EINTR &&
            !(errno == EAGAIN && stream_is_ready(descriptor, -1))) {
            return false;
        }
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

bool stream_is_ready(int descriptor, int milliseconds) {
    return poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, milliseconds) > 0;
}
