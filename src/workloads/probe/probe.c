// probe: the card's ceilings, each measured by a kernel that does nothing else.
#include "workloads/probe/probe.h"

#include "core/elements.h"

#include <inttypes.h>

// The others have no format. They are listed under the last, so that each runs once, at the end.
#define ONCE PRECISION_BIT(PRECISION_COUNT - 1)

static const struct variant variants[] = {
    [PROBE_ARITHMETIC] = {.name = "arithmetic",
                          .help = "the peak rate of each number format",
                          .shows = SHOWS(ARITHMETIC)},
    [PROBE_BANDWIDTH] = {"bandwidth", "the read rate of shared memory, L1, L2 and main memory",
                         .precisions = ONCE},
    [PROBE_LATENCY] = {"latency", "the time of one read from each of them", .precisions = ONCE},
    [PROBE_LAUNCH] = {"launch", "the time that it takes to launch a kernel", .precisions = ONCE},
    {0},
};

static const struct metric metrics[] = {
    {"flops_per_second", "peak rate", UNIT_FLOPS_PER_SECOND, BETTER_HIGHER,
     METRIC_COLUMN | METRIC_HEADLINE | METRIC_ARITHMETIC_ROOF,
     "operations a second, where a multiply-add counts as two"},
    {"spread_ratio", "spread", UNIT_RATIO, BETTER_LOWER, METRIC_SPREAD,
     "the interquartile range of the time over its median"},
    {"bytes_per_second", "read rate", UNIT_BYTES_PER_SECOND, BETTER_HIGHER,
     METRIC_COLUMN | METRIC_MEMORY_ROOF, "the rate at which all SMs together read main memory"},
    {"l2_bytes_per_second", "L2 rate", UNIT_BYTES_PER_SECOND, BETTER_HIGHER, 0,
     "the same for the L2 cache"},
    {"l1_bytes_per_second", "L1 rate", UNIT_BYTES_PER_SECOND, BETTER_HIGHER, 0,
     "the same for the L1 caches"},
    {"shared_bytes_per_second", "shared rate", UNIT_BYTES_PER_SECOND, BETTER_HIGHER, 0,
     "the same for shared memory"},
    {"latency_cycles", "latency in cycles", UNIT_COUNT, BETTER_LOWER, METRIC_COLUMN,
     "SM clock cycles for one read from main memory"},
    {"l2_latency_cycles", "L2 latency", UNIT_COUNT, BETTER_LOWER, 0, "the same for the L2 cache"},
    {"l1_latency_cycles", "L1 latency", UNIT_COUNT, BETTER_LOWER, 0, "the same for the L1 cache"},
    {"shared_latency_cycles", "shared latency", UNIT_COUNT, BETTER_LOWER, 0,
     "the same for shared memory"},
    {"launch_seconds", "launch", UNIT_SECONDS, BETTER_LOWER, METRIC_COLUMN,
     "the time for each of many tiny kernels that are queued one behind another"},
    {"round_trip_seconds", "round trip", UNIT_SECONDS, BETTER_LOWER, 0,
     "the time to launch one tiny kernel and wait for it"},
    {"working_set_bytes", "working set", UNIT_BYTES, BETTER_NEITHER, METRIC_WORKING_SET,
     "the largest working set of a curve"},
    {"mismatches", "wrong", UNIT_COUNT, BETTER_LOWER, 0, "answers that differ from the host's"},
    {0},
};

static const struct example examples[] = {
    {"probe", "measure all the ceilings of the first GPU"},
    {"probe --variant bandwidth,latency -o memory.html", "draw the curves of the caches"},
    {"probe --variant arithmetic --precision bf16,fp8", "measure two formats"},
    {0},
};

bool probe_check_answer(struct run *run, struct result *result, uint64_t *on_device,
                        uint64_t expected, const char *what) {
    uint64_t actual = 0;
    TRY(!run->job->inject.wanted || gpu_flip_bits(run->gpu, on_device, INJECTED_BIT));
    TRY(gpu_copy(run->gpu, &actual, on_device, sizeof actual));
    result_metric(result, "mismatches", actual != expected);
    if (actual != expected) {
        result_judge(result, STATUS_FAIL, "%s is 0x%" PRIx64 " and should be 0x%" PRIx64, what,
                     actual, expected);
    }
    return true;
}

static bool validate(const struct job *job, const struct trial *trial, struct error *error) {
    (void)job;
    return trial->size.x == 0 || trial->size.x >= SMALLEST_WORKING_SET ||
           FAIL(error, ERROR_INPUT, "--size is the largest working set, and must be 16K or more");
}

static bool supports(const struct device *device, const struct job *job, const struct trial *trial,
                     struct error *error) {
    (void)job;
    return trial->variant != PROBE_ARITHMETIC || probe_has_format(device, trial->precision, error);
}

static bool run_probe(struct run *run, struct trial *const *trials, size_t count) {
    static bool (*const measure[])(struct run *, struct trial *) = {
        [PROBE_ARITHMETIC] = probe_arithmetic,
        [PROBE_BANDWIDTH] = probe_bandwidth,
        [PROBE_LATENCY] = probe_latency,
        [PROBE_LAUNCH] = probe_launch,
    };
    (void)count;
    struct trial *trial = trials[0];
    if (trial->variant != PROBE_ARITHMETIC) {
        value_set(trial->result.params, PARAM_PRECISION, value_null());
    }
    TRY(measure[trial->variant](run, trial));
    result_pass(&trial->result);
    return true;
}

const struct workload probe_workload = {
    .name = "probe",
    .summary = "the card's ceilings: arithmetic, caches, latencies",
    .group = GROUP_LABS,
    .description =
        "Measures the peak rate of each number format, the bandwidth and latency of shared memory, "
        "L1, L2 and main memory, and the cost of a launch. It takes a few seconds, and checks the "
        "answer of every kernel. --size sets the largest working set.",
    .examples = examples,
    .options = (const struct option_spec[]){{0}},
    .variants = variants,
    .metrics = metrics,
    .shows = SHOWS(MEMORY),
    .size_kind = SIZE_BYTES,
    .max_size = 32 * GIB,
    .precisions = PRECISIONS_ALL,
    .default_precisions = PRECISIONS_ALL,
    .inject_help = "ignored",
    .validate = validate,
    .supports = supports,
    .run = run_probe,
};
