// The group of one node's workers, whose messages pass through shared memory.
#include "gpubench/group.h"

#include "core/clock.h"
#include "core/origin.h"
#include "run/worker_context.h"

#include <assert.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

// Neither wait takes more than a quarter of the time that is left before the deadline.
static const double LONGEST_SILENCE_SECONDS = 20;
static const double LATEST_ARRIVAL_SECONDS = 120;
static const double STOPPING_SECONDS = 0.3;

enum { GROUPS_IN_A_JOB_BITS = 16 };
enum { COUNT_BITS = 32, REASON_BYTES = sizeof (struct mailbox){0}.reason_for_leaving };

struct communicator {
    struct run *run;
    struct mailbox *own;
    size_t rank, size;
    uint64_t number;
    double joined_at;
    double silence_seconds, arrival_seconds; // how long another worker may be silent, or late
    bool came_late;                          // the others had dropped this worker before it came
    char why_absent[LIST_LIMIT][REASON_BYTES];
};

static struct mailbox *mailbox_of(size_t rank) {
    return &worker.node->workers[rank].mailbox;
}

static bool is_dropped(const struct communicator *group) {
    return group->own->dropped_from >= group->number;
}

struct communicator *group_join(struct run *run) {
    static struct communicator group;
    struct mailbox *own = &worker.state->mailbox;
    double quarter = (run->deadline - clock_seconds()) / 4;
    group = (struct communicator){
        .run = run,
        .own = own,
        .rank = (size_t)(worker.state - worker.node->workers),
        .size = worker.node->worker_count,
        // By the job first, since one card may skip a job that the others run.
        .number = max_u64(own->joined, (uint64_t)worker.state->job << GROUPS_IN_A_JOB_BITS) + 1,
        .joined_at = clock_seconds(),
        .silence_seconds = fmin(quarter, LONGEST_SILENCE_SECONDS),
        .arrival_seconds = fmin(quarter, LATEST_ARRIVAL_SECONDS),
    };
    for (size_t rank = 0; rank < group.size; rank++) {
        own->sent[rank] = group.number << COUNT_BITS;
    }
    if (own->joined == 0) {
        char *host = origin_host();
        snprintf(own->identity.host, sizeof own->identity.host, "%s", host);
        memcpy(own->identity.uuid, run->gpu->device.uuid, sizeof own->identity.uuid);
        free(host);
    }
    own->heartbeat = group.joined_at;
    own->joined = group.number;
    group.came_late = is_dropped(&group);
    return &group;
}

void group_leave(struct communicator *group, const char *reason) {
    group_unlock(group);
    snprintf(group->own->reason_for_leaving, REASON_BYTES, "%s", reason ? reason : "ended early");
    group->own->left = group->number;
}

size_t group_rank(const struct communicator *group) {
    return group->rank;
}

size_t group_size(const struct communicator *group) {
    return group->size;
}

uint64_t group_number(const struct communicator *group) {
    return group->number;
}

struct group_peer group_peer(const struct communicator *group, size_t rank) {
    (void)group;
    const struct mailbox *mailbox = mailbox_of(rank);
    struct group_peer member = mailbox->joined ? mailbox->identity : (struct group_peer){0};
    member.index = worker.node->indices[rank];
    member.number = worker.node->numbers[rank];
    return member;
}

const char *group_why_absent(const struct communicator *group, size_t rank) {
    return group->why_absent[rank][0] ? group->why_absent[rank] : NULL;
}

bool group_timed_out(const struct communicator *group) {
    return is_dropped(group) && !group->came_late;
}

static const char *find_why_absent(const struct communicator *group, size_t rank) {
    const struct worker_state *peer = &worker.node->workers[rank];
    const struct mailbox *mailbox = &peer->mailbox;
    double now = clock_seconds();
    bool has_gone = peer->gone || peer->waits_for_turn || peer->job > worker.state->job;
    uint64_t joined = mailbox->joined;
    if (is_dropped(group)) {
        return "had gone on without this one";
    }
    if (mailbox->left == group->number) {
        return mailbox->reason_for_leaving;
    }
    if (has_gone || mailbox->left > group->number) {
        return joined < group->number ? "did not take part" : "ended early";
    }
    double in_driver_since = peer->watch.waiting_since;
    bool silent = joined == group->number && now - mailbox->heartbeat > group->silence_seconds;
    bool late = joined < group->number && now - group->joined_at > group->arrival_seconds;
    bool stuck = in_driver_since > 0 && now - in_driver_since > group->silence_seconds;
    if (!silent && !late && !stuck && mailbox->dropped_from < group->number) {
        return NULL;
    }
    return joined < group->number && !stuck ? "did not come in time" : "stopped answering";
}

// Whoever first gives up on a worker says so in that worker's mailbox, so that all agree.
static void give_up_on(struct communicator *group, size_t rank, const char *why) {
    struct mailbox *mailbox = mailbox_of(rank);
    snprintf(group->why_absent[rank], REASON_BYTES, "%.*s", REASON_BYTES - 1, why);
    if (!is_dropped(group) && mailbox->left < group->number &&
        mailbox->dropped_from < group->number) {
        mailbox->dropped_from = group->number;
    }
}

// Most waits are as short as one copy, and a sleep would be longer than that.
static void pause_briefly(const struct communicator *group, double waiting_since) {
    double now = clock_seconds();
    group->own->heartbeat = now;
    if (now - waiting_since < 1e-3) {
        sched_yield();
    } else {
        clock_sleep(fmin((now - waiting_since) / 16, 5e-3));
    }
}

void group_wait_until_empty(struct communicator *group) {
    double start = clock_seconds();
    double end = INFINITY;
    for (size_t rank = 0; rank < group->size; rank++) {
        while (mailbox_of(rank)->joined == group->number && !group_why_absent(group, rank) &&
               !find_why_absent(group, rank) && clock_seconds() < end) {
            end = run_continues(group->run) ? end : fmin(end, clock_seconds() + STOPPING_SECONDS);
            pause_briefly(group, start);
        }
    }
}

static void send(const struct communicator *group, size_t rank, const void *message, size_t bytes) {
    struct mailbox *own = group->own;
    assert(bytes <= GROUP_MESSAGE_BYTES);
    if (bytes > 0) {
        memcpy(own->messages[rank][(own->sent[rank] + 1) % 2], message, bytes);
    }
    own->heartbeat = clock_seconds();
    own->sent[rank]++;
}

// It also returns when the sender is found absent. A worker may send its last message and leave at
// once, so the message is looked for after that.
static bool receive(struct communicator *group, size_t rank, void *message, size_t bytes) {
    const struct mailbox *sender = mailbox_of(rank);
    const uint64_t awaited = group->own->sent[rank];
    for (double start = clock_seconds(); !group_why_absent(group, rank);
         pause_briefly(group, start)) {
        const char *why = find_why_absent(group, rank);
        TRY(run_continues(group->run));
        uint64_t sent = sender->sent[group->rank];
        if (sent >> COUNT_BITS == group->number && sent >= awaited && !is_dropped(group)) {
            if (bytes > 0) {
                memcpy(message, sender->messages[group->rank][awaited % 2], bytes);
            }
            break;
        }
        if (why) {
            give_up_on(group, rank, why);
        }
    }
    return true;
}

bool group_sendrecv(struct communicator *group, size_t rank, const void *sent, void *received,
                    size_t bytes) {
    send(group, rank, sent, bytes);
    TRY(receive(group, rank, received, bytes));
    const char *why = group_why_absent(group, rank);
    return !why || FAIL(&group->run->gpu->error, ERROR_CANNOT_RUN, "GPU %d %s",
                        group_peer(group, rank).number, why);
}

bool group_allgather(struct communicator *group, const void *sent, void *received, size_t bytes) {
    for (size_t rank = 0; rank < group->size; rank++) {
        send(group, rank, sent, bytes);
    }
    for (size_t rank = 0; rank < group->size; rank++) {
        char *place = (char *)received + rank * bytes;
        if (rank == group->rank) {
            memcpy(place, sent, bytes);
        } else {
            TRY(receive(group, rank, place, bytes));
        }
    }
    return true;
}

bool group_barrier(struct communicator *group) {
    char nothing[2] = "";
    return group_allgather(group, nothing, nothing + 1, 0);
}

bool group_lock(struct communicator *group) {
    atomic_size_t *lock = &mailbox_of(0)->lock_holder;
    for (double start = clock_seconds();; pause_briefly(group, start)) {
        size_t holder = *lock;
        bool vacant = holder == 0 || find_why_absent(group, holder - 1);
        if (vacant && atomic_compare_exchange_strong(lock, &holder, group->rank + 1)) {
            return true;
        }
        TRY(run_continues(group->run));
    }
}

void group_unlock(struct communicator *group) {
    size_t own = group->rank + 1;
    atomic_compare_exchange_strong(&mailbox_of(0)->lock_holder, &own, 0);
}
