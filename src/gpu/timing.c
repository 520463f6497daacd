#include "gpu/timing.h"

#include "core/clock.h"
#include "gpu/evict.h"
#include "gpubench/scale.h"

// Simulated times do not vary.
#define TIMED_REPEATS_LIMIT BY_BUILD(UINT64_MAX, UINT64_C(2))

enum { DEFAULT_REPEATS = 15 };
static const double DEFAULT_SECONDS = 0.25;

bool stopwatch_make(struct gpu *gpu, struct stopwatch *watch) {
    return gpu_make_event(gpu, &watch->start) && gpu_make_event(gpu, &watch->stop);
}

bool stopwatch_start(struct gpu *gpu, const struct stopwatch *watch) {
    return GPU_OK(gpu, cudaEventRecord(watch->start, gpu->stream));
}

bool stopwatch_stop(struct gpu *gpu, const struct stopwatch *watch) {
    return GPU_OK(gpu, cudaEventRecord(watch->stop, gpu->stream));
}

bool stopwatch_read(struct gpu *gpu, const struct stopwatch *watch, double *seconds) {
    float milliseconds = 0;
    GPU_TRY(gpu, cudaEventSynchronize(watch->stop));
    GPU_TRY(gpu, cudaEventElapsedTime(&milliseconds, watch->start, watch->stop));
    *seconds = milliseconds * 1e-3;
    return true;
}

struct timer {
    struct stopwatch watch;
    void *zeros;
    uint64_t zero_bytes;
};

static bool time_once(struct gpu *gpu, const struct timed_work *work, const struct timer *timer,
                      double *seconds) {
    TRY(gpu_continues(gpu));
    TRY(!work->before || work->before(gpu, work->context));
    GPU_TRY(gpu, evict_cache(timer->zeros, timer->zero_bytes, gpu->stream));
    TRY(stopwatch_start(gpu, &timer->watch));
    TRY(work->queue(gpu, work->context));
    TRY(stopwatch_stop(gpu, &timer->watch));
    return stopwatch_read(gpu, &timer->watch, seconds);
}

bool gpu_time(struct gpu *gpu, const struct timed_work *work, struct summary *seconds) {
    size_t repeats = work->repeats ? work->repeats : DEFAULT_REPEATS;
    size_t mark = gpu_mark(gpu);
    struct timer timer = {.zero_bytes = round_up(max_u64(3 * gpu->device.l2_bytes, 1), 4 * KIB)};
    double *samples = NULL;
    TRY(gpu_allocate_host(gpu, (void *)&samples, repeats * sizeof *samples));
    TRY(gpu_allocate(gpu, (void *)&timer.zeros, timer.zero_bytes));
    TRY(gpu_fill(gpu, timer.zeros, 0, timer.zero_bytes));
    TRY(stopwatch_make(gpu, &timer.watch));

    double warm_up = 0;
    TRY(time_once(gpu, work, &timer, &warm_up));
    double end = clock_seconds() + (work->max_seconds > 0 ? work->max_seconds : DEFAULT_SECONDS);
    size_t count = 0;
    do {
        TRY(time_once(gpu, work, &timer, &samples[count++]));
    } while (count < min_u64(repeats, TIMED_REPEATS_LIMIT) && clock_seconds() < end);
    *seconds = summarise(samples, count);
    return gpu_release_to(gpu, mark);
}
