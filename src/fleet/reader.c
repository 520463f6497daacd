#include "fleet/reader.h"

#include "report/load.h"

#include <pthread.h>
#include <sched.h>
#include <sys/stat.h>

enum { THREAD_LIMIT = 16, FILES_AHEAD = 2 * THREAD_LIMIT };

// A file that waits for its turn to be visited.
struct parsed_file {
    bool is_ready;
    struct report *report; // NULL for a damaged one
    struct error damage;
};

struct file_queue {
    struct saved_reader *reader;
    const struct listed_file *files;
    size_t count;
    struct error *error;
    pthread_mutex_t lock;
    pthread_cond_t room_made;
    struct parsed_file parsed[FILES_AHEAD];
    size_t taken, visited;
    bool is_visiting, failed;
};

static const char *kind_of_run(const struct report *report) {
    if (report->injected) {
        return report->simulated ? "a simulated run with an injected fault"
                                 : "a run with an injected fault";
    }
    return report->simulated ? "a simulated run" : "a real run";
}

static bool judge_kind_of_run(struct saved_reader *reader, const char *path,
                              const struct report *report, struct error *error) {
    if (!reader->first_path) {
        reader->first_path = path;
        reader->merged->simulated = report->simulated;
        reader->merged->injected = report->injected;
    }
    return text_equal(kind_of_run(report), kind_of_run(reader->merged)) ||
           FAIL(error, ERROR_INPUT, "%s is %s and %s is %s: the two kinds are never mixed", path,
                kind_of_run(report), reader->first_path, kind_of_run(reader->merged));
}

static bool validate_not_output(const struct text_list *outputs, const char *path,
                                struct error *error) {
    struct stat input;
    struct stat output;
    for (size_t i = 0; i < outputs->count; i++) {
        if (stat(outputs->items[i], &output) == 0 && stat(path, &input) == 0 &&
            input.st_dev == output.st_dev && input.st_ino == output.st_ino) {
            return FAIL(error, ERROR_INPUT,
                        "%s is one of the runs to read, and --output would overwrite it; choose "
                        "another name",
                        path);
        }
    }
    return true;
}

// Only a comparison that was kept in the folder may be replaced. A damaged file may be all that is
// left of a run.
static bool visit_file(struct saved_reader *reader, const struct listed_file *file,
                       const struct report *report, const struct error *damage,
                       struct error *error) {
    if (report && file->depth > 0 && report->groups.listed) {
        return true;
    }
    TRY(validate_not_output(reader->outputs, file->path, error));
    if (!report) {
        return note_damage(reader->damaged, damage, error);
    }
    return judge_kind_of_run(reader, file->path, report, error) &&
           reader->visit(reader->context, file->path, report, error);
}

// Call it with the lock held. After a failure it only releases the reports.
static void visit_ready_files(struct file_queue *queue) {
    queue->is_visiting = true;
    for (struct parsed_file *next;
         (next = &queue->parsed[queue->visited % FILES_AHEAD])->is_ready;) {
        pthread_mutex_unlock(&queue->lock);
        bool failed = queue->failed || !visit_file(queue->reader, &queue->files[queue->visited],
                                                   next->report, &next->damage, queue->error);
        report_free(next->report);
        pthread_mutex_lock(&queue->lock);
        queue->failed = failed;
        next->is_ready = false;
        queue->visited++;
        pthread_cond_broadcast(&queue->room_made);
    }
    queue->is_visiting = false;
}

// Parsing is most of the time, so threads parse side by side. Files are visited in order, by
// whichever thread finds the next one ready, so that none has to wait for a slower one.
static void *read_files(void *context) {
    struct file_queue *queue = context;
    pthread_mutex_lock(&queue->lock);
    while (!queue->failed && queue->taken < queue->count) {
        if (queue->taken == queue->visited + FILES_AHEAD) {
            pthread_cond_wait(&queue->room_made, &queue->lock);
            continue;
        }
        const size_t mine = queue->taken++;
        struct parsed_file *parsed = &queue->parsed[mine % FILES_AHEAD];
        pthread_mutex_unlock(&queue->lock);
        parsed->report =
            load_report(queue->files[mine].path, queue->reader->brief, &parsed->damage);
        pthread_mutex_lock(&queue->lock);
        parsed->is_ready = true;
        if (!queue->is_visiting) {
            visit_ready_files(queue);
        }
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

bool saved_read(struct saved_reader *reader, const struct listing *listing, struct error *error) {
    struct file_queue queue = {reader,
                               listing->files,
                               listing->count,
                               error,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .room_made = PTHREAD_COND_INITIALIZER};
    cpu_set_t cpus;
    size_t cpu_count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
    size_t wanted = min_u64(min_u64(cpu_count, THREAD_LIMIT), queue.count);
    pthread_t helpers[THREAD_LIMIT];
    size_t started = 0;
    while (started + 1 < wanted &&
           pthread_create(&helpers[started], NULL, read_files, &queue) == 0) {
        started++;
    }
    read_files(&queue);
    while (started > 0) {
        pthread_join(helpers[--started], NULL);
    }
    return !queue.failed;
}
