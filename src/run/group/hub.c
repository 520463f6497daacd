#include "run/group/hub.h"

#include "core/allocate.h"
#include "core/clock.h"
#include "core/map.h"
#include "core/units.h"
#include "run/group/node_report.h"
#include "run/signals.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>

// Orders go out at once, so only replies wait for this.
enum { POLL_MILLISECONDS = 4, MESSAGES_AT_ONCE = 256 };

struct node_link {
    struct connection connection;
    struct hello hello;
    bool sent_devices, sent_report;
    size_t deputy_told;
    int left_on_signal;
};

static struct hub {
    struct cluster cluster;
    struct node_link *links; // by rank
    struct agent *agent;
    const pid_t *pids;
    uint64_t orders_sent;
    size_t deputy;
    bool finishing;
} hub;

#define EACH_NODE(node)                                                                            \
    for (struct cluster_node * (node) = hub.cluster.nodes;                                         \
         (node) < hub.cluster.nodes + hub.cluster.node_count; (node)++)

static struct node_link *link_of(const struct cluster_node *node) {
    return &hub.links[node->rank];
}

// If it was only slow, the status keeps it from thinking that rank 0 has died.
static void drop(struct cluster_node *node) {
    connection_send(&link_of(node)->connection, WIRE_STATUS, status_exit_code(STATUS_FAIL), NULL);
    connection_close(&link_of(node)->connection);
    for (size_t rail = 0; rail < node->gpu_count; rail++) {
        node->gpus[rail].gone = true;
    }
}

static void lose(struct cluster_node *node, const char *how) {
    node_finding(node, FINDING_NODE_LOST, "rank %zu %s during the test", node->rank, how);
    drop(node);
    if (hub.pids[node->rank] > 0) {
        kill(hub.pids[node->rank], SIGKILL);
    }
}

static void note_gone(struct cluster_gpu *gpu) {
    if (gpu->has_replied && !gpu->gone && !hub.finishing && !signals_caught()) {
        findings_add(&gpu->verdict->findings, FINDING_NODE_LOST,
                     "rank %zu's worker on this GPU stalled or died during the test",
                     gpu->node->rank);
    }
    gpu->gone = true;
}

// Takes over the message's value. False where that makes no sense.
static bool receive(struct cluster_node *node, struct message message) {
    struct node_link *link = link_of(node);
    const size_t rail = message.number % MAX_GPUS;
    struct cluster_gpu *gpu = rail < node->gpu_count ? &node->gpus[rail] : NULL;
    if (message.kind == WIRE_DEVICES && !link->sent_devices) {
        link->sent_devices = true;
        return node_take_devices(node, hub.cluster.job, message.value);
    }
    if (message.kind == WIRE_REPORT && !link->sent_report) {
        link->sent_report = true;
        return node_take_report(node, hub.cluster.job, message.value);
    }
    if (message.kind == WIRE_REPLY && gpu && message.number == gpu->order_number && !gpu->reply) {
        gpu->reply = message.value;
        gpu->has_replied = true;
        return true;
    }
    value_free(message.value);
    if (message.kind == WIRE_GONE && gpu) {
        note_gone(gpu);
    } else if (message.kind == WIRE_LEAVING) {
        link->left_on_signal = (int)(message.number % NSIG);
        node_finding(node, FINDING_NOT_FINISHED, "rank %zu was ended by %s", node->rank,
                     link->left_on_signal ? "a signal" : "its own --timeout");
        drop(node);
    }
    return true;
}

static void serve(struct cluster_node *node) {
    struct node_link *link = link_of(node);
    const struct patience patience = hub.agent->patience;
    struct message message;
    for (int i = 0;
         i < MESSAGES_AT_ONCE && connection_receive(&link->connection, WIRE_BYTES_LIMIT, &message);
         i++) {
        if (!receive(node, message)) {
            lose(node, "sent a message that makes no sense");
        }
    }
    if (link->connection.heard_at == 0) { // it never came, or has been dropped
        return;
    }
    if (!link->connection.open) {
        lose(node, "died");
    } else if (clock_seconds() - link->connection.heard_at > patience.silence_seconds) {
        lose(node, "stopped answering");
    } else if (heartbeat_is_due(&link->connection, patience) || link->deputy_told != hub.deputy) {
        link->deputy_told = hub.deputy;
        struct value host = {.kind = VALUE_TEXT, .text = hub.cluster.nodes->host};
        connection_send(&link->connection, WIRE_HEARTBEAT, hub.deputy, &host);
    }
}

static void step(void) {
    agent_step(hub.agent, POLL_MILLISECONDS);
    for (hub.deputy = 1;
         hub.deputy < hub.cluster.node_count && !hub.links[hub.deputy].connection.open;) {
        hub.deputy++;
    }
    EACH_NODE(node) {
        serve(node);
    }
}

bool cluster_poll(struct cluster *cluster) {
    (void)cluster;
    step();
    return !signals_caught() && clock_seconds() < hub.agent->patience.ends_at;
}

static void forget_reply(struct cluster_gpu *gpu) {
    value_free(gpu->reply);
    gpu->reply = NULL;
    gpu->order_number = ++hub.orders_sent * MAX_GPUS + gpu->rail;
}

void cluster_send(struct cluster_gpu *gpu, const struct value *order) {
    forget_reply(gpu);
    connection_send(&link_of(gpu->node)->connection, WIRE_ORDER, gpu->order_number, order);
}

void cluster_restart(struct cluster_gpu *gpu) {
    forget_reply(gpu);
    connection_send(&link_of(gpu->node)->connection, WIRE_RESTART, gpu->rail, NULL);
}

static void call_roll(const struct placement *placement, int listener) {
    const struct patience patience = hub.agent->patience;
    const double until = clock_seconds() + patience.roll_call_seconds;
    struct roll_call roll_call = roll_call_open(listener, placement);
    int ends[2] = {-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends);
    hub.agent->link = connection_of(ends[0]);
    hello_send(&hub.agent->link, placement, hub.cluster.job->inject.wanted);
    roll_call_add(&roll_call, ends[1]);
    size_t present = 0;
    do {
        struct connection connection;
        struct hello hello;
        while (roll_call_next(&roll_call, &connection, &hello)) {
            struct cluster_node *node = &hub.cluster.nodes[hello.rank];
            if (node->came) {
                refuse_caller(&connection, "another process of this job has the same rank");
                continue;
            }
            node->came = true;
            text_assign(&node->host, hello.host);
            *link_of(node) = (struct node_link){connection, .hello = hello};
            hub.cluster.injected |= hello.injects_fault;
            present++;
        }
    } while (cluster_poll(&hub.cluster) && present < placement->size && clock_seconds() < until);
    roll_call_close(&roll_call);
    EACH_NODE(node) {
        if (!node->came) {
            node_finding(node, clock_seconds() < until ? FINDING_NOT_FINISHED : FINDING_NODE_ABSENT,
                         "rank %zu did not come to the roll call", node->rank);
        }
    }
    if (present == 1 && placement->size > 2) {
        findings_add(&hub.cluster.findings, FINDING_NODE_ABSENT,
                     "no other node came: check that they can reach %s:%s, and have the token",
                     placement->rendezvous.host, placement->rendezvous.port);
    }
}

// Processes that NCCL takes for different nodes may share a machine, and their names then say so.
static bool tell_hosts_apart(struct error *error) {
    struct map hosts = {0};
    struct map nccl_hosts = {0};
    bool distinct = true;
    EACH_NODE(node) {
        const struct hello *hello = &link_of(node)->hello;
        char *key = must_format("%s/%s", hello->host, hello->host_id);
        ++*(size_t *)map_item(&hosts, hello->host, sizeof(size_t));
        if (node->came && !map_add(&nccl_hosts, key)) {
            distinct = FAIL(error, ERROR_INPUT,
                            "the launcher started several processes on %s; start one on each node, "
                            "which tests all its GPUs: srun --ntasks-per-node=1, mpirun --map-by "
                            "ppr:1:node, or torchrun --nproc-per-node=1",
                            hello->host);
        }
        free(key);
    }
    EACH_NODE(node) {
        if (node->came && *(size_t *)map_find(&hosts, link_of(node)->hello.host) > 1) {
            text_append(&node->host, "-rank%zu", node->rank);
            hub.cluster.shares_hosts = true;
        }
    }
    map_free(&hosts, free);
    map_free(&nccl_hosts, NULL);
    return distinct;
}

static bool is_awaited(const struct cluster_node *node) {
    const struct node_link *link = link_of(node);
    return link->connection.open && !(hub.finishing ? link->sent_report : link->sent_devices);
}

// For each node's devices, or at the end for its report. A node holds its own workers to a shorter
// limit, so one that is late is at fault, unless this wait is cut short.
static void wait_for_nodes(double seconds) {
    const double until = clock_seconds() + seconds;
    double end = hub.agent->patience.ends_at;
    end = hub.finishing ? (end + hub.agent->plan->deadline) / 2 : end;
    EACH_NODE(node) {
        while (is_awaited(node) && clock_seconds() < fmin(until, end)) {
            end = signals_caught() ? fmin(end, clock_seconds() + 0.5) : end;
            step();
        }
        if (is_awaited(node) && clock_seconds() >= until) {
            lose(node, "stopped working");
        } else if (is_awaited(node)) {
            node_finding(node, FINDING_NOT_FINISHED, "the run ended before rank %zu had reported",
                         node->rank);
        }
    }
}

static void send_to_all(enum wire_kind kind, size_t number) {
    EACH_NODE(node) {
        connection_send(&link_of(node)->connection, kind, number, NULL);
    }
}

static void make_nodes(const struct placement *placement) {
    const struct value *listed = value_first(placement->hosts);
    hub.cluster.node_count = placement->size;
    hub.cluster.nodes = must_allocate(placement->size, sizeof *hub.cluster.nodes);
    hub.links = must_allocate(placement->size, sizeof *hub.links);
    EACH_NODE(node) {
        node->rank = (size_t)(node - hub.cluster.nodes);
        node->host = listed ? must_copy_text(listed->text) : must_format("rank%zu", node->rank);
        node->report = record_new(&report_type);
        listed = listed ? listed->next : NULL;
    }
}

struct cluster *hub_run(struct agent *agent, const struct placement *placement, int listener,
                        const pid_t *pids, struct error *error) {
    const struct patience patience = agent->patience;
    const struct job *job = agent->plan->jobs;
    hub = (struct hub){.agent = agent, .pids = pids};
    hub.cluster =
        (struct cluster){job, .timeout = agent->plan->timeout,
                         .start_seconds = patience.start_seconds + patience.silence_seconds};
    make_nodes(placement);
    call_roll(placement, listener);
    if (!tell_hosts_apart(error)) {
        return NULL;
    }
    wait_for_nodes(hub.cluster.start_seconds);
    job->workload->coordinate(&hub.cluster);
    hub.finishing = true;
    send_to_all(WIRE_FINISH, 0);
    wait_for_nodes(2 * patience.silence_seconds);
    send_to_all(WIRE_WRITING, 0);
    EACH_NODE(node) {
        // A launcher that ends the job signals every node, and none of them is at fault.
        if (link_of(node)->left_on_signal && !signals_caught()) {
            node_finding(node, FINDING_NODE_LOST, "rank %zu was ended by signal %d during the test",
                         node->rank, link_of(node)->left_on_signal);
        }
        node_close_results(node);
    }
    return &hub.cluster;
}

void hub_close(int status) {
    send_to_all(WIRE_STATUS, (size_t)status);
    EACH_NODE(node) {
        connection_close(&link_of(node)->connection);
        node_free(node);
    }
    list_clear(&finding_type, &hub.cluster.findings);
    free(hub.cluster.nodes);
    free(hub.links);
}
