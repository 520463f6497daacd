// Takes several teams of GPUs, each with a communicator of its own, through the same steps at once.
// A team that stalls is given up, and its workers are replaced.
#pragma once

#include "check/pairing.h"
#include "workloads/network/orders.h"

// A GPU, as the coordinator knows it.
struct participant {
    struct cluster_gpu *gpu;     // NULL where a node has none on that rail
    struct value *description;   // its last reply to STEP_DESCRIBE
    double nic_bytes_per_second; // its share, where several GPUs have one NIC
    bool excluded;               // from any more work
    bool on_bad_path;            // so that a collective with it would fail
};

struct word_counts {
    double words, mismatches;
};

struct team {
    struct participant **members;
    size_t size;
    char *id;
    char *trouble; // why it was given up, or NULL
    bool stalled;  // and not because a member was lost, or the run ended
    bool waits;    // for replies to the step under way
    int path_kind;

    // Of the last measurement. Times are the slowest member's, in the fastest batch.
    double bytes, seconds, latency_seconds, bus_ratio;
    struct word_counts total, *received; // by rank
    bool over_sockets;
    struct value *fault;
};

enum { TIMED_STEP_COUNT = STEP_CLOSE + 2 };

struct coordinator {
    struct cluster *cluster;
    struct participant *participants; // as the pairing's endpoints
    size_t participant_count;
    struct pairing pairing;
    uint64_t cycles, batches;
    bool out_of_time, collective_failed;
    double longest_seconds[TIMED_STEP_COUNT]; // that a pair has taken for each step
};

#define EACH_PARTICIPANT(one, coordinator)                                                         \
    for (struct participant * (one) = (coordinator)->participants;                                 \
         (one) < (coordinator)->participants + (coordinator)->participant_count; (one)++)          \
        if ((one)->gpu)

// Waits until every worker that is left can take orders, and renews its description.
void participants_describe(struct coordinator *coordinator);
bool participant_is_ready(const struct participant *participant);

// With room for so many members, and none yet.
struct team team_make(size_t capacity);
void team_free(struct team *team);

void teams_connect(struct coordinator *coordinator, struct team *teams, size_t count);
void teams_measure(struct coordinator *coordinator, struct team *teams, size_t count,
                   enum network_variant variant);
void teams_close(struct coordinator *coordinator, struct team *teams, size_t count);
