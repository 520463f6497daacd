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
    mode_t mode;
    char path[PATH_MAX]; // links followed, so that the file is replaced and not the link
    char draft[PATH_MAX + 32];
};

static bool cannot_write(const char *path, struct error *error) {
    return FAIL(error, ERROR_CANNOT_RUN, "cannot write %.400s: %s", path, strerror(errno));
}

static bool locate(const char *path, struct target *target) {
    struct stat file;
    if (stat(path, &file) != 0) {
        if (errno != ENOENT || !path[0]) {
            return false;
        }
        mode_t mask = umask(0);
        umask(mask);
        *target = (struct target){.mode = 0666 & ~mask};
        snprintf(target->path, sizeof target->path, "%s", path);
        return true;
    }
    errno = EISDIR;
    if (S_ISDIR(file.st_mode) || access(path, W_OK) != 0) {
        return false;
    }
    *target = (struct target){.in_place = !S_ISREG(file.st_mode), .mode = file.st_mode & 0777};
    return target->in_place || realpath(path, target->path);
}

// The draft's name has no known ending, so a collector that watches the folder passes over it.
static int open_draft(struct target *target) {
    const char *slash = strrchr(target->path, '/');
    int folder_length = slash ? (int)(slash + 1 - target->path) : 0;
    snprintf(target->draft, sizeof target->draft, "%.*s.gpubench-XXXXXX", folder_length,
             target->path);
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
        // Some file systems have no modes, which is no reason to lose a report.
        (void)fchmod(fileno(stream), target.mode);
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
