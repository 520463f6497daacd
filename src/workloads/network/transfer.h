// One GPU's part in a batch of timed NCCL operations, of which every word is checked.
#pragma once

#include "gpu/timing.h"
#include "gpubench/workload.h"
#include "verify/payload.h"
#include "workloads/network/nccl_api.h"

enum network_variant { PAIR, ALL_REDUCE, ALL_GATHER, ALL_TO_ALL };

// Every operation of a batch has buffers of its own, and the first is not timed.
enum { LARGE_REPEATS = 3, SMALL_REPEATS = 15 };

enum { RANK_LIMIT = 131072 };

struct transfers {
    struct run *run;
    struct nccl_api nccl;
    struct nccl_comm *comm;
    uint64_t rank, size;
    uint64_t capacity; // of each buffer
    char *sent, *received;
    struct fault_log *log;
    struct stopwatch watch;
};

struct transfer_order {
    uint64_t variant;
    uint64_t bytes; // of one operation; it is rounded up to a whole cell for each rank
    uint64_t repeats, key;
};

#define NCCL_OK(work, call) nccl_succeeded(work, (work)->nccl.call)
MUST_CHECK bool nccl_succeeded(struct transfers *work, int code);

MUST_CHECK bool transfers_allocate(struct transfers *work, uint64_t bytes);

// Sets `seconds` and `bytes` of one operation, `bus_ratio`, `words`, `mismatches`, `over_sockets`
// and perhaps a `fault` in the reply.
MUST_CHECK bool transfer_run(struct transfers *work, struct transfer_order order,
                             struct value *reply);
