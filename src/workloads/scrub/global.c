// The variant `global`: device memory.
#include "core/clock.h"
#include "core/units.h"
#include "sensors/sensors.h"
#include "verify/sweeper.h"
#include "workloads/scrub/scrub.h"

#include <inttypes.h>

static bool memory_released(struct run *run, const struct trial *trial, bool *released) {
    const struct scrub_settings *settings = run->job->settings;
    uint64_t free_bytes = 0;
    uint64_t total = 0;
    TRY(gpu_memory(run->gpu, &free_bytes, &total));
    if (trial->size.x) {
        *released = free_bytes >= trial->size.x;
        return true;
    }
    struct gpu_processes others;
    sensors_other_processes(&run->gpu->device, 1, &others);
    *released = !others.count && coverage_suffices(free_bytes, total, settings->min_coverage);
    return true;
}

static bool wait_for_memory(struct run *run, struct trial *trial) {
    const struct scrub_settings *settings = run->job->settings;
    const double started = clock_seconds() - run->waited;
    bool released = settings->wait <= 0;
    run_phase(run, "waiting for memory to be released");
    while (!released && clock_seconds() - started < settings->wait) {
        TRY(run_continues(run));
        TRY(memory_released(run, trial, &released));
        clock_sleep(released ? 0 : 0.05);
    }
    result_metric(&trial->result, "wait_seconds",
                  settings->wait > 0 ? clock_seconds() - started : 0);
    return true;
}

// The pattern comes first because reading back zeros proves nothing: they may have been there.
static bool overwrite(struct sweeper *sweeper, struct result *result) {
    struct run *run = sweeper->run;
    const struct scrub_settings *settings = run->job->settings;
    const struct pattern value = {.kind = PATTERN_SOLID, .key = settings->value};
    for (uint64_t pass = 0; pass < settings->passes; pass++) {
        struct pattern pattern = {.kind = PATTERN_RANDOM, .key = random_key(run->job->seed, pass)};
        run_phase(run, "scrubbing, pass %" PRIu64 " of %" PRIu64, pass + 1, settings->passes);
        TRY(sweep_fill(sweeper, pattern));
        TRY(sweep_check(sweeper, pattern));
        TRY(sweep_fill(sweeper, value));
        TRY(sweep_check(sweeper, value));
        result_metric(result, "passes_done", (double)(pass + 1));
        run_progress(run, (double)(pass + 1) / (double)settings->passes);
    }
    return true;
}

bool scrub_global(struct run *run, struct trial *trial) {
    const struct scrub_settings *settings = run->job->settings;
    struct result *result = &trial->result;
    struct sweep_tally tally = {.trial = trial};
    struct sweeper sweeper;
    uint64_t nonzero = 0;
    TRY(wait_for_memory(run, trial));
    TRY(sweeper_open(&sweeper, run, trial));
    sweeper.tally = &tally;
    run_phase(run, "counting non-zero bytes");
    TRY(sweep_count_nonzero(&sweeper, &nonzero));
    result_metric(result, "bytes_found_nonzero", (double)nonzero);
    TRY(overwrite(&sweeper, result));

    result_metric(result, "write_bytes_per_second", traffic_rate(tally.writing));
    result_metric(result, "read_bytes_per_second", traffic_rate(tally.checking));
    fault_summary_finish(&tally.faults, result);
    claim_judge(run->gpu, &sweeper.claim, settings->min_coverage, trial);
    receipt_account(run, &sweeper.claim, trial);
    if (!run->job->in_check) {
        result_remark(result, "wiped %s of %s",
                      quantity((double)sweeper.claim.bytes, UNIT_BYTES).text,
                      quantity((double)sweeper.claim.bytes_total, UNIT_BYTES).text);
    }
    result_pass(result);
    return true;
}
