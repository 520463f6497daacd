// network: verified, timed NCCL transfers between nodes, and the node, GPU or NIC to blame.
#include "gpubench/scale.h"
#include "workloads/network/coordinator.h"
#include "workloads/network/nccl_api.h"
#include "workloads/network/orders.h"

#include <stdlib.h>

// The processes take turns on their one GPU, and copy through the host.
#define LOOPBACK_DEFAULT_BYTES BY_BUILD(16 * MIB, 8 * KIB)

enum { LOOPBACK_LIMIT = 16 };

#define SETTING(member) offsetof(struct cluster_settings, member)

static const struct option_spec options[] = {
    {"nodes", 0, OPTION_COUNT, SETTING(nodes), "N", .min = 1, .max = CLUSTER_NODE_LIMIT,
     .help = "how many nodes the job has; by default what the launcher says"},
    {"rank", 0, OPTION_TEXT, SETTING(rank), "R",
     .help = "this node's place among them, from 0; by default what the launcher says"},
    {"rendezvous", 0, OPTION_TEXT, SETTING(rendezvous), "HOST:PORT",
     .help = "where rank 0 listens; by default the job's first host, at a port made from its id"},
    {"wait", 0, OPTION_SECONDS, SETTING(wait_seconds), "TIME",
     .help = "how long the roll call waits for the last node; 20s by default"},
    {"duration", 0, OPTION_DURATION, 0, "TIME",
     .help = "repeat the pairs with new partners for this long, to find a link that flaps"},
    {"loopback", 0, OPTION_COUNT, SETTING(loopback), "N", .min = 2, .max = LOOPBACK_LIMIT,
     .help = "let N processes on the first GPU play the nodes, to try the test on one machine"},
    {0},
};

static const struct variant variants[] = {
    [PAIR] = {.name = "pair", .help = "each GPU exchanges data with one of another node"},
    [ALL_REDUCE] = {.name = "all-reduce", .help = "all the good nodes add up their data"},
    [ALL_GATHER] = {.name = "all-gather", .help = "each of their GPUs gets a piece from all"},
    [ALL_TO_ALL] = {.name = "all-to-all", .help = "each sends another piece to each of the others"},
    {0},
};

static const struct metric metrics[] = {
    {"bytes_per_second", "rate", UNIT_BYTES_PER_SECOND, BETTER_HIGHER, METRIC_COLUMN,
     "the size over the time of one operation; in a pair, each way"},
    {"bus_bytes_per_second", "bus rate", UNIT_BYTES_PER_SECOND, BETTER_HIGHER,
     METRIC_COLUMN | METRIC_HEADLINE, "the bus bandwidth, as nccl-tests counts it"},
    {"link_ratio", "of link", UNIT_RATIO, BETTER_HIGHER, METRIC_COLUMN,
     "a pair's rate over this GPU's share of the slower NIC's"},
    {"latency_seconds", "latency", UNIT_SECONDS, BETTER_LOWER, METRIC_COLUMN | METRIC_LATENCY,
     "the time of one operation on 16 bytes for each rank"},
    {"words_verified", "verified", UNIT_COUNT, BETTER_NEITHER, 0,
     "32-bit words that were checked where they arrived"},
    {"mismatches", "mismatches", UNIT_COUNT, BETTER_LOWER, METRIC_COLUMN,
     "32-bit words that arrived wrong"},
    {0},
};

static const struct example examples[] = {
    {"network", "under srun, mpirun or torchrun, with one process on each node"},
    {"network --duration 10m -o network.html", "look for a link that flaps, and draw every rail"},
    {"network --loopback 4", "try the test on a machine with one GPU"},
    {0},
};

static bool prepare(struct job *job, struct error *error) {
    struct cluster_settings *settings = job->cluster = job->settings;
    if (job->size_count > 1 || (job->size_count == 1 && job->sizes->x == 0)) {
        return FAIL(error, ERROR_INPUT, "--size: give one number of bytes, such as 256M");
    }
    if (settings->loopback && (settings->nodes || settings->rank || settings->rendezvous)) {
        return FAIL(
            error, ERROR_INPUT,
            "--loopback starts its own nodes, so it takes no --nodes, --rank or --rendezvous");
    }
    if (settings->loopback) {
        nccl_keep_on_loopback();
        job->sizes->x = job->size_count ? job->sizes->x : LOOPBACK_DEFAULT_BYTES;
        job->size_count = 1;
    }
    unsetenv("NCCL_COMM_ID"); // it would give every pair the same id
    return orders_prepare(error);
}

// Enough for several rounds in which some pair stalls, even with a single variant.
static double seconds_needed(const struct job *job, const struct trial *trial) {
    return (240 + job->cluster->wait_seconds + (double)trial->size.x / 1e6) /
           (double)job->trial_count;
}

const struct workload network_workload = {
    .name = "network",
    .summary = "verified NCCL transfers between nodes, and who is to blame",
    .description =
        "Tests the paths between the nodes of a job, through the NCCL that the job itself uses. "
        "Start one process on each node, with srun, mpirun, torchrun or an indexed Kubernetes Job. "
        "Pairs of nodes exchange data on all rails at once, and suspects then meet good partners, "
        "so "
        "that the blame falls on one end or on the path between two. Collectives over all the good "
        "nodes follow. Every word is checked. Rank 0 writes the report, and every rank exits with "
        "its status. On a single node it tests NCCL among that node's GPUs. The nodes share the "
        "word in GPUBENCH_TOKEN, or else one made from the launcher's job id.",
    .examples = examples,
    .options = options,
    .settings_size = sizeof(struct cluster_settings),
    .variants = variants,
    .metrics = metrics,
    .size_kind = SIZE_BYTES,
    .default_size = BY_BUILD("128M", "8K"),
    .max_size = 8 * GIB,
    .inject_help = "a rank, or last",
    .shows = SHOWS(PEER_LINKS),
    .all_gpus_by_default = true,
    .runs_together = true,
    .prepare = prepare,
    .seconds_needed = seconds_needed,
    .coordinate = network_coordinate,
    .run = orders_run,
};
