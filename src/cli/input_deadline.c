#include "cli/input_deadline.h"

#include "cli/output.h"
#include "core/clock.h"
#include "core/thread.h"
#include "run/outcome.h"

#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t cancelled;
static pthread_t thread;
static bool watching;

// It keeps the lock to the end, so that work cannot start if the input arrives just now.
static void *watch(void *context) {
    const struct invocation *invocation = context;
    const double deadline = invocation->started + invocation->run.timeout;
    pthread_mutex_lock(&lock);
    while (watching && condition_wait_until(&cancelled, &lock, deadline)) {
    }
    if (!watching) {
        pthread_mutex_unlock(&lock);
        return NULL;
    }
    struct report *report = report_begin(invocation->argc, invocation->argv, false);
    STATUS_SET(report, STATUS_INCOMPLETE, "--timeout passed while the input was being read");
    report->seconds = clock_seconds() - invocation->started;
    struct output_settings output = invocation->output;
    output.deadline = deadline;
    struct error error;
    const bool written = output_write(&output, report, &error);
    output_message("%s", written ? report->reason : error.message);
    _exit(written ? status_exit_code(report->status) : exit_code_for(&error));
}

void input_deadline_start(const struct invocation *invocation) {
    if (invocation->run.timeout > 0 && invocation->files_read->first) {
        condition_init(&cancelled);
        pthread_mutex_lock(&lock);
        watching = thread_start(&thread, watch, (void *)invocation);
        pthread_mutex_unlock(&lock);
    }
}

void input_deadline_cancel(void) {
    pthread_mutex_lock(&lock);
    const bool was_watching = watching;
    watching = false;
    pthread_mutex_unlock(&lock);
    if (was_watching) {
        pthread_cond_signal(&cancelled);
        pthread_join(thread, NULL);
    }
}
