#include "cli/destinations.h"

#include "core/allocate.h"
#include "core/clock.h"
#include "core/output_file.h"
#include "core/thread.h"
#include "gpubench/workload.h"
#include "run/signals.h"

#include <errno.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// What a reader gets even after the deadline or a signal.
static const double LEAST_SECONDS = 0.3;
// A slow disk is no reason to lose a report.
static const double SECONDS_FOR_A_DISK = 5;

struct destination {
    const struct job *job; // if it delivers that job's own files
    const char *path;
    int descriptor;
    char *text;
    size_t length;
    pthread_t thread;
    bool files_only, has_thread, written;
    atomic_bool is_stream, ended;
    struct error error;
};

static void put_text(FILE *stream, const void *content) {
    const struct destination *destination = content;
    fwrite(destination->text, 1, destination->length, stream);
}

static void *write_destination(void *context) {
    struct destination *it = context;
    struct stat file;
    it->is_stream = (it->path ? stat(it->path, &file) : fstat(it->descriptor, &file)) == 0 &&
                    !S_ISREG(file.st_mode);
    if (it->job) {
        it->is_stream = true; // as far as we know
        it->written = it->job->workload->deliver(it->job, &it->error);
    } else if (it->is_stream && it->files_only) {
        it->written = true;
    } else if (it->path) {
        it->written = output_file_write(it->path, put_text, it, &it->error);
    } else {
        it->written =
            write_all(it->descriptor, it->text, it->length) ||
            FAIL(&it->error, ERROR_CANNOT_RUN, "cannot write standard output: %s", strerror(errno));
    }
    it->ended = true;
    return NULL;
}

static struct destination *begin_writing(struct destination *it) {
    it->has_thread = thread_start(&it->thread, write_destination, it);
    if (!it->has_thread) {
        write_destination(it);
    }
    return it;
}

struct destination *destination_start(struct destination_place place, char *text, size_t length) {
    struct destination *it = must_allocate(1, sizeof *it);
    it->path = place.path;
    it->descriptor = place.descriptor;
    it->files_only = place.files_only;
    it->text = text;
    it->length = length;
    return begin_writing(it);
}

struct destination *destination_deliver(const struct job *job) {
    struct destination *it = must_allocate(1, sizeof *it);
    it->job = job;
    return begin_writing(it);
}

bool destination_has_ended(const struct destination *destination) {
    return destination->ended;
}

void destination_wait(const struct destination *destination, double deadline) {
    deadline = deadline > 0 ? fmax(deadline, clock_seconds() + LEAST_SECONDS) : INFINITY;
    while (!destination->ended &&
           clock_seconds() < deadline + (destination->is_stream ? 0 : SECONDS_FOR_A_DISK)) {
        clock_sleep(0.001);
        deadline = signals_caught() ? fmin(deadline, clock_seconds() + LEAST_SECONDS) : deadline;
    }
}

bool destination_finish(struct destination *destination, struct error *error) {
    if (!destination->ended) { // its thread keeps it until the process ends
        pthread_detach(destination->thread);
        return FAIL(error, ERROR_CANNOT_RUN,
                    "cannot write %.400s: it blocked, as a pipe does that nobody reads",
                    destination->job    ? "the answer"
                    : destination->path ? destination->path
                                        : "standard output");
    }
    if (destination->has_thread) {
        pthread_join(destination->thread, NULL);
    }
    bool written = destination->written;
    if (!written) {
        *error = destination->error;
    }
    free(destination->text);
    free(destination);
    return written;
}
