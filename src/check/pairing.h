// Who meets whom in `network`, and who is to blame. An endpoint is one GPU of one node, and meets
// only those on its own rail. Every endpoint is tested at once, and then suspects meet partners
// that are known to be good. That makes a cycle, whose rounds do not grow with the cluster.
#pragma once

#include "gpubench/base.h"

enum { PAIRING_ROUND_LIMIT = 6 };

// A pair is slow under either share: of the faster pairs' rate, or of what its NICs can carry.
#define LEAST_SHARE_OF_OTHER_PAIRS 0.7
#define LEAST_SHARE_OF_NIC 0.3

// In order of rank.
enum pair_outcome {
    PAIR_UNTESTED,
    PAIR_CLEAN,
    PAIR_SLOW,
    PAIR_OVER_SOCKETS,
    PAIR_STALLED, // or NCCL gave an error
    PAIR_WRONG_DATA,
};

// What a failed test is put down to.
enum pair_cause {
    CAUSE_ELSEWHERE, // one of its ends, or a path that another test stands for
    CAUSE_PATH,      // both ends work with others
    CAUSE_CHANCE,    // the same, and it did not happen again
};

struct pair_test {
    size_t ends[2];
    size_t round;

    // The caller fills these in. A rate that is not fit to be judged is NaN.
    enum pair_outcome outcome;
    double bytes_per_second, link_bytes_per_second;
    int path_kind; // only pairs of one kind are compared

    double usual_bytes_per_second; // of the faster pairs of its kind
    enum pair_cause cause;
};

struct pair_endpoint {
    bool takes_part; // the caller sets it, and clears it when the endpoint is lost
    size_t tests[PAIRING_ROUND_LIMIT], test_count;

    const struct pair_test *blamed_for; // its worst test, or NULL
    bool shares_blame;                  // nothing told it from its partner
    bool flaps;                         // it also works at times

    size_t lapsed_with; // in an earlier cycle it failed with this endpoint minus one; or 0
};

// Endpoint `node * rails + rail`.
struct pairing {
    size_t nodes, rails;
    struct pair_endpoint *endpoints;
    size_t *node_order;
    struct pair_test *tests;
    size_t test_count, rounds;
};

struct pairing pairing_make(size_t nodes, size_t rails);
void pairing_free(struct pairing *pairing);

// In cycle 0 neighbours meet, and in each later one other partners.
void pairing_begin_cycle(struct pairing *pairing, uint64_t cycle);

// Appends the next round to `tests`. False when the cycle needs no more.
bool pairing_plan_round(struct pairing *pairing);

// Sets `blamed_for` and `cause`. Of a cycle that was cut short, only what is proven counts.
void pairing_judge(struct pairing *pairing, bool complete);
