#include "workloads/train_step/node_vote.h"

#include "check/findings.h"
#include "core/allocate.h"
#include "core/random.h"

#include <inttypes.h>
#include <stdlib.h>

struct gpu_ballot gpu_ballot_for(const struct device *device, uint32_t tokens, uint64_t digest) {
    uint64_t key = random_key(tokens, (uint64_t)device->sm_count);
    for (const char *letter = device->name; *letter; letter++) {
        key = random_bits(key, (unsigned char)*letter);
    }
    return (struct gpu_ballot){key | 1, digest};
}

static size_t votes_for(const struct gpu_ballot *ballots, size_t count, struct gpu_ballot choice) {
    size_t votes = 0;
    for (size_t i = 0; i < count; i++) {
        votes += ballots[i].like_work == choice.like_work && ballots[i].digest == choice.digest;
    }
    return votes;
}

static void judge(struct result *result, const struct gpu_ballot *ballots, size_t count,
                  struct gpu_ballot own) {
    const size_t own_votes = votes_for(ballots, count, own);
    size_t rival_votes = 0;
    uint64_t rival = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t votes = votes_for(ballots, count, ballots[i]);
        if (ballots[i].like_work == own.like_work && ballots[i].digest != own.digest &&
            votes > rival_votes) {
            rival_votes = votes;
            rival = ballots[i].digest;
        }
    }
    value_set(result->details, "gpus_agreeing", value_integer((int64_t)own_votes));
    if (rival_votes > own_votes) {
        result_finding(result, FINDING_ODD_DIGEST,
                       "step 1 has the digest 0x%016" PRIx64
                       ", where %zu GPUs of this model agree on 0x%016" PRIx64,
                       own.digest, rival_votes, rival);
    } else if (rival_votes == own_votes) {
        result_finding(result, FINDING_DIGESTS_DIFFER,
                       "step 1 has the digest 0x%016" PRIx64
                       ", and as many GPUs of this model have 0x%016" PRIx64,
                       own.digest, rival);
    }
}

bool node_vote(struct communicator *group, struct result *result, struct gpu_ballot own) {
    const size_t count = group_size(group);
    struct gpu_ballot *ballots = must_allocate(count, sizeof *ballots);
    const bool gathered = group_allgather(group, &own, ballots, sizeof own);
    if (gathered && own.like_work != 0) {
        judge(result, ballots, count, own);
    }
    free(ballots);
    return gathered;
}
