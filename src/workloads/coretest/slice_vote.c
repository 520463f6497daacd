#include "workloads/coretest/slice_vote.h"

#include "core/allocate.h"
#include "verify/vote.h"

#include <stdlib.h>

// The threads of one vote: some lanes of one slice, in every SM that was reached.
struct electorate {
    const struct runner *runner;
    uint32_t slice, first_lane, lanes;
};

struct voter {
    uint32_t sm, warp, lane;
    uint64_t digest;
};

static uint32_t voter_count(const struct electorate *voters) {
    return voters->runner->reached.count * SCHEDULERS * voters->lanes;
}

static struct voter voter_at(const struct electorate *voters, uint32_t index) {
    struct voter voter = {
        .sm = voters->runner->reached.ids[index / voters->lanes / SCHEDULERS],
        .warp = voters->slice * SCHEDULERS + index / voters->lanes % SCHEDULERS,
        .lane = voters->first_lane + index % voters->lanes,
    };
    voter.digest = voters->runner->records[voter.sm].digests[voter.warp][voter.lane];
    return voter;
}

// The usual case, which must be quick.
static bool unanimous(const struct electorate *voters, uint64_t digest) {
    uint64_t differences = 0;
    for (uint32_t i = 0; i < voters->runner->reached.count; i++) {
        const struct sm_record *record = &voters->runner->records[voters->runner->reached.ids[i]];
        for (uint32_t warp = 0; warp < SCHEDULERS; warp++) {
            const uint64_t *digests = record->digests[voters->slice * SCHEDULERS + warp];
            for (uint32_t lane = 0; lane < voters->lanes; lane++) {
                differences |= digests[voters->first_lane + lane] ^ digest;
            }
        }
    }
    return differences == 0;
}

static struct vote_winner find_winner(const struct electorate *voters, bool one_for_each_thread) {
    struct ballot *ballots = must_allocate(voter_count(voters), sizeof *ballots);
    size_t count = 0;
    for (uint32_t i = 0; i < voter_count(voters); i++) {
        const struct voter voter = voter_at(voters, i);
        if (count == 0 || ballots[count - 1].sm != voter.sm ||
            ballots[count - 1].digest != voter.digest) {
            ballots[count++] =
                (struct ballot){voter.digest, one_for_each_thread ? SM_UNKNOWN : voter.sm};
        }
    }
    const struct vote_winner winner = vote_between_sms(ballots, count);
    free(ballots);
    return winner;
}

static struct warp_place place_of(const struct electorate *voters, struct voter voter) {
    return voters->runner->records[voter.sm].places[voter.warp];
}

static struct thread_set thread_of(const struct electorate *voters, struct voter voter) {
    return (struct thread_set){voter.sm, place_of(voters, voter).scheduler, voters->slice,
                               voter.lane, 1};
}

// A winner from another SM, where there is one.
static struct voter find_witness(const struct electorate *voters, uint64_t digest, uint32_t sm) {
    struct voter witness = {.sm = sm};
    for (uint32_t i = 0; i < voter_count(voters) && witness.sm == sm; i++) {
        const struct voter voter = voter_at(voters, i);
        witness = voter.digest == digest ? voter : witness;
    }
    return witness;
}

static void add_dispute(struct slice_vote *vote, const struct electorate *voters,
                        struct voter loser, struct vote_winner winner) {
    bool wanted = vote->dispute_count < DISPUTES_KEPT;
    for (int i = 0; i < vote->dispute_count; i++) {
        wanted &= vote->disputes[i].suspect.sm != loser.sm;
    }
    if (wanted) {
        vote->disputes[vote->dispute_count++] = (struct dispute){
            .suspect = thread_of(voters, loser),
            .witness = thread_of(voters, find_witness(voters, winner.digest, loser.sm)),
            .wrong_digest = loser.digest,
            .right_digest = winner.digest,
            .certain = winner.certain,
            .moved = place_of(voters, loser).moved != 0,
        };
    }
}

// SMs vote first, so that one broken SM is one vote. Where they tie, as when the same lane is
// wrong in all of them, the threads decide.
static uint64_t hold_vote(struct slice_vote *vote, const struct electorate *voters, bool *wrong) {
    const uint64_t first = voter_at(voters, 0).digest;
    if (unanimous(voters, first)) {
        return first;
    }
    struct vote_winner winner = find_winner(voters, false);
    winner = winner.certain ? winner : find_winner(voters, true);
    for (uint32_t i = 0; i < voter_count(voters); i++) {
        const struct voter voter = voter_at(voters, i);
        if (voter.digest != winner.digest) {
            vote->losers++;
            wrong[voter.sm] |= winner.certain && !place_of(voters, voter).moved;
            add_dispute(vote, voters, voter, winner);
        }
    }
    return winner.digest;
}

struct slice_vote count_votes(const struct runner *runner, uint32_t slice, bool lanes_alike,
                              bool wrong[SM_ID_LIMIT]) {
    struct slice_vote vote = {0};
    for (uint32_t lane = 0; lane < LANES; lane++) {
        const struct electorate voters = {runner, slice, lane, lanes_alike ? LANES : 1};
        vote.winners[lane] =
            lanes_alike && lane > 0 ? vote.winners[0] : hold_vote(&vote, &voters, wrong);
    }
    return vote;
}
