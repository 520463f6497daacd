// All-reduce, all-gather and all-to-all.
#include "check/findings.h"
#include "core/allocate.h"
#include "workloads/network/coordinator.h"

#include <stdlib.h>

enum { ATTEMPTS = 3, RECEIVERS_NAMED = 4 };

static bool is_good(const struct participant *participant) {
    return participant_is_ready(participant) && !participant->on_bad_path;
}

// NCCL's rings and trees are made for nodes that are all alike, so a node takes part whole. Where
// that leaves fewer than two, every good GPU does.
static struct team choose_team(const struct coordinator *coordinator, bool whole_nodes) {
    const size_t rails = coordinator->pairing.rails;
    struct team team = team_make(coordinator->participant_count + 1);
    size_t nodes = 0;
    for (size_t first = 0; first < coordinator->participant_count; first += rails) {
        const size_t before = team.size;
        bool whole = true;
        for (size_t id = first; id < first + rails; id++) {
            struct participant *participant = &coordinator->participants[id];
            whole &= !participant->gpu ||
                     (is_good(participant) && !participant->gpu->node->report->findings.first);
            if (is_good(participant)) {
                team.members[team.size++] = participant;
            }
        }
        team.size = whole || !whole_nodes ? team.size : before;
        nodes += team.size > before;
    }
    if (nodes < 2 && whole_nodes) {
        team_free(&team);
        return choose_team(coordinator, false);
    }
    team.size = nodes < 2 ? 0 : team.size;
    return team;
}

static size_t count_good(const struct coordinator *coordinator) {
    size_t count = 0;
    EACH_PARTICIPANT(one, coordinator) {
        count += is_good(one);
    }
    return count;
}

// Release it with free().
static char *describe_failure(const struct team *team, const char *variant) {
    if (team->total.mismatches == 0) {
        return must_format("%s over %zu GPUs: %s", variant, team->size, team->trouble);
    }
    char *text = must_format("%s over %zu GPUs: %.0f words arrived wrong, at", variant, team->size,
                             team->total.mismatches);
    size_t receivers = 0;
    for (size_t rank = 0; rank < team->size; rank++) {
        if (team->received[rank].mismatches > 0 && receivers++ < RECEIVERS_NAMED) {
            text_append(&text, "%s %s", receivers > 1 ? "," : "",
                        participant_name(team->members[rank]).text);
        }
    }
    if (receivers > RECEIVERS_NAMED) {
        text_append(&text, " and %zu more", receivers - RECEIVERS_NAMED);
    }
    return text;
}

// With a `failure` that is nobody's, no member passes and none fails.
static void record(const struct coordinator *coordinator, const struct team *team,
                   enum network_variant variant, const char *failure) {
    for (size_t rank = 0; rank < team->size; rank++) {
        struct result *result = result_of(coordinator, team->members[rank], variant);
        result_add_figures(result, team, team->received[rank]);
        value_set(result->params, PARAM_RANKS, value_integer((int64_t)team->size));
        result_explain(result, failure ? STATUS_INCOMPLETE : STATUS_PASS, failure);
    }
}

// A collective cannot show who broke it, so pairs look for the cause. True if they found one.
static bool find_cause(struct coordinator *coordinator, const struct team *team,
                       enum network_variant variant, size_t good_before) {
    char *failure =
        describe_failure(team, coordinator->cluster->job->workload->variants[variant].name);
    participants_describe(coordinator);
    if (count_good(coordinator) == good_before || team->total.mismatches > 0) {
        pairs_run_cycle(coordinator);
    }
    const bool found = count_good(coordinator) < good_before;
    if (team->total.mismatches > 0 || (!found && team->stalled)) {
        text_append(&failure, "%s", found ? "" : "; no pair failed by itself");
        findings_add(&coordinator->cluster->findings,
                     team->total.mismatches > 0 ? FINDING_NET_WRONG_DATA : FINDING_NET_HANG, "%s",
                     failure);
    }
    if (!found) {
        record(coordinator, team, variant, failure);
    }
    free(failure);
    return found;
}

// Goes through the trials from `*next`. True if they should be tried again, without somebody.
static bool attempt(struct coordinator *coordinator, size_t *next) {
    const struct job *job = coordinator->cluster->job;
    const size_t good = count_good(coordinator);
    struct team team = choose_team(coordinator, true);
    bool again = false;
    for (; team.size > 0 && *next < job->trial_count; ++*next) {
        const enum network_variant variant = (enum network_variant)job->trials[*next].variant;
        if (variant == PAIR) {
            continue;
        }
        if (!team.id) {
            teams_connect(coordinator, &team, 1);
        }
        teams_measure(coordinator, &team, 1, variant);
        if (team.trouble || team.total.mismatches > 0) {
            break;
        }
        record(coordinator, &team, variant, NULL);
    }
    if (team.id) {
        teams_close(coordinator, &team, 1);
    }
    if (team.id && *next < job->trial_count) {
        again =
            find_cause(coordinator, &team, (enum network_variant)job->trials[*next].variant, good);
        coordinator->collective_failed = !again;
    }
    team_free(&team);
    return again;
}

void collectives_run(struct coordinator *coordinator) {
    size_t next = 0;
    int attempts = 0;
    while (!coordinator->out_of_time && attempt(coordinator, &next)) {
        if (++attempts == ATTEMPTS) {
            coordinator->collective_failed = true;
            break;
        }
    }
}
