#include "workloads/network/teams.h"

#include "check/findings.h"
#include "core/allocate.h"
#include "core/clock.h"
#include "core/random.h"
#include "core/units.h"
#include "gpubench/scale.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A step may take the sum of these. A short timeout shortens the first.
static const double STEP_SECONDS = 15;
static const double SECONDS_FOR_A_RANK = 0.02;
static const double SLOWEST_BYTES_PER_SECOND = 1e7;
// Once some pairs have taken a step, the others get this many times as long.
static const double STRAGGLER_FACTOR = 5;
static const double LEAST_STRAGGLER_SECONDS = 5;
// A slower operation is timed well enough by one repeat.
static const double QUICK_OPERATION_SECONDS = 0.25;

enum { LARGE_TRANSFER = STEP_CLOSE + 1, QUICK_BATCHES = BY_BUILD(2, 1) };

struct team_step {
    enum order_step step;
    enum network_variant variant;
    uint64_t bytes, repeats; // no bytes for the latency
};

bool participant_is_ready(const struct participant *participant) {
    return participant->gpu && !participant->gpu->gone && !participant->excluded;
}

static bool poll_cluster(struct coordinator *coordinator) {
    coordinator->out_of_time = coordinator->out_of_time || !cluster_poll(coordinator->cluster);
    return !coordinator->out_of_time;
}

static struct value *order_for(enum order_step step) {
    struct value *order = value_record();
    value_set(order, "step", value_integer(step));
    return order;
}

void participants_describe(struct coordinator *coordinator) {
    const double until = clock_seconds() + coordinator->cluster->start_seconds;
    struct value *order = order_for(STEP_DESCRIBE);
    EACH_PARTICIPANT(one, coordinator) {
        if (participant_is_ready(one)) {
            cluster_send(one->gpu, order);
        }
    }
    value_free(order);
    EACH_PARTICIPANT(one, coordinator) {
        while (participant_is_ready(one) && !one->gpu->reply && clock_seconds() < until &&
               poll_cluster(coordinator)) {
        }
        if (participant_is_ready(one) && one->gpu->reply) {
            value_free(one->description);
            one->description = value_copy(one->gpu->reply);
        } else if (participant_is_ready(one) && !coordinator->out_of_time) {
            findings_add(&one->gpu->verdict->findings, FINDING_NODE_LOST,
                         "its worker stalled between two rounds");
            one->excluded = true;
        }
    }
}

static size_t members_in(const struct team *team, struct team_step step) {
    return step.step == STEP_MAKE_ID ? 1 : team->size;
}

static void send_orders(struct coordinator *coordinator, const struct team *team,
                        struct team_step step) {
    struct value *order = order_for(step.step);
    if (step.step == STEP_CONNECT) {
        value_set(order, "id", value_text(team->id));
        value_set(order, "size", value_integer((int64_t)team->size));
    } else if (step.step == STEP_TRANSFER) {
        const uint64_t key = random_key(coordinator->cluster->job->seed, coordinator->batches++);
        value_set(order, "variant", value_integer(step.variant));
        value_set(order, "bytes", value_integer((int64_t)step.bytes));
        value_set(order, "repeats", value_integer((int64_t)step.repeats));
        value_set(order, "key", value_integer((int64_t)(key >> 1)));
    }
    for (size_t rank = 0; rank < members_in(team, step); rank++) {
        value_set(order, "rank", value_integer((int64_t)rank));
        if (team->size == 2 && coordinator->cluster->node_count == 1) {
            value_set(order, "peer", value_text(team->members[!rank]->gpu->device->pci_address));
        }
        cluster_send(team->members[rank]->gpu, order);
    }
    value_free(order);
}

// A member that has finished may have found wrong data, though the others never will finish.
static void count_words(struct team *team) {
    for (size_t rank = 0; rank < team->size; rank++) {
        const struct cluster_gpu *gpu = team->members[rank]->gpu;
        const double words = fmax(value_get_number(gpu->reply, "words"), 0);
        const double mismatches = fmax(value_get_number(gpu->reply, "mismatches"), 0);
        team->received[rank].words += words;
        team->received[rank].mismatches += mismatches;
        team->total.words += words;
        team->total.mismatches += mismatches;
        if (!team->fault && mismatches > 0) {
            const struct value *fault = value_get(gpu->reply, "fault");
            team->fault = fault && fault->kind == VALUE_RECORD ? value_copy(fault) : value_record();
            value_set(team->fault, "receiver", value_text(gpu->node->host));
        }
    }
}

// NCCL has no time-out, and its abort can hang too, so the workers are killed. By the close all the
// data has arrived, so trouble there is held against nobody.
static void give_up(struct team *team, struct team_step step, bool stalled, char *why) {
    team->waits = false;
    if (step.step == STEP_CLOSE) {
        free(why);
    } else {
        team->trouble = why;
        team->stalled = stalled;
    }
    if (step.step == STEP_TRANSFER) {
        count_words(team);
    }
    for (size_t rank = 0; rank < team->size; rank++) {
        cluster_restart(team->members[rank]->gpu);
    }
}

static double *longest_for(struct coordinator *coordinator, struct team_step step) {
    return &coordinator->longest_seconds[step.bytes > 0 ? LARGE_TRANSFER : step.step];
}

static double limit_for(struct coordinator *coordinator, const struct team *team,
                        struct team_step step) {
    const double timeout = coordinator->cluster->timeout;
    const double longest = *longest_for(coordinator, step);
    const double moving = 2 * (double)step.bytes / SLOWEST_BYTES_PER_SECOND;
    const double limit =
        fmin(STEP_SECONDS, fmax(timeout / 10, 1)) + SECONDS_FOR_A_RANK * (double)team->size;
    if (team->size > 2 || longest == 0) {
        return limit + moving;
    }
    return fmin(limit + moving, fmax(STRAGGLER_FACTOR * longest, LEAST_STRAGGLER_SECONDS));
}

static void check_replies(struct coordinator *coordinator, struct team *team, struct team_step step,
                          double seconds) {
    team->waits = false;
    for (size_t rank = 0; rank < team->size; rank++) {
        const struct cluster_gpu *gpu = team->members[rank]->gpu;
        const char *error = value_get_text(gpu->reply, "error");
        if (gpu->gone) {
            give_up(team, step, false, must_format("%s was lost", gpu->node->host));
            return;
        }
        if (error) {
            const bool names_host = team->size > 2; // in a pair it may well be the good end
            give_up(team, step, true,
                    must_format("NCCL failed%s%s: %.400s", names_host ? " on " : "",
                                names_host ? gpu->node->host : "", error));
            return;
        }
        team->waits |= rank < members_in(team, step) && !gpu->reply;
    }
    if (!team->waits) {
        double *longest = longest_for(coordinator, step);
        *longest = team->size > 2 ? *longest : fmax(*longest, seconds);
    } else if (coordinator->out_of_time) {
        give_up(team, step, false, must_copy_text("the run ended first"));
    } else if (seconds > limit_for(coordinator, team, step)) {
        give_up(team, step, true,
                must_format("NCCL did not %s within %s",
                            step.step == STEP_TRANSFER ? "deliver" : "connect",
                            quantity(seconds, UNIT_SECONDS).text));
    }
}

// Afterwards each team has either been given up, or has a reply from every member.
static void take_step(struct coordinator *coordinator, struct team *teams, size_t count,
                      struct team_step step) {
    for (struct team *team = teams; team < teams + count; team++) {
        team->waits = !team->trouble;
        if (team->waits) {
            send_orders(coordinator, team, step);
        }
    }
    const double start = clock_seconds();
    for (bool waits = true; waits;) {
        poll_cluster(coordinator);
        const double seconds = clock_seconds() - start;
        waits = false;
        for (struct team *team = teams; team < teams + count; team++) {
            if (team->waits) {
                check_replies(coordinator, team, step, seconds);
            }
            waits |= team->waits;
        }
    }
}

void teams_connect(struct coordinator *coordinator, struct team *teams, size_t count) {
    take_step(coordinator, teams, count, (struct team_step){.step = STEP_MAKE_ID});
    for (struct team *team = teams; team < teams + count; team++) {
        const char *id = value_get_text(team->members[0]->gpu->reply, "id");
        team->id = must_format("%.512s", id ? id : "");
    }
    take_step(coordinator, teams, count, (struct team_step){.step = STEP_CONNECT});
    for (struct team *team = teams; team < teams + count; team++) {
        const struct value *kind = value_get(team->members[0]->gpu->reply, "path_kind");
        team->path_kind = kind ? (uint16_t)kind->integer : 0;
    }
}

static void add_batch(struct team *team, struct team_step step) {
    double seconds = NAN;
    count_words(team);
    for (size_t rank = 0; rank < team->size; rank++) {
        const struct value *reply = team->members[rank]->gpu->reply;
        seconds = fmax(seconds, value_get_number(reply, "seconds"));
        team->over_sockets |= step.bytes >= 4 * KIB && value_get_bool(reply, "over_sockets");
    }
    if (step.bytes == 0) {
        team->latency_seconds = seconds;
        return;
    }
    team->seconds = fmin(team->seconds, seconds);
    team->bytes = value_get_number(team->members[0]->gpu->reply, "bytes");
    team->bus_ratio = value_get_number(team->members[0]->gpu->reply, "bus_ratio");
}

// Returns the time of the slowest team's operation.
static double run_batch(struct coordinator *coordinator, struct team *teams, size_t count,
                        struct team_step step) {
    double slowest = 0;
    take_step(coordinator, teams, count, step);
    for (struct team *team = teams; team < teams + count; team++) {
        if (!team->trouble) {
            add_batch(team, step);
            slowest = fmax(slowest, team->seconds);
        }
    }
    return slowest;
}

void teams_measure(struct coordinator *coordinator, struct team *teams, size_t count,
                   enum network_variant variant) {
    for (struct team *team = teams; team < teams + count; team++) {
        team->seconds = team->latency_seconds = team->bytes = NAN;
        team->total = (struct word_counts){0};
        memset(team->received, 0, team->size * sizeof *team->received);
    }
    struct team_step step = {STEP_TRANSFER, variant, 0, SMALL_REPEATS};
    run_batch(coordinator, teams, count, step);
    step.bytes = coordinator->cluster->job->trials->size.x;
    step.repeats = 1;
    const bool quick = run_batch(coordinator, teams, count, step) < QUICK_OPERATION_SECONDS;
    step.repeats = LARGE_REPEATS;
    for (int batch = 0; quick && batch < QUICK_BATCHES; batch++) {
        run_batch(coordinator, teams, count, step);
    }
}

void teams_close(struct coordinator *coordinator, struct team *teams, size_t count) {
    take_step(coordinator, teams, count, (struct team_step){.step = STEP_CLOSE});
}

struct team team_make(size_t capacity) {
    return (struct team){.members = (struct participant **)must_allocate(capacity, sizeof(void *)),
                         .received = must_allocate(capacity, sizeof(struct word_counts))};
}

void team_free(struct team *team) {
    free((void *)team->members);
    free(team->received);
    free(team->id);
    free(team->trouble);
    value_free(team->fault);
}
