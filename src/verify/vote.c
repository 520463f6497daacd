#include "verify/vote.h"

#include <stdlib.h>

static int by_digest_then_sm(const void *left, const void *right) {
    const struct ballot *a = left;
    const struct ballot *b = right;
    if (a->digest != b->digest) {
        return a->digest < b->digest ? -1 : 1;
    }
    return (a->sm > b->sm) - (a->sm < b->sm);
}

struct vote_winner vote_between_sms(struct ballot *ballots, size_t count) {
    qsort(ballots, count, sizeof *ballots, by_digest_then_sm);
    struct vote_winner winner = {0};
    uint32_t most = 0;
    uint32_t votes = 0;
    for (size_t i = 0; i < count; i++) {
        const bool same_digest = i > 0 && ballots[i].digest == ballots[i - 1].digest;
        if (same_digest && ballots[i].sm == ballots[i - 1].sm && ballots[i].sm != SM_UNKNOWN) {
            continue;
        }
        votes = same_digest ? votes + 1 : 1;
        if (votes >= most) {
            winner = (struct vote_winner){ballots[i].digest, votes > most};
            most = votes;
        }
    }
    return winner;
}
