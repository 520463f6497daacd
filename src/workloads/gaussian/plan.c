// How a trial is solved on this card: by which method, and under --fit at which size.
#include "gpu/timing.h"
#include "gpubench/scale.h"
#include "linalg/solve/refine.h"
#include "workloads/gaussian/gaussian.h"

// The rate is measured on a system this many times smaller, so the estimate of time is high.
enum { SAMPLE_DIVISOR = 8 };
static const double MEMORY_SHARE = 0.8;

// For vectors, kernels that load late, and the buffer that empties the L2.
#define SPARE_BYTES BY_BUILD(GIB, MIB)

// 65536, 49152, 32768, 24576 and so on: few enough that like cards take the same size.
static int next_smaller(int n) {
    const int power = 1 << ilogb(n);
    return n > power + power / 2 ? power + power / 2 : n > power ? power : 3 * power / 4;
}

static bool time_one_solve(struct run *run, const struct lu_plan *plan, bool mixed,
                           double *seconds) {
    struct gpu *gpu = run->gpu;
    const size_t mark = gpu_mark(gpu);
    struct linear_solver solver;
    struct stopwatch watch;
    TRY(solver_make(gpu, plan, mixed, &solver) && stopwatch_make(gpu, &watch));
    for (int turn = 0; turn < 2; turn++) { // the first loads the kernels
        GPU_TRY(gpu, generate_system(&solver.matrix, SYSTEM_RODINIA, 0, gpu->stream));
        TRY(stopwatch_start(gpu, &watch) && solver_run(&solver) && stopwatch_stop(gpu, &watch));
    }
    return stopwatch_read(gpu, &watch, seconds) && gpu_release_to(gpu, mark);
}

// An integrated GPU's memory is also the host's.
static bool measure_room(struct gpu *gpu, double *room) {
    uint64_t free_bytes = 0;
    TRY(gpu_usable_memory(gpu, &free_bytes));
    *room = (double)free_bytes / (gpu->device.integrated ? 2 : 1);
    return true;
}

// Lowers the plan's n until the system fits in free memory and in about so many seconds.
static bool fit(struct run *run, double seconds, bool mixed, struct lu_plan *plan) {
    double room = 0;
    TRY(measure_room(run->gpu, &room));
    while (plan->n > SAMPLE_DIVISOR &&
           (double)solver_bytes(&run->gpu->device, plan, mixed) > room * MEMORY_SHARE) {
        plan->n = next_smaller(plan->n);
    }
    struct lu_plan sample = *plan;
    sample.n = (int)divide_up(plan->n, SAMPLE_DIVISOR);
    double sample_seconds = 0;
    TRY(time_one_solve(run, &sample, mixed, &sample_seconds));
    while (plan->n > sample.n && sample_seconds * pow((double)plan->n / sample.n, 3) > seconds) {
        plan->n = next_smaller(plan->n);
    }
    return true;
}

enum lu_method gaussian_method(const struct device *device, enum gaussian_variant variant) {
    switch (variant) {
    case GAUSSIAN_CLUSTER:
        return LU_CLUSTER;
    case GAUSSIAN_BLOCKED:
        return LU_BLOCKED;
    case GAUSSIAN_FAN:
        return LU_FAN;
    case GAUSSIAN_CUSOLVER:
        return LU_CUSOLVER;
    default:
        return lu_best_method(device);
    }
}

static bool still_wanted(void *run) {
    return run_continues(run);
}

bool gaussian_plan(struct run *run, const struct trial *trial, struct lu_plan *plan, bool *mixed) {
    struct gpu *gpu = run->gpu;
    const struct gaussian_settings *settings = run->job->settings;
    const uint64_t count = settings->path ? settings->file.rhs_count : 1;
    *plan = (struct lu_plan){
        .method = gaussian_method(&gpu->device, trial->variant),
        .precision = trial->precision,
        .n = (int)trial->size.x,
        .fan1_threads = (unsigned)settings->fan1_block,
        .fan2_columns = (unsigned)trial->shape.x,
        .fan2_rows = (unsigned)trial->shape.y,
        .continues = still_wanted,
        .context = run,
    };
    GPU_TRY(gpu,
            cudaDeviceGetAttribute(&plan->fp64_slowdown,
                                   cudaDevAttrSingleToDoublePrecisionPerfRatio, gpu->device.index));
    *mixed = trial->variant == GAUSSIAN_MIXED;
    if (settings->fit_seconds > 0) {
        TRY(fit(run, settings->fit_seconds, *mixed, plan));
    }
    plan->vectors = refine_batch_size(plan, count);
    // `check` solves in the precision that it names, to test those units.
    if (trial->variant == GAUSSIAN_AUTO && !run->job->in_check &&
        solver_mixed_is_faster(&gpu->device, plan, count)) {
        double room = 0;
        TRY(measure_room(gpu, &room));
        *mixed = (double)(solver_bytes(&gpu->device, plan, true) + SPARE_BYTES) <= room;
    }
    return true;
}
