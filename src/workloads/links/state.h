// What the files of the workload links share: one worker's view of the node.
#pragma once

#include "check/pair_speed.h"
#include "gpu/timing.h"
#include "gpubench/group.h"
#include "sensors/paths.h"
#include "verify/payload.h"

enum links_variant { LINKS_READ, LINKS_WRITE, LINKS_ALL_TO_ALL, LINKS_VARIANT_COUNT };

enum method { BY_KERNEL, BY_COPY_ENGINE, BY_ONE_THREAD, METHOD_COUNT };

// What the receiver of one copy found.
struct copy_check {
    uint64_t words, wrong_words;
    uint64_t sampled_words, unwritten_words; // wrong words that were logged; those that hold poison
    struct word_fault first;
};

// The copies of one variant with one partner.
struct link_tally {
    uint64_t bytes;               // of one copy
    double seconds[METHOD_COUNT]; // the least for one copy, or for one access by one thread; or 0
    uint64_t words, wrong_words, sampled_words, unwritten_words;
    struct word_fault first_fault[METHOD_COUNT]; // all zero where there was none
    unsigned targets;                            // how many GPUs this one wrote to at once
    bool complete, reported;
};

// What a worker tells all the others at the start.
struct endpoint {
    cudaIpcMemHandle_t handle;
    char pci_address[sizeof (struct device){0}.pci_address];
};

struct partner {
    size_t rank;
    int index; // CUDA's
    struct endpoint endpoint;
    struct peer_path path;
    bool accessible;
    char *outbox, *inbox;  // its buffers, while they are mapped here
    struct error obstacle; // why nothing can be copied: ERROR_UNSUPPORTED is a skip
    struct link_tally tallies[LINKS_VARIANT_COUNT];
};

struct links {
    struct run *run;
    struct communicator *group;
    size_t rank, size;
    const char *reason_for_leaving;            // for the partners, where this GPU cannot take part
    struct trial *trials[LINKS_VARIANT_COUNT]; // NULL for a variant that was not asked for
    bool trial_finished[LINKS_VARIANT_COUNT];
    uint64_t capacity;    // of each buffer
    char *outbox, *inbox; // one allocation, which the partners map. Data goes from out to in.
    struct fault_log *log;
    struct stopwatch watch;
    struct own_ends ends;
    struct partner partners[LIST_LIMIT]; // by rank
};

#define EACH_PARTNER(partner, links)                                                               \
    for (struct partner * (partner) = (links)->partners;                                           \
         (partner) < (links)->partners + (links)->size; (partner)++)                               \
        if ((partner)->rank != (links)->rank)

static inline int partner_number(const struct links *links, const struct partner *partner) {
    return group_peer(links->group, partner->rank).number;
}

// Below, a function that works with one partner is also false when that partner is absent.
static inline bool is_absent(const struct links *links, const struct partner *partner) {
    return group_why_absent(links->group, partner->rank);
}

// buffers.c
MUST_CHECK bool own_buffers_make(struct links *links);
MUST_CHECK bool own_buffers_verify(struct links *links, struct payload payload, void *received,
                                   bool inject, struct copy_check *check);
void tally_add(struct link_tally *tally, enum method method, struct copy_check check,
               double seconds);

// The data of one copy, which no other copy of the run has.
struct payload payload_between(const struct links *links, size_t from, size_t to,
                               enum links_variant variant, unsigned step, uint64_t bytes);

// connect.c. Where mapping is not possible, the partner is left with an `obstacle`.
MUST_CHECK bool endpoints_exchange(struct links *links);
MUST_CHECK bool partner_find_path(struct links *links, struct partner *partner);
MUST_CHECK bool partner_map(struct links *links, struct partner *partner);
MUST_CHECK bool partner_unmap(struct links *links, struct partner *partner);

// pair.c
MUST_CHECK bool pair_test(struct links *links, struct partner *partner);

// all_to_all.c
bool maps_all_at_once(const struct links *links);
MUST_CHECK bool all_to_all_test(struct links *links);

// results.c. Wrong data is sent at once, so that a later hang cannot lose it.
void results_send_faults(struct links *links, struct partner *partner);
void results_send_all(struct links *links);
void results_skip(struct links *links, const char *reason);

// run.c
bool links_run(struct run *run, struct trial *const *trials, size_t count);
