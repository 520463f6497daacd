#include "gpubench/scale.h"
#include "labs/exercise.h"
#include "workloads/matmul_stress/stress.h"

#define MATMUL_DEFAULT_DURATION BY_BUILD("2m", "1s")
#define MATMUL_DEFAULT_SIZE BY_BUILD("8192", "96")
#define SLOWEST_MATMUL_FLOPS_PER_SECOND BY_BUILD(5e10, 1e6)

static const struct option_spec options[] = {
    {.name = "duration",
     .kind = OPTION_DURATION,
     .argument = "TIME",
     .preset = MATMUL_DEFAULT_DURATION,
     .help = "how long to run in all, shared among the formats, variants and sizes"},
    {.name = "memory",
     .kind = OPTION_BYTES,
     .offset = offsetof(struct stress_settings, memory),
     .argument = "BYTES",
     .preset = "50%",
     .help =
         "the memory that inputs and outputs rotate through: bytes, or a share of what is free"},
    {.name = "input-set",
     .kind = OPTION_COUNT,
     .offset = offsetof(struct stress_settings, input_set),
     .argument = "N",
     .min = 1,
     .max = INT64_MAX,
     .help = "use only the seed's Nth set of inputs, to replay a fault"},
    {0},
};

static const struct metric metrics[] = {
    {"iterations", "iterations", UNIT_COUNT, BETTER_NEITHER, METRIC_COLUMN,
     "products computed and checked"},
    {"total_seconds", "time", UNIT_SECONDS, BETTER_NEITHER, METRIC_COLUMN | METRIC_TIME_UNDER_LOAD,
     "time under load, with the making of inputs and the checks"},
    {"flops_per_second", "rate", UNIT_FLOPS_PER_SECOND, BETTER_HIGHER,
     METRIC_COLUMN | METRIC_HEADLINE | METRIC_SUSTAINED,
     "2 M N K operations for each product, over the time under load"},
    {"peak_ratio", "of peak", UNIT_RATIO, BETTER_HIGHER, METRIC_COLUMN | METRIC_PEAK_SHARE,
     "the rate over the most that this card's units could do at its rated clock"},
    {"spread_ratio", "spread", UNIT_RATIO, BETTER_NEITHER, METRIC_SPREAD,
     "the interquartile range of the rate over its median, by rounds of three input sets"},
    {"products_verified", "verified", UNIT_COUNT, BETTER_NEITHER, 0,
     "products that passed every check"},
    {"mismatches", "wrong", UNIT_COUNT, BETTER_LOWER, METRIC_COLUMN, "wrong tiles and samples"},
    {"sms_verified", "SMs", UNIT_COUNT, BETTER_NEITHER, METRIC_COLUMN,
     "SMs that did verified work and none that was wrong"},
    {"power_watts", "power", UNIT_WATTS, BETTER_NEITHER, METRIC_COLUMN, "mean power"},
    {"power_limit_watts", "limit", UNIT_WATTS, BETTER_NEITHER, 0, "the card's power limit"},
    {"flops_per_joule", "efficiency", UNIT_FLOPS_PER_JOULE, BETTER_HIGHER, 0,
     "the rate over the mean power"},
    {"temperature_celsius", "hottest", UNIT_CELSIUS, BETTER_NEITHER, METRIC_COLUMN,
     "the highest temperature"},
    {"sm_clock_hertz", "clock", UNIT_HERTZ, BETTER_NEITHER, 0, "the mean SM clock"},
    {"flops_per_byte", "intensity", UNIT_NUMBER, BETTER_NEITHER, METRIC_INTENSITY,
     "a product's operations over the bytes of its three matrices"},
    {"working_set_bytes", "working set", UNIT_BYTES, BETTER_NEITHER, METRIC_WORKING_SET,
     "the memory of one product"},
    {"memory_bytes", "memory", UNIT_BYTES, BETTER_NEITHER, 0,
     "the memory that inputs and outputs passed through"},
    {0},
};

static const struct example examples[] = {
    {"matmul-stress", "two minutes on every GPU, shared among all its number formats"},
    {"matmul-stress --duration 1h --precision bf16 --memory 90% -o burn.html",
     "an hour's burn-in at the power limit, with charts"},
    {"matmul-stress --duration 30s --precision fp32 --variant naive,tiled,cublas",
     "see what tiling gains"},
    {"matmul-stress --duration 5s --precision bf16 -s 4096x11008x4096 --variant auto,cublas",
     "time a layer of a language model beside cuBLAS"},
    {"matmul-stress --duration 5s --inject-fault=17", "flip one bit on SM 17, and see it named"},
    {0},
};

// The sets that every trial runs, one of each kind, at the fp64 rate of a slow card.
// A lab names its sizes and leaves --memory alone. Beside a job, its share is of what we may use.
static bool takes_free_memory(const struct job *job, const struct trial *trial) {
    (void)trial;
    const double share = ((const struct stress_settings *)job->settings)->memory.share;
    return share > (job->size_count > 0 ? 0.5 : 0);
}

static double seconds_needed(const struct job *job, const struct trial *trial) {
    (void)job;
    const struct gemm_shape shape = stress_shape(trial);
    const double flops = 2.0 * shape.m * shape.n * shape.k;
    return 10 + flops * INPUT_KIND_COUNT * LEAST_PRODUCTS / SLOWEST_MATMUL_FLOPS_PER_SECOND;
}

const struct workload matmul_stress_workload = {
    .name = "matmul-stress",
    .summary = "full-power matrix products, every one checked",
    .description =
        "Multiplies matrices at full power in each number format that the card has, and checks "
        "every "
        "element of every product. The inputs change twice a second. Products of small integers "
        "are "
        "checked against exact checksums. Products of random numbers, near 1 or of every "
        "magnitude, "
        "are compared bit for bit between SMs, and in samples with the host. A fault names the SM "
        "and gives a command that replays it.",
    .examples = examples,
    .options = options,
    .settings_size = sizeof(struct stress_settings),
    .variants = stress_variants,
    .metrics = metrics,
    .shows = SHOWS(ARITHMETIC) | SHOWS(SPEED),
    .size_kind = SIZE_PRODUCT,
    .default_size = MATMUL_DEFAULT_SIZE,
    .max_size = 256 * KIB,
    .precisions = PRECISIONS_ALL,
    .default_precisions = PRECISIONS_ALL,
    .inject_help = "an SM's number",
    .with_kernel = &matmul_exercise.workload,
    .all_gpus_by_default = true,
    .reads_sensors = true,
    .takes_free_memory = takes_free_memory,
    .seconds_needed = seconds_needed,
    .applies = stress_applies,
    .supports = stress_supports,
    .run = stress_run,
};
