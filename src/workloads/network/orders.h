// What the coordinator and the workers say to each other. An order has a `step`, and a reply that
// has an `error` has nothing else that counts.
#pragma once

#include "gpubench/cluster.h"
#include "workloads/network/transfer.h"

enum order_step {
    STEP_DESCRIBE, // replies: software, nic, nic_bytes_per_second, has_rdma, shared_with
    STEP_MAKE_ID,  // replies: id
    STEP_CONNECT,  // id, rank, size, and in a pair on one node `peer`; replies: path_kind
    STEP_TRANSFER, // variant, bytes, repeats, key; replies: those of transfer_run
    STEP_CLOSE,
};

// In the worker: carries out orders until there are no more.
bool orders_run(struct run *run, struct trial *const *trials, size_t count);

// In the parent, before any worker starts.
MUST_CHECK bool orders_prepare(struct error *error);
