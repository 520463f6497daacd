#include "run/orders.h"

#include "core/clock.h"
#include "core/output_file.h"
#include "run/children.h"

#include <math.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>

static const double STOPPED_SECONDS = 0.5;

enum worker_status supervisor_worker_status(const struct supervisor *supervisor, size_t place) {
    const struct child *child = &supervisor->children[place];
    if (!child->pid) {
        return WORKER_GONE;
    }
    if (!child->takes_orders) {
        return WORKER_STARTING;
    }
    return child->busy ? WORKER_BUSY : WORKER_IDLE;
}

// If it cannot be written the worker has died, which its exit status tells.
void supervisor_order(struct supervisor *supervisor, size_t place, const struct value *order) {
    struct child *child = &supervisor->children[place];
    struct bytes bytes = {0};
    channel_pack(&bytes, MESSAGE_ORDER, 0, order);
    child->busy = true;
    (void)!write_all(child->pipe, bytes.data, bytes.count);
    free(bytes.data);
}

struct value *supervisor_take_reply(struct supervisor *supervisor, size_t place) {
    struct value *reply = supervisor->children[place].reply;
    supervisor->children[place].reply = NULL;
    return reply;
}

static void kill_child(struct child *child, int signal) {
    if (child->pid) {
        kill(child->pid, signal);
        child->killed_at = clock_seconds();
        child->restarts = signal == RESTART_SIGNAL;
    }
}

void supervisor_restart(struct supervisor *supervisor, size_t place) {
    struct child *child = &supervisor->children[place];
    if (child->takes_orders && child->killed_at == 0) {
        child->takes_orders = false;
        value_free(supervisor_take_reply(supervisor, place));
        kill_child(child, RESTART_SIGNAL);
    }
}

void supervisor_give_up(struct supervisor *supervisor, size_t place) {
    supervisor->children[place].kill_at = 0;
}

void supervisor_watch_for_stop(struct supervisor *supervisor, size_t place) {
    struct child *child = &supervisor->children[place];
    siginfo_t stopped = {0};
    if (child->pid) {
        waitid(P_PID, (id_t)child->pid, &stopped, WSTOPPED | WNOHANG | WNOWAIT);
    }
    if (!stopped.si_pid || child->running_at == 0) {
        child->running_at = clock_seconds();
    } else if (clock_seconds() - child->running_at > STOPPED_SECONDS) {
        BLAME(child, ERROR_CANNOT_RUN, "the worker was stopped by signal %d in phase '%s'",
              stopped.si_status, worker_phase(child->state).text);
        kill_child(child, SIGKILL);
    }
}

void supervisor_end_orders(struct supervisor *supervisor, double seconds) {
    supervisor->orders_ended = true;
    supervisor->kill_at = fmin(supervisor->kill_at, clock_seconds() + seconds);
    for (size_t place = 0; place < supervisor->outcome->gpu_count; place++) {
        struct child *child = &supervisor->children[place];
        if (child->busy && !child->restarts) {
            kill_child(child, SIGKILL);
        }
        shutdown(child->pipe, SHUT_WR);
    }
}
