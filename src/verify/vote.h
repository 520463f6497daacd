// The vote between SMs that were given the same work. It runs on the host.
#pragma once

#include "gpu/sm.h"
#include "gpubench/base.h"

C_API_BEGIN

struct ballot {
    uint64_t digest;
    uint32_t sm; // or SM_UNKNOWN
};

struct vote_winner {
    uint64_t digest;
    bool certain; // no other digest has as many votes
};

// An SM has one vote for a digest however often it gave it, so a bad SM that repeats itself cannot
// outvote good ones. Each ballot of an unknown SM has a vote. It sorts `ballots`.
struct vote_winner vote_between_sms(struct ballot *ballots, size_t count);

C_API_END
