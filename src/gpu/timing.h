// Timing by device events.
#pragma once

#include "core/statistics.h"
#include "gpu/gpu.h"

C_API_BEGIN

// Times whatever is queued on gpu->stream between start and stop, gaps included.
struct stopwatch {
    cudaEvent_t start, stop;
};

MUST_CHECK bool stopwatch_make(struct gpu *gpu, struct stopwatch *watch);
MUST_CHECK bool stopwatch_start(struct gpu *gpu, const struct stopwatch *watch);
MUST_CHECK bool stopwatch_stop(struct gpu *gpu, const struct stopwatch *watch);

// Waits for the stop.
MUST_CHECK bool stopwatch_read(struct gpu *gpu, const struct stopwatch *watch, double *seconds);

struct timed_work {
    bool (*before)(struct gpu *gpu, void *context); // optional and untimed, before each repeat
    bool (*queue)(struct gpu *gpu, void *context);  // queues the work on gpu->stream
    void *context;
    size_t repeats;     // at most; 0 means 15
    double max_seconds; // no further repeat starts after this long; 0 means 0.25
};

// One warm-up, then timed repeats. Each is queued behind a kernel that reads the L2 empty of the
// work's data, so the cache is not passed off as memory and the host's launch gap is not timed.
// A stop request ends it with ERROR_STOPPED.
MUST_CHECK bool gpu_time(struct gpu *gpu, const struct timed_work *work, struct summary *seconds);

C_API_END
