// One cycle of pairs, and its blame in words.
#include "check/findings.h"
#include "core/allocate.h"
#include "core/units.h"
#include "gpubench/scale.h"
#include "workloads/network/coordinator.h"

#include <math.h>
#include <stdlib.h>

#define LEAST_JUDGED_BYTES BY_BUILD(32 * MIB, 4 * KIB)

static const char *why_speed_unjudged(const struct coordinator *coordinator,
                                      const struct participant *participant) {
    if (coordinator->cluster->shares_hosts) {
        return "the speed between nodes: some of them are only processes on one machine";
    }
    if (coordinator->cluster->job->trials->size.x < LEAST_JUDGED_BYTES) {
        return "the speed between nodes: --size is too small to judge it";
    }
    return value_get_text(participant->description, "shared_with")
               ? "the speed between nodes: another process is using the GPU"
               : NULL;
}

static void record_outcome(const struct coordinator *coordinator, const struct team *team,
                           struct pair_test *test) {
    const struct cluster *cluster = coordinator->cluster;
    const struct participant *a = team->members[0];
    const struct participant *b = team->members[1];
    const bool between_machines = cluster->node_count > 1 && !cluster->shares_hosts;
    const bool has_rdma =
        value_get_bool(a->description, "has_rdma") || value_get_bool(b->description, "has_rdma");
    test->path_kind = team->path_kind;
    if (team->total.mismatches > 0) {
        test->outcome = PAIR_WRONG_DATA;
    } else if (team->trouble) {
        test->outcome = team->stalled ? PAIR_STALLED : PAIR_UNTESTED;
    } else if (team->over_sockets && has_rdma && between_machines &&
               !cluster->job->policy->allowed[FINDING_NET_SOCKETS]) {
        test->outcome = PAIR_OVER_SOCKETS;
    } else {
        test->outcome = team->total.words > 0 ? PAIR_CLEAN : PAIR_UNTESTED;
        if (!why_speed_unjudged(coordinator, a) && !why_speed_unjudged(coordinator, b)) {
            test->bytes_per_second = team->bytes / team->seconds;
        }
        if (between_machines && !team->over_sockets) {
            test->link_bytes_per_second = fmin(a->nic_bytes_per_second, b->nic_bytes_per_second);
        }
    }
}

static void note_who_takes_part(struct coordinator *coordinator) {
    for (size_t id = 0; id < coordinator->participant_count; id++) {
        coordinator->pairing.endpoints[id].takes_part =
            participant_is_ready(&coordinator->participants[id]);
    }
}

// `teams` has a place for each of the pairing's tests.
static void play_round(struct coordinator *coordinator, struct team *teams, size_t first) {
    const size_t count = coordinator->pairing.test_count - first;
    struct pair_test *tests = coordinator->pairing.tests;
    for (size_t i = first; i < first + count; i++) {
        teams[i] = team_make(2);
        teams[i].size = 2;
        teams[i].members[0] = &coordinator->participants[tests[i].ends[0]];
        teams[i].members[1] = &coordinator->participants[tests[i].ends[1]];
    }
    teams_connect(coordinator, teams + first, count);
    teams_measure(coordinator, teams + first, count, PAIR);
    teams_close(coordinator, teams + first, count);
    for (size_t i = first; i < first + count; i++) {
        record_outcome(coordinator, &teams[i], &tests[i]);
    }
}

static char *describe_failure(const struct pair_test *test, const struct team *team) {
    const struct quantity rate = quantity(test->bytes_per_second, UNIT_BYTES_PER_SECOND);
    if (test->outcome == PAIR_WRONG_DATA) {
        return must_format("%.0f of %.0f words arrived wrong", team->total.mismatches,
                           team->total.words);
    }
    if (test->outcome == PAIR_STALLED) {
        return must_copy_text(team->trouble);
    }
    if (test->outcome == PAIR_OVER_SOCKETS) {
        return must_copy_text("NCCL sent the data through TCP sockets, and not by RDMA");
    }
    const double of_nic = test->bytes_per_second / test->link_bytes_per_second;
    if (of_nic < LEAST_SHARE_OF_NIC) {
        return must_format("%s is %.0f%% of what the NIC can carry, under %.0f%%", rate.text,
                           100 * of_nic, 100 * LEAST_SHARE_OF_NIC);
    }
    return must_format("%s is %.0f%% of other pairs' rate, under %.0f%%", rate.text,
                       100 * test->bytes_per_second / test->usual_bytes_per_second,
                       100 * LEAST_SHARE_OF_OTHER_PAIRS);
}

// A slow spell can be another job's traffic.
static enum finding_code code_for(const struct pair_endpoint *end) {
    switch (end->blamed_for->outcome) {
    case PAIR_WRONG_DATA:
        return FINDING_NET_WRONG_DATA;
    case PAIR_STALLED:
        return FINDING_NET_HANG;
    case PAIR_OVER_SOCKETS:
        return FINDING_NET_SOCKETS;
    default:
        return end->flaps ? FINDING_NET_UNSTEADY : FINDING_NET_SLOW;
    }
}

static void report_blame(struct coordinator *coordinator, const struct team *teams, size_t id) {
    const struct pair_endpoint *end = &coordinator->pairing.endpoints[id];
    struct participant *own = &coordinator->participants[id];
    const struct team *team = &teams[end->blamed_for - coordinator->pairing.tests];
    struct result *result = result_of(coordinator, own, PAIR);
    result = result ? result : own->gpu->results[0];
    const char *nic = value_get_text(own->description, "nic");
    char *failure = describe_failure(end->blamed_for, team);
    if (end->shares_blame) {
        text_append(&failure, ", with %s; no good partner could show which end is at fault",
                    participant_name(team->members[team->members[0] == own]).text);
    } else {
        text_append(&failure, "%s",
                    end->flaps ? "; it fails now and then, with several partners"
                               : ", with a partner that works with others");
    }
    result_finding(result, code_for(end), "rank %zu%s%.80s: %s", own->gpu->node->rank,
                   nic ? ", NIC " : "", nic ? nic : "", failure);
    own->excluded |= result->status == STATUS_FAIL;
    free(failure);
}

// A GPU's figures are from the tests that are to its own credit or blame.
static void report_figures(const struct coordinator *coordinator, const struct team *teams,
                           size_t id) {
    const struct pair_endpoint *end = &coordinator->pairing.endpoints[id];
    const struct participant *own = &coordinator->participants[id];
    struct result *result = result_of(coordinator, own, PAIR);
    for (size_t i = 0; result && i < end->test_count; i++) {
        const struct pair_test *test = &coordinator->pairing.tests[end->tests[i]];
        const struct team *team = &teams[end->tests[i]];
        if (end->blamed_for ? test != end->blamed_for : test->outcome != PAIR_CLEAN) {
            continue;
        }
        if (end->blamed_for) {
            result_metric(result, "bytes_per_second", NAN);
            result_metric(result, "bus_bytes_per_second", NAN);
        }
        result_add_figures(result, team, team->total);
        result_metric(result, "link_ratio",
                      value_get_number(result->metrics, "bytes_per_second") /
                          test->link_bytes_per_second);
        value_set(result->details, "partner",
                  value_text(participant_name(team->members[team->members[0] == own]).text));
        value_set(result->details, "over_sockets", value_bool(team->over_sockets));
        if (test->outcome < PAIR_STALLED) {
            result_pass(result);
        }
    }
    if (end->test_count > 0 && why_speed_unjudged(coordinator, own)) {
        value_append_once(own->gpu->verdict->not_tested,
                          value_text(why_speed_unjudged(coordinator, own)));
    }
}

static void report_path(struct coordinator *coordinator, const struct pair_test *test,
                        const struct team *team) {
    char *failure = describe_failure(test, team);
    char *text = must_format("between %s and %s: %s; %s", participant_name(team->members[0]).text,
                             participant_name(team->members[1]).text, failure,
                             test->cause == CAUSE_PATH ? "neither was shown to fail with others"
                                                       : "it did not happen again");
    enum finding_code code = test->cause == CAUSE_PATH ? FINDING_NET_PATH : FINDING_NET_UNSTEADY;
    findings_add(&coordinator->cluster->findings,
                 test->outcome == PAIR_WRONG_DATA ? FINDING_NET_WRONG_DATA : code, "%s", text);
    if (test->cause == CAUSE_PATH && test->outcome >= PAIR_STALLED) {
        team->members[0]->on_bad_path = team->members[1]->on_bad_path = true;
    }
    free(failure);
    free(text);
}

void pairs_run_cycle(struct coordinator *coordinator) {
    struct pairing *pairing = &coordinator->pairing;
    struct team *teams =
        must_allocate(coordinator->participant_count * PAIRING_ROUND_LIMIT / 2 + 1, sizeof *teams);
    pairing_begin_cycle(pairing, coordinator->cycles++);
    note_who_takes_part(coordinator);
    for (size_t first = 0; !coordinator->out_of_time && pairing_plan_round(pairing);
         first = pairing->test_count) {
        play_round(coordinator, teams, first);
        participants_describe(coordinator);
        note_who_takes_part(coordinator);
    }
    pairing_judge(pairing, !coordinator->out_of_time);
    for (size_t id = 0; id < coordinator->participant_count; id++) {
        if (pairing->endpoints[id].blamed_for) {
            report_blame(coordinator, teams, id);
        }
        if (coordinator->participants[id].gpu) {
            report_figures(coordinator, teams, id);
        }
    }
    for (size_t i = 0; i < pairing->test_count; i++) {
        if (pairing->tests[i].cause != CAUSE_ELSEWHERE) {
            report_path(coordinator, &pairing->tests[i], &teams[i]);
        }
        team_free(&teams[i]);
    }
    free(teams);
}
