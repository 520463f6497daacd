#include "verify/sweeper.h"

#include "core/elements.h"

#include <math.h>

struct sweeper_counters {
    struct fault_log log;
    unsigned long long nonzero;
    unsigned long long ignored;
};

// A round number, since the simulator's planted faults count their offsets from before it.
enum { COUNTERS_BYTES = 4096 };
_Static_assert(sizeof(struct sweeper_counters) <= COUNTERS_BYTES, "the counters must fit");

static bool load_kernels(struct sweeper *sweeper) {
    struct gpu *gpu = sweeper->run->gpu;
    const struct piece empty = {0};
    const struct sweep kinds[] = {{.writes = WRITES_ALL},
                                  {.writes = WRITES_MARKED},
                                  {.checks = true},
                                  {.checks = true, .writes = WRITES_ALL}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        GPU_TRY(gpu, launch_sweep(empty, &kinds[i], &sweeper->counters->log, gpu->stream));
    }
    GPU_TRY(gpu, launch_swap(empty, gpu->stream));
    GPU_TRY(gpu, launch_count(empty, &sweeper->counters->ignored, gpu->stream));
    return gpu_wait(gpu);
}

bool sweeper_open(struct sweeper *sweeper, struct run *run, const struct trial *trial) {
    struct gpu *gpu = run->gpu;
    *sweeper = (struct sweeper){.run = run};
    run_phase(run, "taking memory");
    TRY(stopwatch_make(gpu, &sweeper->watch));
    TRY(gpu_allocate(gpu, &sweeper->counters, COUNTERS_BYTES));
    TRY(gpu_fill(gpu, sweeper->counters, 0, COUNTERS_BYTES));
    TRY(load_kernels(sweeper));
    TRY(claim_take(run, trial, &sweeper->claim));
    return injection_fits(&run->job->inject, sweeper->claim.bytes, "bytes", &gpu->error);
}

static bool count_range(struct sweeper *sweeper, uint64_t first, uint64_t count,
                        unsigned long long *total) {
    struct gpu *gpu = sweeper->run->gpu;
    for (size_t i = 0; i < sweeper->claim.count; i++) {
        const struct piece *piece = &sweeper->claim.pieces[i];
        uint64_t from = max_u64(first, piece->first);
        uint64_t to = min_u64(first + count, piece->first + piece->count);
        if (from < to) {
            struct piece part = {piece->cells + (from - piece->first), from, to - from};
            GPU_TRY(gpu, launch_count(part, total, gpu->stream));
        }
    }
    return true;
}

bool sweep_count_nonzero(struct sweeper *sweeper, uint64_t *bytes) {
    unsigned long long *total = &sweeper->counters->nonzero;
    TRY(count_range(sweeper, 0, sweeper->claim.bytes / CELL_BYTES, total));
    return gpu_copy(sweeper->run->gpu, bytes, total, sizeof *bytes);
}

bool sweeper_evict(struct sweeper *sweeper) {
    uint64_t cells = sweeper->claim.bytes / CELL_BYTES;
    uint64_t count = min_u64(3 * sweeper->run->gpu->device.l2_bytes / CELL_BYTES, cells / 2);
    return count_range(sweeper, (cells - count) / 2, count, &sweeper->counters->ignored);
}

static bool inject_once(struct sweeper *sweeper) {
    const struct injection *inject = &sweeper->run->job->inject;
    if (!inject->wanted || sweeper->tally->injected) {
        return true;
    }
    sweeper->tally->injected = true;
    uint64_t offset = injection_place(inject, sweeper->claim.bytes);
    void *word = claim_address(&sweeper->claim, offset - offset % sizeof(uint32_t));
    return gpu_flip_bits(sweeper->run->gpu, word, INJECTED_BIT);
}

// The kernel left the logged cells alone, so they are read again here, from the DRAM, and only
// then given their next value.
static bool read_again(struct sweeper *sweeper, const struct sweep *sweep, struct fault_log *log) {
    struct gpu *gpu = sweeper->run->gpu;
    TRY(sweeper_evict(sweeper));
    for (size_t i = 0; i < faults_logged(log); i++) {
        struct word_fault *fault = &log->first[i];
        if (fault->offset >= sweeper->claim.bytes) {
            return FAIL(&gpu->error, ERROR_DEVICE, "the memory that holds the fault log is faulty");
        }
        TRY(gpu_copy(gpu, &fault->second_read, claim_address(&sweeper->claim, fault->offset),
                     sizeof fault->second_read));
    }
    for (size_t i = 0; sweep->writes != WRITES_NONE && i < faults_logged(log); i++) {
        uint64_t number = log->first[i].offset / CELL_BYTES;
        struct cell next = pattern_cell(sweep->next, number);
        TRY(gpu_copy(gpu, claim_address(&sweeper->claim, number * CELL_BYTES), &next, sizeof next));
    }
    return true;
}

static bool collect_faults(struct sweeper *sweeper, const struct sweep *sweep) {
    struct gpu *gpu = sweeper->run->gpu;
    struct sweep_tally *tally = sweeper->tally;
    struct fault_log log;
    TRY(gpu_copy(gpu, &log, &sweeper->counters->log, sizeof log));
    if (!log.count) {
        return true;
    }
    bool read = read_again(sweeper, sweep, &log);
    fault_summary_add(&tally->faults, &log, sweeper->run, tally->trial);
    return read && gpu_fill(gpu, &sweeper->counters->log, 0, sizeof log);
}

static uint64_t marked_cells(struct pattern pattern, uint64_t cells) {
    if (pattern.kind == PATTERN_MODULO) {
        const uint64_t period = MODULO_PERIOD * BURST_CELLS;
        uint64_t rest = cells % period - min_u64(cells % period, pattern.mark * BURST_CELLS);
        return cells / period * BURST_CELLS + min_u64(rest, BURST_CELLS);
    }
    uint64_t count = 0;
    for (int bit = 0; bit < 64; bit++) {
        count += pattern_marked_cell(pattern, bit) < cells;
    }
    return count;
}

static uint64_t cells_moved(const struct sweep *sweep, uint64_t cells) {
    uint64_t written = sweep->writes == WRITES_NONE ? 0 : cells;
    if (sweep->writes == WRITES_MARKED) {
        written = marked_cells(sweep->next, cells);
    } else if (sweep->writes == WRITES_UNMARKED) {
        written = cells - marked_cells(sweep->next, cells);
    }
    return written + (sweep->checks ? cells : 0);
}

static bool add_traffic(struct sweeper *sweeper, struct traffic *traffic, uint64_t cells) {
    double seconds = 0;
    TRY(stopwatch_stop(sweeper->run->gpu, &sweeper->watch));
    TRY(stopwatch_read(sweeper->run->gpu, &sweeper->watch, &seconds));
    traffic->bytes += (double)(cells * CELL_BYTES);
    traffic->seconds += seconds;
    return true;
}

bool sweeper_has_stopped(const struct sweeper *sweeper) {
    return sweeper->stops_on_fault && sweeper->tally->faults.total.count;
}

bool sweep_run(struct sweeper *sweeper, struct sweep sweep) {
    struct gpu *gpu = sweeper->run->gpu;
    struct sweep_tally *tally = sweeper->tally;
    const struct claim *claim = &sweeper->claim;
    if (sweeper_has_stopped(sweeper)) {
        return true;
    }
    TRY(run_continues(sweeper->run));
    TRY(!sweep.checks || inject_once(sweeper));
    // A sweep that turns round would find its first cells in the cache.
    TRY(sweep.descending == sweeper->was_descending || sweeper_evict(sweeper));
    sweeper->was_descending = sweep.descending;

    TRY(stopwatch_start(gpu, &sweeper->watch));
    for (size_t i = 0; i < claim->count; i++) {
        struct piece piece = claim->pieces[sweep.descending ? claim->count - 1 - i : i];
        GPU_TRY(gpu, launch_sweep(piece, &sweep, &sweeper->counters->log, gpu->stream));
    }
    struct traffic *traffic = !sweep.checks                 ? &tally->writing
                              : sweep.writes == WRITES_NONE ? &tally->checking
                                                            : &tally->both;
    TRY(add_traffic(sweeper, traffic, cells_moved(&sweep, claim->bytes / CELL_BYTES)));
    return !sweep.checks || collect_faults(sweeper, &sweep);
}

bool sweep_fill(struct sweeper *sweeper, struct pattern pattern) {
    return sweep_run(sweeper, (struct sweep){.writes = WRITES_ALL, .next = pattern});
}

bool sweep_check(struct sweeper *sweeper, struct pattern pattern) {
    return sweep_run(sweeper, (struct sweep){.checks = true, .expected = pattern});
}

bool sweep_swap(struct sweeper *sweeper) {
    struct gpu *gpu = sweeper->run->gpu;
    uint64_t cells = 0;
    TRY(run_continues(sweeper->run));
    TRY(stopwatch_start(gpu, &sweeper->watch));
    for (size_t i = 0; i < sweeper->claim.count; i++) {
        GPU_TRY(gpu, launch_swap(sweeper->claim.pieces[i], gpu->stream));
        cells += sweeper->claim.pieces[i].count / 2 * 2;
    }
    return add_traffic(sweeper, &sweeper->tally->both, 2 * cells);
}

double traffic_rate(struct traffic traffic) {
    return traffic.seconds > 0 ? traffic.bytes / traffic.seconds : NAN;
}
