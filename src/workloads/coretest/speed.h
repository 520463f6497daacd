// A burst of fp32 FMAs at full rate on every SM, timed inside the kernel.
#pragma once

#include "gpu/every_sm.h"
#include "gpubench/scale.h"

C_API_BEGIN

enum { SPEED_THREADS = 512, SPEED_CHAINS = 8, SPEED_STEPS = BY_BUILD(16384, 2) };

struct sm_timing {
    uint64_t cycles, nanoseconds;
    uint32_t wrong_threads;
    uint32_t moved; // preemption took the block to another SM
};

struct speed_log {
    struct sm_claims claims;
    struct sm_timing timings[SM_ID_LIMIT];
};

struct speed_pass {
    struct speed_log *log; // zero beforehand
    size_t shared_bytes;   // taken only to keep other blocks off the SM
    float one;             // which the compiler cannot know
    uint32_t injected_sm;  // or SM_UNKNOWN
};

cudaError_t launch_speed_test(const struct speed_pass *pass, unsigned blocks, cudaStream_t stream);

C_API_END
