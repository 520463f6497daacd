// How workers keep in step for work that spans GPUs. Messages are plain bytes, with no pointers.
// No wait is endless: a member that has ended, hangs or comes too late is absent for all the
// others, who go on without it.
#pragma once

#include "gpubench/workload.h"

enum { GROUP_MESSAGE_BYTES = 112 };

struct communicator;

struct group_peer {
    char host[72];
    char uuid[sizeof (struct device){0}.uuid]; // "" until its GPU has said
    int index;                                 // CUDA's, on its host
    int number;                                // as device_number gives it
};

// The workers of this node, ranked in the order of --device. Groups are told apart by their order,
// so a workload joins before anything that can fail, and always leaves. A `reason` for leaving
// early becomes the others' group_why_absent. The handle lasts until the next join.
struct communicator *group_join(struct run *run);
void group_leave(struct communicator *group, const char *reason);

// After group_leave: waits until the others have left too. A stop request cuts the wait short.
void group_wait_until_empty(struct communicator *group);

size_t group_rank(const struct communicator *group);
size_t group_size(const struct communicator *group);
struct group_peer group_peer(const struct communicator *group, size_t rank);

// The same in every member, and greater in each later group.
uint64_t group_number(const struct communicator *group);

// NULL until a wait finds that member absent. The text follows its name: "GPU 3 ended early".
const char *group_why_absent(const struct communicator *group, size_t rank);

// Whether this member joined, and was then silent until the others went on without it.
bool group_timed_out(const struct communicator *group);

// These wait for every member that is not absent, and are false only with ERROR_STOPPED.
// `received` has `bytes` for each rank; those of an absent member are left as they were.
MUST_CHECK bool group_barrier(struct communicator *group);
MUST_CHECK bool group_allgather(struct communicator *group, const void *sent, void *received,
                                size_t bytes);

// Swaps messages with one member, which makes the same call. With no `bytes`, both may be NULL.
// False with ERROR_STOPPED, or with ERROR_CANNOT_RUN where that member is absent.
MUST_CHECK bool group_sendrecv(struct communicator *group, size_t rank, const void *sent,
                               void *received, size_t bytes);

// One member at a time holds the lock. Leaving releases it too.
MUST_CHECK bool group_lock(struct communicator *group);
void group_unlock(struct communicator *group);
