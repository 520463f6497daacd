// The variant `speed`. It measures, and check/sm_speed.c judges.
#include "check/sm_speed.h"
#include "core/clock.h"
#include "core/statistics.h"
#include "gpubench/scale.h"
#include "workloads/coretest/speed.h"
#include "workloads/coretest/variants.h"

#include <math.h>

#define CORETEST_SPEED_PATIENCE_SECONDS BY_BUILD(1.0, 0.0)

enum { BURSTS = 8, FMAS_PER_BURST = SPEED_THREADS * SPEED_CHAINS * SPEED_STEPS };

struct sm_timings {
    struct speed_pass pass;
    struct sm_speed speeds[SM_ID_LIMIT]; // in the order of the runner's SMs
    double clocks[SM_ID_LIMIT][BURSTS];  // of the latest bursts
};

static cudaError_t queue(const void *pass, unsigned blocks, cudaStream_t stream) {
    return launch_speed_test(pass, blocks, stream);
}

static void note_wrong_sum(struct unit_summary *summary, uint32_t sm, uint32_t threads) {
    summary->mismatches += threads;
    if (!summary->wrong[sm]) {
        unit_summary_add_fault(
            summary, &(struct fault){"fma.rn.f32", (int)sm, UNKNOWN, UNKNOWN, .has_values = false});
    }
    summary->wrong[sm] = true;
}

// Another process can only make a burst take longer, so each SM is judged by its best.
static bool run_burst(const struct round *round, struct sm_timings *m, int burst) {
    struct speed_log log;
    const struct every_sm_launch launch = {queue, &m->pass, m->pass.log, sizeof log};
    TRY(run_continues(round->run) && gpu_run_on_every_sm(round->run->gpu, &launch, &log));
    for (uint32_t i = 0; i < round->runner->sms.count; i++) {
        const uint32_t sm = round->runner->sms.ids[i];
        const struct sm_timing timing = log.timings[sm];
        const bool timed = timing.cycles > 0 && timing.nanoseconds > 0 && !timing.moved;
        m->speeds[i].sm = sm;
        m->clocks[i][burst] = timed ? 1e9 * (double)timing.cycles / (double)timing.nanoseconds : 0;
        if (timing.wrong_threads > 0) {
            note_wrong_sum(round->summary, sm, timing.wrong_threads);
        } else if (timed) {
            round->summary->results_verified += FMAS_PER_BURST;
        }
        if (timed) {
            m->speeds[i].fmas_per_cycle =
                fmax(m->speeds[i].fmas_per_cycle, FMAS_PER_BURST / (double)timing.cycles);
        }
    }
    m->pass.injected_sm = SM_UNKNOWN;
    return true;
}

// The timer can tick too coarsely for one burst's clock to be trusted, so a median is taken.
static bool run_bursts(const struct round *round, struct sm_timings *m) {
    for (int burst = 0; burst < BURSTS; burst++) {
        TRY(run_burst(round, m, burst));
    }
    for (uint32_t i = 0; i < round->runner->sms.count; i++) {
        m->speeds[i].hertz = fmax(m->speeds[i].hertz, summarise(m->clocks[i], BURSTS).median);
    }
    return true;
}

bool test_speed(const struct round *round) {
    struct gpu *gpu = round->run->gpu;
    struct result *result = &round->summary->trial->result;
    const size_t count = round->runner->sms.count;
    struct sm_timings *m = NULL;
    TRY(gpu_allocate_host(gpu, &m, sizeof *m));
    *m = (struct sm_timings){.pass = {.shared_bytes = gpu->device.max_shared_bytes_per_block - KIB,
                                      .one = 1,
                                      .injected_sm = (uint32_t)round->injected_sm}};
    TRY(gpu_allocate(gpu, &m->pass.log, sizeof *m->pass.log));
    run_phase(round->run, "timing each SM");

    // A card that was idle takes a moment to raise its clock.
    const double patience = clock_seconds() + CORETEST_SPEED_PATIENCE_SECONDS;
    struct sm_speed_summary summary;
    do {
        TRY(run_bursts(round, m));
        summary = sm_speeds_summarise(m->speeds, count);
    } while (sm_speeds_in_doubt(&gpu->device, &summary) && clock_seconds() < patience);

    for (size_t i = 0; i < count; i++) {
        round->summary->missed[m->speeds[i].sm] |=
            m->speeds[i].fmas_per_cycle > 0 ? 0 : ALL_SCHEDULERS;
    }
    result_metric(result, "loaded_clock_hertz", summary.hertz);
    result_metric(result, "fmas_per_cycle", summary.fmas_per_cycle);
    result_metric(result, "slowest_sm_ratio", summary.slowest_ratio);
    value_set(result->details, "slowest_sm", value_integer(summary.slowest_sm));
    sm_speeds_judge(result, &gpu->device, &summary, run_shared_with(round->run));
    return true;
}
