// matadd-managed: C = A + B in unified memory, and what moving its pages costs.
#include "core/elements.h"
#include "core/units.h"
#include "gpubench/scale.h"
#include "workloads/matadd_managed/experiment.h"
#include "workloads/matadd_managed/summary.h"

#define SLOWEST_MATADD_ELEMENTS_PER_SECOND BY_BUILD(5e6, 2e4)

enum { EXPONENT_LIMIT = 30 };

static const struct option_spec options[] = {
    {.name = "block",
     .kind = OPTION_SHAPES,
     .argument = "LIST",
     .preset = "32x32",
     .min = 1,
     .max = 1024,
     .two_sides = true,
     .help = "threads in a block, as XxY with X along a row; X alone is Xx1"},
    {.name = "repeats",
     .kind = OPTION_COUNT,
     .offset = offsetof(struct matadd_settings, repeats),
     .argument = "N",
     .preset = BY_BUILD("7", "3"),
     .min = 3,
     .max = REPEATS_LIMIT,
     .help = "timed passes of each variant, each on fresh allocations"},
    {0},
};

static const struct variant variants[] = {
    [MATADD_MEMSET] = {.name = "memset", .help = "managed memory; the host zeroes C first"},
    [MATADD_NO_MEMSET] = {.name = "no-memset", .help = "managed memory; the GPU touches C first"},
    [MATADD_PREFETCH] = {.name = "prefetch", .help = "managed memory, prefetched to the GPU"},
    [MATADD_ADVISE] = {.name = "advise",
                       .help = "managed memory; A and B are read-mostly, and C prefers the GPU"},
    [MATADD_EXPLICIT] = {.name = "explicit", .help = "device memory, copied from pinned memory"},
    [MATADD_CPU] = {"cpu", "a loop on one core of the host", .ignores_shape = true,
                    .on_host = true},
    {0},
};

enum { PHASE_COLUMN = METRIC_PHASE | METRIC_COLUMN };

static const struct metric metrics[] = {
    {"initialise_seconds", "initialise", UNIT_SECONDS, BETTER_LOWER, PHASE_COLUMN,
     "allocating, and filling A and B on the host"},
    {"memset_seconds", "memset", UNIT_SECONDS, BETTER_LOWER, PHASE_COLUMN, "zeroing C on the host"},
    {"prefetch_seconds", "prefetch", UNIT_SECONDS, BETTER_LOWER, PHASE_COLUMN,
     "the prefetch, the advice or the copies to the GPU"},
    {"first_launch_seconds", "1st kernel", UNIT_SECONDS, BETTER_LOWER, PHASE_COLUMN,
     "the first kernel alone, with the page faults that it takes"},
    {"kernel_seconds", "resident", UNIT_SECONDS, BETTER_LOWER, PHASE_COLUMN,
     "the same kernel once the matrices are on the GPU"},
    {"read_back_seconds", "read back", UNIT_SECONDS, BETTER_LOWER, PHASE_COLUMN,
     "the host's first read of C, with any copy"},
    {"total_seconds", "total", UNIT_SECONDS, BETTER_LOWER, METRIC_COLUMN, "the sum of the phases"},
    {"first_kernel_seconds", "prefetch+1st", UNIT_SECONDS, BETTER_LOWER,
     METRIC_COLUMN | METRIC_HEADLINE, "from data ready on the host to the first kernel's end"},
    {"spread_ratio", "spread", UNIT_RATIO, BETTER_LOWER, METRIC_SPREAD,
     "the interquartile range of first_kernel_seconds over its median"},
    {"bytes_per_second", "resident rate", UNIT_BYTES_PER_SECOND, BETTER_HIGHER, METRIC_COLUMN,
     "12 bytes an element over the resident kernel's time"},
    {"peak_ratio", "of peak", UNIT_RATIO, BETTER_HIGHER, METRIC_PIN_SHARE,
     "the resident rate over the pin rate of the GPU's memory"},
    {"working_set_bytes", "working set", UNIT_BYTES, BETTER_NEITHER, METRIC_WORKING_SET,
     "the three matrices"},
    {"flops_per_byte", "intensity", UNIT_NUMBER, BETTER_NEITHER, METRIC_INTENSITY,
     "additions for each byte moved"},
    {"bytes_to_device", "to the GPU", UNIT_BYTES, BETTER_NEITHER, 0,
     "migrated to the GPU in one pass"},
    {"bytes_to_host", "to host", UNIT_BYTES, BETTER_NEITHER, 0, "migrated to the host in one pass"},
    {"gpu_page_faults", "GPU faults", UNIT_COUNT, BETTER_NEITHER, 0,
     "page faults on the GPU in one pass, as CUPTI counts them"},
    {"cpu_page_faults", "CPU faults", UNIT_COUNT, BETTER_NEITHER, 0,
     "page faults on the host in one pass"},
    {"mismatches", "mismatches", UNIT_COUNT, BETTER_LOWER, 0,
     "elements, over all passes, that differ from the CPU's in any bit"},
    {0},
};

static const struct example examples[] = {
    {"matadd-managed", "see what the memset, a prefetch and explicit copies change"},
    {"matadd-managed 13 --variant memset,no-memset", "ask it of matrices 2^13 a side"},
    {"matadd-managed -s 8192x1024 --variant prefetch --block 32x32,256x1,1x256",
     "compare block shapes"},
    {"matadd-managed --kernel mine.cu", "check and time your own kernel; --starter prints one"},
    {0},
};

bool matadd_read_exponent(struct job *job, struct error *error) {
    if (!job->argument) {
        return true;
    }
    if (job->size_count > 0) {
        return FAIL(error, ERROR_INPUT, "give the exponent '%s' or --size, not both",
                    job->argument);
    }
    uint64_t exponent = 0;
    if (!parse_count(job->argument, &exponent, error) || exponent > EXPONENT_LIMIT) {
        return FAIL(error, ERROR_INPUT,
                    "'%s' is not an exponent from 0 to %d: 12 means 2^12 a side, and --size takes "
                    "the side itself",
                    job->argument, EXPONENT_LIMIT);
    }
    job->sizes[job->size_count++] = (struct extent){.x = UINT64_C(1) << exponent};
    return true;
}

static bool validate(const struct job *job, const struct trial *trial, struct error *error) {
    return injection_fits(&job->inject, trial->size.x * height_of(trial->size), "elements", error);
}

static bool supports(const struct device *device, const struct job *job, const struct trial *trial,
                     struct error *error) {
    (void)job;
    if (is_managed(trial->variant) && !device->managed_memory) {
        return FAIL(error, ERROR_UNSUPPORTED, "this GPU has no managed memory");
    }
    if ((trial->variant == MATADD_PREFETCH || trial->variant == MATADD_ADVISE) &&
        !device->concurrent_managed_access) {
        return FAIL(error, ERROR_UNSUPPORTED,
                    "it needs concurrent managed access, which this GPU or system lacks");
    }
    return true;
}

static double seconds_needed(const struct job *job, const struct trial *trial) {
    const struct matadd_settings *settings = job->settings;
    double elements = (double)(trial->size.x * height_of(trial->size));
    double passes = (double)most_passes(settings->repeats);
    return 10 + passes * elements / SLOWEST_MATADD_ELEMENTS_PER_SECOND;
}

const struct workload matadd_managed_workload = {
    .name = "matadd-managed",
    .summary = "matrix addition in unified memory",
    .group = GROUP_LABS,
    .description =
        "Computes C = A + B with the matrices brought to the GPU in several ways, times each phase "
        "of each, and says what zeroing C on the host changes. Every pass is checked exactly "
        "against the CPU. Page faults and migrations are counted where CUPTI is installed. "
        "EXPONENT gives the side as a power of two: 12 means 4096.",
    .examples = examples,
    .options = options,
    .settings_size = sizeof(struct matadd_settings),
    .argument = "EXPONENT",
    .variants = variants,
    .metrics = metrics,
    .shows = SHOWS(ARITHMETIC),
    .size_kind = SIZE_SIDES,
    .default_size = MATADD_DEFAULT_SIZE,
    .max_size = UINT64_C(1) << EXPONENT_LIMIT,
    .precisions = PRECISION_BIT(PRECISION_FP32),
    .default_precisions = PRECISION_BIT(PRECISION_FP32),
    .inject_help = "an element's index, counted along the rows",
    .runs_together = true,
    .with_kernel = &matadd_exercise.workload,
    .prepare = matadd_read_exponent,
    .validate = validate,
    .seconds_needed = seconds_needed,
    .supports = supports,
    .run = experiment_run,
};
