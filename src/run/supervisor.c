#include "run/supervisor.h"

#include "core/allocate.h"
#include "core/clock.h"
#include "run/children.h"
#include "run/signals.h"
#include "run/worker.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// A worker that was asked to stop has this long to send what it has.
static const double GRACE_SECONDS = 1.5;
// Kept back from the timeout for killing workers and writing the report.
static const double CLOSING_SECONDS = 0.2;
// A worker that is replaced has this long to let go of its GPU.
static const double RESTART_SECONDS = 5;

static bool fork_worker(const struct supervisor *supervisor, struct child *child) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return false;
    }
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() == parent) {
            close(ends[0]);
            relays_enter(supervisor->relays);
            worker_main(supervisor->plan, child->gpu->index, ends[1], supervisor->node,
                        (size_t)(child - supervisor->children));
        }
        // exit and not _exit: profilers and sanitizers write their findings then.
        exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    if (supervisor->orders_ended) {
        shutdown(ends[0], SHUT_WR);
    }
    child->pipe = ends[0];
    child->pid = pid > 0 ? pid : 0;
    return pid > 0;
}

static void start_child(struct supervisor *supervisor, size_t place) {
    struct child *child = &supervisor->children[place];
    *child =
        (struct child){.pipe = -1, .gpu = &supervisor->outcome->gpus[place], .kill_at = INFINITY};
    child->state = supervisor->node ? &supervisor->node->workers[place] : NULL;
    if (!child->state || !fork_worker(supervisor, child)) {
        BLAME(child, ERROR_CANNOT_RUN, "cannot start a worker: %s", strerror(errno));
    }
}

static void start_worker(struct supervisor *supervisor, int index) {
    size_t place = supervisor->outcome->gpu_count++;
    struct gpu_outcome *gpu = &supervisor->outcome->gpus[place];
    gpu->index = index;
    gpu->slots = must_allocate(plan_trial_count(supervisor->plan), sizeof *gpu->slots);
    start_child(supervisor, place);
}

static void release_child(struct child *child) {
    if (child->pipe >= 0) {
        close(child->pipe);
    }
    free(child->inbox.data);
    value_free(child->reply);
}

static int gpu_label(const struct supervisor *supervisor, const struct gpu_outcome *gpu) {
    return supervisor->outcome->gpu_count > 1 && gpu->device ? device_number(gpu->device) : -1;
}

static void show_row(struct supervisor *supervisor, const struct gpu_outcome *gpu,
                     const struct slot *slot) {
    if (supervisor->plan->shows_rows && slot->final && slot->result &&
        slot->result->status != STATUS_SKIP) {
        progress_row(&supervisor->progress, gpu_label(supervisor, gpu), slot->result);
    }
}

// Takes over the message's value.
static void receive(struct supervisor *supervisor, struct child *child, struct message message) {
    struct gpu_outcome *gpu = child->gpu;
    switch ((enum message_kind)message.kind) {
    case MESSAGE_CHOSEN:
        supervisor->outcome->visible_gpus = (int)message.number;
        gpu->index = (int)message.value->first->integer;
        for (const struct value *index = message.value->first->next; index; index = index->next) {
            start_worker(supervisor, (int)index->integer);
        }
        break;
    case MESSAGE_DEVICE:
        record_free(&device_type, gpu->device);
        gpu->device = record_decode(&device_type, message.value, &gpu->trouble);
        return;
    case MESSAGE_LOG:
        progress_line(&supervisor->progress, gpu_label(supervisor, gpu), message.value->text);
        break;
    case MESSAGE_SNAPSHOT:
    case MESSAGE_RESULT:
        record_free(&result_type, gpu->slots[message.number].result);
        gpu->slots[message.number].result =
            record_decode(&result_type, message.value, &gpu->trouble);
        gpu->slots[message.number].final = message.kind == MESSAGE_RESULT;
        show_row(supervisor, gpu, &gpu->slots[message.number]);
        return;
    case MESSAGE_EXTRA: {
        struct result *extra = record_decode(&result_type, message.value, &gpu->trouble);
        if (extra) {
            LIST_APPEND(gpu->slots[message.number].extras, extra);
        }
        return;
    }
    case MESSAGE_VERDICT:
        record_free(&verdict_type, gpu->verdict);
        gpu->verdict = record_decode(&verdict_type, message.value, &gpu->trouble);
        return;
    case MESSAGE_ORDER:
        break;
    case MESSAGE_REPLY:
        child->takes_orders = child->killed_at == 0;
        child->busy = false;
        if (child->takes_orders && message.value->kind == VALUE_RECORD) {
            child->reply = message.value;
            return;
        }
        break;
    case MESSAGE_FAILURE:
        BLAME(child, (enum error_kind)message.number, "%s", message.value->text);
        break;
    }
    value_free(message.value);
}

static void listen_to(struct supervisor *supervisor, struct child *child) {
    if (!channel_fill(child->pipe, &child->inbox)) {
        close(child->pipe);
        child->pipe = -1;
    }
    struct message message;
    while (channel_take(&child->inbox, SIZE_MAX, &message) && message.value) {
        receive(supervisor, child, message);
    }
}

static void wait_for_messages(struct supervisor *supervisor, struct pollfd other,
                              int milliseconds) {
    size_t count = supervisor->outcome->gpu_count;
    struct pollfd pipes[MAX_GPUS + RELAY_COUNT + 1];
    for (size_t i = 0; i < count; i++) {
        const struct child *child = &supervisor->children[i];
        pipes[i] = (struct pollfd){.fd = child->pipe, .events = POLLIN};
        milliseconds = child->pid && child->pipe < 0 ? 1 : milliseconds; // about to be reaped
    }
    for (size_t i = 0; i < RELAY_COUNT; i++) {
        pipes[count + i] = relay_wanted(&supervisor->relays[i]);
    }
    pipes[count + RELAY_COUNT] = other;
    poll(pipes, count + RELAY_COUNT + 1, milliseconds);
    for (size_t i = 0; i < RELAY_COUNT; i++) {
        relay_copy(&supervisor->relays[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (pipes[i].revents) {
            listen_to(supervisor, &supervisor->children[i]);
        }
    }
}

static void reap(struct child *child) {
    int status = 0;
    if (child->pipe >= 0 || waitpid(child->pid, &status, WNOHANG) == 0) {
        return;
    }
    child->pid = 0;
    if (child->restarts && !(WIFSIGNALED(status) && WTERMSIG(status) == RESTART_SIGNAL)) {
        child->restarts = false;
        child->killed_at = 0;
    }
    const struct phase_text phase = worker_phase(child->state);
    if (child->state->out_of_memory) {
        BLAME(child, ERROR_CANNOT_RUN, "out of host memory");
    } else if (WIFSIGNALED(status) && child->killed_at == 0) {
        BLAME(child, ERROR_CANNOT_RUN, "the worker died of signal %d (%s) in phase '%s'",
              WTERMSIG(status), strsignal(WTERMSIG(status)), phase.text);
    } else if (WIFEXITED(status) && WEXITSTATUS(status) != 0) {
        BLAME(child, ERROR_CANNOT_RUN, "the worker exited with status %d in phase '%s'",
              WEXITSTATUS(status), phase.text);
    }
}

static void kill_if_due(const struct supervisor *supervisor, struct child *child, double now) {
    bool stalled = stall_watch(&child->stall, child->state, child->pid, now);
    if (child->killed_at > 0 || (now < fmin(supervisor->kill_at, child->kill_at) && !stalled)) {
        return;
    }
    int stop = signals_caught() ? signals_caught() : child->state->watch.stop;
    struct error why;
    stall_explain(&child->stall, child->state, child->pid, supervisor->plan->timeout,
                  stop > 0 ? stop : 0, &why);
    BLAME(child, why.kind, "%s", why.message);
    kill(child->pid, SIGKILL);
    child->killed_at = now;
}

// False once the worker is gone.
static bool monitor(struct supervisor *supervisor, struct child *child, double now) {
    if (!child->pid) {
        return false;
    }
    int none = 0;
    if (now >= supervisor->stop_at) {
        atomic_compare_exchange_strong(&child->state->watch.stop, &none,
                                       signals_caught() ? signals_caught() : STOP_FOR_DEADLINE);
    }
    if (child->state->watch.stop > 0) {
        child->kill_at = fmin(child->kill_at, now + GRACE_SECONDS);
    }
    reap(child);
    if (child->pid) {
        kill_if_due(supervisor, child, now);
    }
    // A process stuck in the driver outlasts SIGKILL until the driver lets go.
    const bool restarts = child->restarts && !supervisor->orders_ended;
    if (child->pid && child->killed_at > 0 &&
        now > child->killed_at + (restarts ? RESTART_SECONDS : CLOSING_SECONDS / 2)) {
        kill(child->pid, SIGKILL);
        child->pid = 0;
    }
    if (!child->pid && restarts) {
        release_child(child);
        child->state->watch.waiting_since = 0;
        start_child(supervisor, (size_t)(child - supervisor->children));
    }
    return child->pid;
}

// Returns the running worker that is furthest behind, or NULL when none is left.
static const struct child *monitor_all(struct supervisor *supervisor) {
    double now = clock_seconds();
    if (signals_caught() && now < supervisor->stop_at) {
        supervisor->stop_at = now;
        supervisor->kill_at = fmin(supervisor->kill_at, now + GRACE_SECONDS);
    }
    const struct child *last = NULL;
    for (size_t i = 0; i < supervisor->outcome->gpu_count; i++) {
        struct child *child = &supervisor->children[i];
        if (!monitor(supervisor, child, now)) {
            if (child->state) {
                child->state->gone = true;
            }
        } else if (!last || child->state->progress < last->state->progress) {
            last = child;
        }
    }
    return last;
}

static void close_child(struct supervisor *supervisor, struct child *child) {
    if (child->state) {
        int stop = child->state->watch.stop;
        supervisor->outcome->signal = stop > 0 ? stop : supervisor->outcome->signal;
    }
    release_child(child);
}

static bool has_time(void *supervisor) {
    return !signals_caught() && clock_seconds() < ((struct supervisor *)supervisor)->kill_at;
}

struct supervisor *supervisor_start(const struct plan *plan, struct outcome *outcome) {
    double kill_at = plan->deadline - fmin(CLOSING_SECONDS, plan->timeout / 10);
    struct supervisor *supervisor = must_allocate(1, sizeof *supervisor);
    supervisor->plan = plan;
    supervisor->outcome = outcome;
    supervisor->progress = progress_begin(plan->quiet);
    supervisor->stop_at = kill_at - fmin(GRACE_SECONDS, plan->timeout / 4);
    supervisor->kill_at = kill_at;
    void *shared = mmap(NULL, sizeof *supervisor->node, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    supervisor->node = shared == MAP_FAILED ? NULL : shared;
    signal(SIGCHLD, SIG_DFL); // if it came to us ignored, workers' statuses would be lost
    signals_note();
    relays_open(supervisor->relays);
    start_worker(supervisor, FIND_THE_GPUS);
    return supervisor;
}

bool supervisor_step(struct supervisor *supervisor, struct pollfd other, int milliseconds) {
    const struct child *last = monitor_all(supervisor);
    if (last) {
        progress_draw(&supervisor->progress, last->state->progress, worker_phase(last->state).text);
        wait_for_messages(supervisor, other, milliseconds);
    }
    return last;
}

void supervisor_finish(struct supervisor *supervisor) {
    struct outcome *outcome = supervisor->outcome;
    progress_end(&supervisor->progress);
    outcome->output_lost = !relays_close(supervisor->relays, has_time, supervisor);
    outcome->signal = signals_caught();
    outcome->lost_gpus = supervisor->node ? supervisor->node->lost_gpus : (struct lost_gpus){""};
    for (size_t i = 0; i < outcome->gpu_count; i++) {
        close_child(supervisor, &supervisor->children[i]);
    }
    munmap(supervisor->node, supervisor->node ? sizeof *supervisor->node : 0);
    free(supervisor);
}

void supervise(const struct plan *plan, struct outcome *outcome,
               void (*show_so_far)(const struct outcome *, void *), void *context) {
    double show_at = clock_seconds() + LIVE_REPORT_SECONDS;
    struct supervisor *supervisor = supervisor_start(plan, outcome);
    while (supervisor_step(supervisor, (struct pollfd){.fd = -1}, 20)) {
        if (clock_seconds() >= show_at) {
            show_at = clock_seconds() + LIVE_REPORT_SECONDS;
            show_so_far(outcome, context);
        }
    }
    supervisor_finish(supervisor);
}
