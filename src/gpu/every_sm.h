// A launch that reaches every SM. Nothing sends a block to a chosen SM, so blocks are launched
// until each SM has had one. The kernel calls claim_sm (every_sm.cuh) to do its work once on each.
#pragma once

#include "gpu/gpu.h"
#include "gpu/sm.h"

C_API_BEGIN

enum { SCHEDULERS = 4 }; // in an SM; on sm_60, which has two, each goes by two numbers

struct sm_claims {
    unsigned claimed[SM_ID_LIMIT];
};

struct every_sm_launch {
    cudaError_t (*launch)(const void *context, unsigned blocks, cudaStream_t stream);
    const void *context;
    // Where the kernel leaves its answer, in device memory. It starts with a struct sm_claims.
    void *log;
    size_t log_bytes;
};

// Zeroes the log, runs the work, and copies the log to the host. It gives up after a few launches,
// so the caller must count the SMs that were reached.
MUST_CHECK bool gpu_run_on_every_sm(struct gpu *gpu, const struct every_sm_launch *work, void *log);

// The same in two halves, for a caller that has work of its own to do meanwhile.
MUST_CHECK bool gpu_start_on_every_sm(struct gpu *gpu, const struct every_sm_launch *work);
MUST_CHECK bool gpu_finish_on_every_sm(struct gpu *gpu, const struct every_sm_launch *work,
                                       void *log);

int sm_claims_count(const struct sm_claims *claims);

C_API_END
