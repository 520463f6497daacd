// Work that spans nodes. A launcher starts one process on each, and they meet at rank 0. There the
// workload's coordinator sends orders to the workers of every node, and gathers their replies. Both
// are trees of values, and whoever receives one must not trust its shape.
#pragma once

#include "gpubench/report.h"
#include "gpubench/workload.h"

enum { CLUSTER_NODE_LIMIT = 16384 };

// Of every result; of a pair's; and the GPUs in a collective.
#define DETAIL_RANK "rank"
#define DETAIL_RAIL "rail"
#define PARAM_RANKS "ranks"

// As typed. What is zero comes from the launcher, or has a default.
struct cluster_settings {
    uint64_t nodes, loopback;
    const char *rank, *rendezvous;
    double wait_seconds;

    size_t own_rank, node_count; // set before this node's workers start
};

struct cluster_gpu {
    struct cluster_node *node;
    size_t rail; // its place on its node
    const struct device *device;
    struct verdict *verdict;
    struct result **results; // one for each of the job's trials
    struct value *reply;     // to the last order, or NULL
    uint64_t order_number;
    bool has_replied;
    bool gone; // its worker or its node; the cause is in the report already, or will be
};

struct cluster_node {
    size_t rank;
    char *host;
    struct cluster_gpu *gpus;
    size_t gpu_count;      // 0 where it never came
    struct report *report; // what concerns this node alone
    bool came;
};

struct cluster {
    const struct job *job;
    struct cluster_node *nodes;
    size_t node_count;
    bool injected;                // a fault, on some node
    bool shares_hosts;            // some of the nodes are only processes on one machine
    double timeout;               // of the whole job
    double start_seconds;         // after which a worker that is starting has replied, or is gone
    struct finding_list findings; // that are no one node's
};

// Waits a moment for replies. False once a signal or the deadline asks for an end.
MUST_CHECK bool cluster_poll(struct cluster *cluster);

// Forgets the GPU's last reply, and sends it an order.
void cluster_send(struct cluster_gpu *gpu, const struct value *order);

// Kills the GPU's worker, whatever it is stuck in. A new one takes the next order.
void cluster_restart(struct cluster_gpu *gpu);

// In a worker: sends `reply`, which it takes over and which is NULL at first, and waits for the
// next order. The caller frees that; it is NULL when there are no more.
MUST_CHECK bool run_next_order(struct run *run, struct value *reply, struct value **order);
