// scrub: overwrite free GPU memory, read it back, and give a receipt.
#include "workloads/scrub/scrub.h"

#include "gpubench/scale.h"

#define SLOWEST_SHARED_SWEEP_SECONDS BY_BUILD(0.001, 0.1)

static const struct option_spec options[] = {
    {.name = "value",
     .kind = OPTION_COUNT,
     .offset = offsetof(struct scrub_settings, value),
     .argument = "WORD",
     .preset = "0",
     .max = UINT32_MAX,
     .help = "the 32-bit word that memory is left holding"},
    {.name = "passes",
     .kind = OPTION_COUNT,
     .offset = offsetof(struct scrub_settings, passes),
     .argument = "N",
     .preset = "1",
     .min = 1,
     .max = 1000000,
     .help = "how often a new pattern, and then the value, is written and verified"},
    {.name = "wait",
     .kind = OPTION_SECONDS,
     .offset = offsetof(struct scrub_settings, wait),
     .argument = "T",
     .help = "wait at most this long for other processes to release their memory"},
    MIN_COVERAGE_OPTION(struct scrub_settings),
    {0},
};

static const struct variant variants[] = {
    [SCRUB_GLOBAL] = {.name = "global", .help = "all the device memory that can be had"},
    [SCRUB_SHARED] = {.name = "shared", .help = "the shared memory of every SM"},
    {0},
};

static const struct metric metrics[] = {
    CLAIM_METRICS,
    {"write_bytes_per_second", "write", UNIT_BYTES_PER_SECOND, BETTER_HIGHER,
     METRIC_COLUMN | METRIC_HEADLINE, "the rate of the writing sweeps (global only)"},
    {"read_bytes_per_second", "verify", UNIT_BYTES_PER_SECOND, BETTER_HIGHER, METRIC_COLUMN,
     "the rate of the verifying sweeps (global only)"},
    {"bytes_found_nonzero", "found non-zero", UNIT_BYTES, BETTER_NEITHER, METRIC_COLUMN,
     "bytes that were not zero before anything was written"},
    {"passes_done", "passes", UNIT_COUNT, BETTER_NEITHER, 0, "passes completed"},
    {"bytes_not_covered", "not covered", UNIT_BYTES, BETTER_LOWER, 0,
     "bytes_total less bytes_covered"},
    {"bytes_own_context", "own context", UNIT_BYTES, BETTER_LOWER, 0,
     "of the bytes not covered, those of gpubench's own context"},
    {"bytes_other_processes", "other processes", UNIT_BYTES, BETTER_LOWER, 0,
     "of the bytes not covered, those of other compute processes"},
    {"bytes_left_free", "left free", UNIT_BYTES, BETTER_LOWER, 0,
     "of the bytes not covered, those that were not asked for or not handed out"},
    {"bytes_unattributed", "unattributed", UNIT_BYTES, BETTER_LOWER, 0,
     "of the bytes not covered, those whose holder is not known"},
    {"bytes_reserved", "driver's reserve", UNIT_BYTES, BETTER_NEITHER, 0,
     "what the driver keeps for itself, outside bytes_total"},
    {"wait_seconds", "waited", UNIT_SECONDS, BETTER_NEITHER, 0, "time spent on --wait"},
    {"sms_reached", "SMs reached", UNIT_COUNT, BETTER_HIGHER, 0,
     "SMs whose shared memory was scrubbed in every pass"},
    {0},
};

static const struct example examples[] = {
    {"scrub", "wipe every GPU, and prove it"},
    {"scrub --wait 30s --min-coverage 99% -o receipt.json",
     "between two jobs: let the last one end, and keep the receipt"},
    {"scrub --value 0xdeadbeef --passes 3", "three passes that leave this word behind"},
    {"scrub --size 50%", "half of what is free, as an integrated GPU needs"},
    {0},
};

static bool prepare(struct job *job, struct error *error) {
    (void)error;
    job->wait = ((const struct scrub_settings *)job->settings)->wait;
    return true;
}

static bool takes_free_memory(const struct job *job, const struct trial *trial) {
    return trial->variant == SCRUB_GLOBAL && claim_takes_free_memory(job, trial);
}

static bool validate(const struct job *job, const struct trial *trial, struct error *error) {
    return trial->variant == SCRUB_SHARED || claim_validate(job, trial, error);
}

static double seconds_needed(const struct job *job, const struct trial *trial) {
    const struct scrub_settings *settings = job->settings;
    double sweeps = 1 + 4 * (double)settings->passes;
    return 10 + (trial->variant == SCRUB_SHARED
                     ? sweeps * SLOWEST_SHARED_SWEEP_SECONDS
                     : settings->wait + sweeps * claim_sweep_seconds(trial));
}

static bool run_scrub(struct run *run, struct trial *const *trials, size_t count) {
    (void)count;
    const struct scrub_settings *settings = run->job->settings;
    struct trial *trial = trials[0];
    value_set(trial->result.params, "value", value_integer((int64_t)settings->value));
    value_set(trial->result.params, "passes", value_integer((int64_t)settings->passes));
    return trial->variant == SCRUB_GLOBAL ? scrub_global(run, trial) : scrub_shared(run, trial);
}

const struct workload scrub_workload = {
    .name = "scrub",
    .summary = "overwrite free GPU memory, read it back, give a receipt",
    .description =
        "Takes all the GPU memory that can be had, writes a pattern that depends on the address "
        "and verifies it, then writes the final value and verifies that. The shared memory of "
        "every SM gets the same. The receipt says what was covered, and who holds the rest. What "
        "memory held before is counted, and never shown.",
    .examples = examples,
    .options = options,
    .settings_size = sizeof(struct scrub_settings),
    .variants = variants,
    .metrics = metrics,
    .shows = SHOWS(MEMORY),
    .size_kind = SIZE_BYTES,
    .max_size = CLAIM_LIMIT,
    .inject_help = "a byte offset, or last",
    .all_gpus_by_default = true,
    .prepare = prepare,
    .takes_free_memory = takes_free_memory,
    .validate = validate,
    .seconds_needed = seconds_needed,
    .run = run_scrub,
};
