// The limits on the rate between two GPUs.
#pragma once

#include "gpubench/report.h"
#include "gpubench/scale.h"
#include "sensors/paths.h"

#define LINKS_BYTES_PER_LINK BY_BUILD(8 * MIB, KIB)

struct pair_speed {
    const char *why_unjudged; // or NULL
    bool slow;
    double share, limit;   // where it is slow
    const char *reference; // what the share is of
};

// `result` has passed, and has a peer.
struct pair_speed judge_pair_speed(const struct report *report, const struct result *result);

// The GPU that params.peer names, or NULL.
const struct device *peer_of(const struct report *report, const struct result *result);

enum path_kind path_of(const struct result *result);
