// One pass over the shared memory of whichever SMs the launch reaches.
#pragma once

#include "gpu/every_sm.h"
#include "verify/fault_log.h"

C_API_BEGIN

// In device memory, and all zero before a pass.
struct shared_outcome {
    struct sm_claims reached;
    struct fault_log log;
    unsigned long long nonzero;
};

// Offsets run through the SMs in the order of their numbers, `bytes` for each.
struct shared_pass {
    unsigned bytes; // a multiple of 128
    uint32_t value;
    uint64_t key;
    uint64_t injected_offset;
    uint32_t injected_bits; // 0 for none
    struct shared_outcome *outcome;
};

// The first block to arrive at an SM that is not yet reached scrubs it; the others leave.
cudaError_t launch_shared_pass(const struct shared_pass *pass, unsigned blocks,
                               cudaStream_t stream);

C_API_END
