#include "report/saved.h"

#include "core/allocate.h"
#include "report/load.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// Parsing is nearly all of the time, so files are parsed side by side and then visited in order.
enum { BATCH_FILES = 64, THREAD_LIMIT = 8 };

struct pending_file {
    char *path;
    bool in_folder;
    struct value *report;
    struct error error;
};

struct batch {
    struct saved_reader *reader;
    struct pending_file files[BATCH_FILES];
    size_t count;
    atomic_size_t next;
    size_t files_found;
};

static void *load_files(void *context) {
    struct batch *batch = context;
    for (size_t i = batch->next++; i < batch->count; i = batch->next++) {
        struct pending_file *file = &batch->files[i];
        file->report = load_report(file->path, &file->error);
    }
    return NULL;
}

static void load_batch(struct batch *batch) {
    cpu_set_t cpus;
    size_t cpu_count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
    size_t wanted = min_u64(min_u64(cpu_count, THREAD_LIMIT), batch->count);
    pthread_t helpers[THREAD_LIMIT];
    size_t started = 0;
    batch->next = 0;
    while (started + 1 < wanted &&
           pthread_create(&helpers[started], NULL, load_files, batch) == 0) {
        started++;
    }
    load_files(batch);
    while (started > 0) {
        pthread_join(helpers[--started], NULL);
    }
}

static const char *kind_of_run(bool simulated, bool injected) {
    if (injected) {
        return simulated ? "a simulated run with an injected fault"
                         : "a run with an injected fault";
    }
    return simulated ? "a simulated run" : "a real run";
}

static bool judge_kind_of_run(struct saved_reader *reader, const struct pending_file *file,
                              struct error *error) {
    bool simulated = value_get_bool(file->report, "simulated");
    bool injected = value_get_bool(file->report, "injected");
    if (!reader->first_path) {
        reader->first_path = must_copy_text(file->path);
        reader->simulated = simulated;
        reader->injected = injected;
    }
    return (simulated == reader->simulated && injected == reader->injected) ||
           FAIL(error, ERROR_INPUT, "%s is %s and %s is %s: the two kinds are never mixed",
                file->path, kind_of_run(simulated, injected), reader->first_path,
                kind_of_run(reader->simulated, reader->injected));
}

static bool note_damage(struct saved_reader *reader, const struct error *damage,
                        struct error *error) {
    if (!reader->damaged) {
        *error = *damage;
        return false;
    }
    value_append(reader->damaged, value_text(damage->message));
    return true;
}

static bool visit_file(struct saved_reader *reader, struct pending_file *file,
                       struct error *error) {
    if (!file->report) {
        return note_damage(reader, &file->error, error);
    }
    if (file->in_folder && value_get(file->report, "groups")) {
        return true;
    }
    TRY(judge_kind_of_run(reader, file, error));
    struct value *report = file->report;
    file->report = NULL;
    return reader->visit(reader->context, file->path, report, error);
}

static void empty_batch(struct batch *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        value_free(batch->files[i].report);
        free(batch->files[i].path);
    }
    batch->count = 0;
}

static bool visit_batch(struct batch *batch, struct error *error) {
    load_batch(batch);
    for (size_t i = 0; i < batch->count; i++) {
        TRY(visit_file(batch->reader, &batch->files[i], error));
    }
    empty_batch(batch);
    return true;
}

static bool add_file(struct batch *batch, const char *path, bool in_folder, struct error *error) {
    batch->files_found++;
    batch->files[batch->count++] =
        (struct pending_file){.path = must_copy_text(path), .in_folder = in_folder};
    return batch->count < BATCH_FILES || visit_batch(batch, error);
}

static bool add_folder(struct batch *batch, const char *folder, struct error *error);

// Links to folders are not followed, since they can loop, and a pipe here would block for ever.
static bool add_entry(struct batch *batch, const char *path, struct error *error) {
    struct stat entry;
    if (lstat(path, &entry) == 0 && S_ISDIR(entry.st_mode)) {
        return add_folder(batch, path, error);
    }
    bool wanted = fnmatch("*.json", path, FNM_CASEFOLD) == 0 &&
                  (stat(path, &entry) != 0 || S_ISREG(entry.st_mode));
    return !wanted || add_file(batch, path, true, error);
}

static bool add_folder(struct batch *batch, const char *folder, struct error *error) {
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0) {
        struct error damage;
        error_record(&damage, ERROR_INPUT, "%s: %s", folder, strerror(errno));
        return note_damage(batch->reader, &damage, error);
    }
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    bool succeeded = true;
    for (int i = 0; i < count; i++) {
        if (succeeded && entries[i]->d_name[0] != '.') {
            char *path = must_format("%s%s%s", folder, separator, entries[i]->d_name);
            succeeded = add_entry(batch, path, error);
            free(path);
        }
        free(entries[i]);
    }
    free((void *)entries);
    return succeeded;
}

static bool add_path(struct batch *batch, const char *path, struct error *error) {
    struct stat entry;
    if (stat(path, &entry) != 0 || !S_ISDIR(entry.st_mode)) {
        return add_file(batch, path, false, error);
    }
    size_t found_before = batch->files_found;
    TRY(add_folder(batch, path, error));
    return batch->files_found > found_before ||
           FAIL(error, ERROR_INPUT, "%s: holds no *.json file", path);
}

bool saved_read(struct saved_reader *reader, const char *const *paths, size_t count,
                struct error *error) {
    TRY(load_prepare(error));
    if (count == 0) {
        return FAIL(error, ERROR_INPUT,
                    "name a saved report or a folder of them; a run saves one with -o FILE.json");
    }
    struct batch *batch = must_allocate(1, sizeof *batch);
    batch->reader = reader;
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < count; i++) {
        succeeded = add_path(batch, paths[i], error);
    }
    succeeded = succeeded && visit_batch(batch, error);
    empty_batch(batch);
    free(batch);
    return succeeded;
}

void saved_close(struct saved_reader *reader) {
    free(reader->first_path);
}
