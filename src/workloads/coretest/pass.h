// One launch that runs instructions on every lane of every scheduler of every SM.
//
// One block runs on each SM. Its warps form slices of four, one warp on each scheduler. Each slice
// has an instruction and a table of operands, and every thread sums its results into a digest.
#pragma once

#include "gpu/every_sm.h"
#include "gpubench/scale.h"
#include "workloads/coretest/tile.h"

C_API_BEGIN

enum {
    SLICES = BY_BUILD(4, 1),
    PASS_WARPS = SLICES * SCHEDULERS,
    PASS_THREADS = PASS_WARPS * LANES,
    PASS_STEPS = BY_BUILD(4096, 32), // the most tiles that a thread takes in one pass
};

struct slice_work {
    int row;
    bool wide;
    const void *table;   // NULL in a sweep
    uint32_t first_tile; // of a sweep
};

// Lanes of one warp. With `lanes` zero it is no thread at all.
struct thread_set {
    uint32_t sm, scheduler, slice, first_lane, lanes;
};

// Threads that also store their results, at every step that is a multiple of `stride`.
struct watch {
    struct thread_set threads;
    uint32_t stride;   // a power of two
    uint64_t *results; // by lane, then step, then k
};

struct warp_place {
    uint32_t scheduler; // where it began
    uint32_t moved;     // preemption took it to another SM or scheduler
};

// What the block that claimed an SM leaves behind.
struct sm_record {
    uint64_t digests[PASS_WARPS][LANES];
    struct warp_place places[PASS_WARPS];
};

enum { WITNESS, SUSPECT, WATCH_COUNT };

struct pass {
    struct slice_work slices[SLICES];
    uint32_t steps; // a power of two
    struct watch watches[WATCH_COUNT];
    struct thread_set injected; // for --inject-fault: their first result has a bit flipped
    struct sm_claims *claims;
    struct sm_record *records; // by SM
    uint64_t *cells;           // for global atomics: one for each thread, by SM
};

cudaError_t launch_pass(const struct pass *pass, unsigned blocks, cudaStream_t stream);
cudaError_t launch_warpgroup_pass(const struct pass *pass, unsigned blocks, cudaStream_t stream);

struct survey_answer {
    int architecture;  // that the kernels were compiled for, which can be older than the card's
    uint32_t sm_limit; // above every SM's number; the numbers can have gaps
};

// Claims SMs and does no work.
cudaError_t launch_survey(struct sm_claims *claims, struct survey_answer *answer, unsigned blocks,
                          cudaStream_t stream);

C_API_END
