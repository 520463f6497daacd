#include "cli/destinations.h"

#include "core/allocate.h"
#include "core/clock.h"
#include "core/output_file.h"
#include "core/thread.h"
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
    const char *name;
    destination_writer *write;
    const void *context;
    _Atomic double overtime; // the seconds past the deadline that it gets
    pthread_t thread;
    bool has_thread, written;
    atomic_bool ended;
    struct error error;

    // Of a text.
    struct destination_place place;
    char *text;
    size_t length;
};

static void put_text(FILE *stream, const void *content) {
    const struct destination *destination = content;
    fwrite(destination->text, 1, destination->length, stream);
}

static bool write_text(const void *context, struct error *error) {
    struct destination *it = (struct destination *)context;
    const struct destination_place place = it->place;
    struct stat file;
    if ((place.path ? stat(place.path, &file) : fstat(place.descriptor, &file)) == 0 &&
        !S_ISREG(file.st_mode)) {
        it->overtime = 0;
        if (place.files_only) {
            return true;
        }
    }
    if (place.path) {
        return output_file_write(place.path, put_text, it, error);
    }
    return write_all(place.descriptor, it->text, it->length) ||
           FAIL(error, ERROR_CANNOT_RUN, "cannot write standard output: %s", strerror(errno));
}

static void *write_destination(void *context) {
    struct destination *it = context;
    it->written = it->write(it->context, &it->error);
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
    *it = (struct destination){place.path ? place.path : "standard output",
                               write_text,
                               it,
                               SECONDS_FOR_A_DISK,
                               .place = place,
                               .text = text,
                               .length = length};
    return begin_writing(it);
}

bool destination_call(const char *name, destination_writer *write, const void *context,
                      double deadline, double overtime, struct error *error) {
    struct destination *it = must_allocate(1, sizeof *it);
    *it = (struct destination){name, write, context, .overtime = overtime};
    return destination_finish(begin_writing(it), deadline, error);
}

bool destination_has_ended(const struct destination *destination) {
    return destination->ended;
}

bool destination_finish(struct destination *destination, double deadline, struct error *error) {
    deadline = deadline > 0 ? fmax(deadline, clock_seconds() + LEAST_SECONDS) : INFINITY;
    while (!destination->ended && clock_seconds() < deadline + destination->overtime) {
        clock_sleep(0.001);
        deadline = signals_caught() ? fmin(deadline, clock_seconds() + LEAST_SECONDS) : deadline;
    }
    if (!destination->ended) { // its thread keeps it until the process ends
        pthread_detach(destination->thread);
        return FAIL(error, ERROR_CANNOT_RUN,
                    "cannot write %.400s: it blocked, as a pipe does that nobody reads",
                    destination->name);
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
