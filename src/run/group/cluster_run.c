#include "run/group/cluster_run.h"

#include "check/findings.h"
#include "core/allocate.h"
#include "core/clock.h"
#include "core/units.h"
#include "run/group/hub.h"
#include "run/signals.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const double REDIAL_SECONDS = 0.1;
static const double SILENCES_FOR_WRITING = 6;
enum { EXIT_BY_SIGNAL = 128, EXIT_MISUSE = 2 };

// Each is a share of the timeout at most, so that a short one still names who was missing.
static struct patience patience_for(const struct plan *plan) {
    const double typed = plan->jobs->cluster->wait_seconds;
    return (struct patience){
        .roll_call_seconds = typed > 0 ? typed : fmin(20, plan->timeout / 4),
        .start_seconds = fmin(60, plan->timeout / 3),
        .silence_seconds = fmin(10, plan->timeout / 6),
        .ends_at = plan->deadline - fmin(20, plan->timeout / 4),
    };
}

static bool has_time(const struct agent *agent) {
    return !signals_caught() &&
           clock_seconds() < (agent->patience.ends_at + agent->plan->deadline) / 2;
}

// Rank 0 may start later than this node does.
static void call_rank_0(struct agent *agent, const struct placement *placement) {
    const double until =
        fmin(clock_seconds() + agent->patience.roll_call_seconds, agent->patience.ends_at);
    double dialled_at = 0;
    for (size_t attempt = 0;
         !agent->admitted && !agent->refusal.kind && has_time(agent) && clock_seconds() < until;) {
        if (clock_seconds() - dialled_at >
            (agent->link.open ? agent->patience.silence_seconds / 2 : REDIAL_SECONDS)) {
            connection_close(&agent->link);
            agent->link = connection_dial(&placement->rendezvous, attempt++);
            hello_send(&agent->link, placement, agent->plan->jobs->inject.wanted);
            dialled_at = clock_seconds();
        }
        agent_step(agent, 20);
    }
}

static bool hears_rank_0(const struct agent *agent) {
    return agent->link.open && clock_seconds() - agent->link.heard_at <
                                   agent->patience.silence_seconds *
                                       (agent->rank_0_is_writing ? SILENCES_FOR_WRITING : 1);
}

// Every node says so on standard error, and one of them writes a report.
static int report_rank_0(struct agent *agent, const struct placement *placement,
                         struct cluster_hooks hooks, struct error *error) {
    const struct value *listed = value_first(placement->hosts);
    const char *host = agent->admitted ? agent->rank_0_host : listed ? listed->text : "rank0";
    if (agent->admitted) {
        error_record(error, ERROR_CANNOT_RUN, "rank 0 (%s) %s during the test", host,
                     agent->link.open ? "stopped answering" : "died");
    } else {
        error_record(error, ERROR_CANNOT_RUN,
                     "rank 0 did not admit rank %zu at %s:%s within %s: it is absent, cannot be "
                     "reached by that name, has another token, or had ended the roll call",
                     placement->rank, placement->rendezvous.host, placement->rendezvous.port,
                     quantity(agent->patience.roll_call_seconds, UNIT_SECONDS).text);
    }
    if (placement->rank == agent->deputy) {
        struct cluster_node node = {.host = (char *)host, .report = record_new(&report_type)};
        struct cluster cluster = {agent->plan->jobs, &node, .node_count = 1};
        findings_add(&node.report->findings,
                     agent->admitted ? FINDING_NODE_LOST : FINDING_NODE_ABSENT, "%s",
                     error->message);
        (void)hooks.conclude(&cluster, agent->admitted && !agent->rank_0_is_writing, hooks.context,
                             &(struct error){0});
        record_free(&report_type, node.report);
    }
    return status_exit_code(STATUS_FAIL);
}

static int follow(struct agent *agent, const struct placement *placement,
                  struct cluster_hooks hooks, struct error *error) {
    call_rank_0(agent, placement);
    while (agent->admitted && agent->status < 0 && hears_rank_0(agent) && has_time(agent)) {
        agent_step(agent, 20);
    }
    if (agent->refusal.kind) {
        *error = agent->refusal;
        return EXIT_MISUSE;
    }
    if (agent->status >= 0) {
        return agent->status;
    }
    if (has_time(agent)) {
        return report_rank_0(agent, placement, hooks, error);
    }
    connection_send(&agent->link, WIRE_LEAVING, (size_t)signals_caught(), NULL);
    if (signals_caught()) {
        return EXIT_BY_SIGNAL + signals_caught();
    }
    error_record(error, ERROR_STOPPED, "the timeout came before rank 0 had ended the job");
    return status_exit_code(STATUS_INCOMPLETE);
}

// NCCL takes processes with different NCCL_HOSTIDs for nodes, even on one GPU. One that cannot be
// forked is absent from the roll call.
static void fork_nodes(struct placement *placement, int listener, pid_t *pids) {
    signal(SIGCHLD, SIG_DFL);
    for (size_t rank = 1; rank < placement->size && placement->rank == 0; rank++) {
        pids[rank] = fork();
        if (pids[rank] == 0) {
            placement->rank = rank;
            close(listener);
        }
    }
    char *host_id = must_format("gpubench-loopback-%zu", placement->rank);
    setenv("NCCL_HOSTID", host_id, true);
    free(host_id);
}

static void reap_nodes(const pid_t *pids, size_t count) {
    const double until = clock_seconds() + 2;
    for (size_t rank = 1; rank < count; rank++) {
        while (pids[rank] > 0 && waitpid(pids[rank], NULL, WNOHANG) == 0) {
            if (clock_seconds() > until) {
                kill(pids[rank], SIGKILL);
                break;
            }
            clock_sleep(0.002);
        }
    }
}

int cluster_run(const struct plan *plan, struct placement *placement, struct cluster_hooks hooks,
                struct error *error) {
    int listener = -1;
    if (placement->rank == 0 && placement->size > 1 &&
        !listen_at(&placement->rendezvous, &listener, error)) {
        return status_exit_code(STATUS_ERROR);
    }
    pid_t *pids = must_allocate(placement->size, sizeof *pids);
    if (plan->jobs->cluster->loopback) {
        fork_nodes(placement, listener, pids);
    }
    struct plan own_plan = *plan;
    own_plan.quiet |= placement->rank > 0;
    plan->jobs->cluster->own_rank = placement->rank;
    plan->jobs->cluster->node_count = placement->size;
    struct agent agent = {&own_plan, patience_for(plan), hooks.report_node, hooks.context,
                          .link = {.socket = -1}};
    agent_start(&agent);
    int status = EXIT_MISUSE;
    if (placement->rank > 0) {
        status = follow(&agent, placement, hooks, error);
        agent_end(&agent);
    } else {
        struct cluster *cluster = hub_run(&agent, placement, listener, pids, error);
        agent_end(&agent);
        status = cluster ? hooks.conclude(cluster, true, hooks.context, error) : status;
        hub_close(status);
        reap_nodes(pids, placement->size);
    }
    free(pids);
    return status;
}
