// vecsub: c = a - b under several partitions of the vector among blocks.
#include "workloads/vecsub/vecsub.h"

#include "core/elements.h"
#include "gpubench/scale.h"

#include <inttypes.h>

#define SLOWEST_VECSUB_ELEMENTS_PER_SECOND BY_BUILD(1e7, 2e3)

enum {
    MAP_DEFAULT_LENGTH = 48,
    MAP_LENGTH_LIMIT = 4096,
    // A kernel cannot be cancelled, and one thread takes about half a second over this many.
    THREAD_ELEMENTS_LIMIT = 1 << 20,
};

static const struct option_spec options[] = {
    {.name = "run",
     .kind = OPTION_COUNT,
     .offset = offsetof(struct vecsub_settings, run),
     .argument = "N",
     .preset = "6",
     .min = 1,
     .max = UINT32_MAX,
     .help = "elements that a block takes (in sections, from each section)"},
    {.name = "sections",
     .kind = OPTION_COUNT,
     .offset = offsetof(struct vecsub_settings, sections),
     .argument = "M",
     .preset = "3",
     .min = 1,
     .max = UINT32_MAX,
     .help = "equal sections that the variant sections cuts the vector into"},
    {.name = "threads",
     .kind = OPTION_SHAPES,
     .argument = "LIST",
     .preset = "1",
     .min = 1,
     .max = 1024,
     .help = "threads in a block of the three partitions"},
    {.name = "map",
     .kind = OPTION_FLAG,
     .offset = offsetof(struct vecsub_settings, map),
     .help = "print which block wrote each element of a short vector (48 unless --size is given)"},
    {0},
};

static const struct variant variants[] = {
    [VECSUB_CPU] = {"cpu", "a loop on one core of the host", .ignores_shape = true,
                    .on_host = true},
    [VECSUB_CONTIGUOUS] = {.name = "contiguous", .help = "a block takes N neighbouring elements"},
    [VECSUB_HALVES] = {.name = "halves", .help = "a block takes half of its N from each half"},
    [VECSUB_SECTIONS] = {.name = "sections", .help = "a block takes N from each of M sections"},
    [VECSUB_TUNED] = {"tuned", "coalesced, 16 bytes a thread", .ignores_shape = true},
    {0},
};

static const struct metric metrics[] = {
    {"blocks", "blocks", UNIT_COUNT, BETTER_NEITHER, METRIC_COLUMN, "blocks in the grid"},
    {"threads_per_block", "threads", UNIT_COUNT, BETTER_NEITHER, METRIC_COLUMN,
     "threads in each block"},
    {"upload_seconds", "upload", UNIT_SECONDS, BETTER_LOWER, METRIC_PHASE,
     "copying a and b from pinned memory"},
    {"kernel_seconds", "kernel", UNIT_SECONDS, BETTER_LOWER, METRIC_COLUMN | METRIC_PHASE,
     "the median time of the subtraction alone"},
    {"download_seconds", "download", UNIT_SECONDS, BETTER_LOWER, METRIC_PHASE, "copying c back"},
    {"total_seconds", "end to end", UNIT_SECONDS, BETTER_LOWER, METRIC_COLUMN,
     "upload, kernel and download"},
    {"bytes_per_second", "rate", UNIT_BYTES_PER_SECOND, BETTER_HIGHER,
     METRIC_COLUMN | METRIC_HEADLINE, "12 bytes an element over the kernel's time"},
    {"peak_ratio", "of peak", UNIT_RATIO, BETTER_HIGHER, METRIC_COLUMN | METRIC_PIN_SHARE,
     "the rate over the pin rate of the GPU's memory"},
    {"spread_ratio", "spread", UNIT_RATIO, BETTER_LOWER, METRIC_SPREAD,
     "the interquartile range of the kernel's time over its median"},
    {"working_set_bytes", "working set", UNIT_BYTES, BETTER_NEITHER, METRIC_WORKING_SET,
     "device memory that the kernel touches"},
    {"flops_per_byte", "intensity", UNIT_NUMBER, BETTER_NEITHER, METRIC_INTENSITY,
     "subtractions for each byte moved"},
    {"mismatches", "differing", UNIT_COUNT, BETTER_LOWER, METRIC_COLUMN,
     "elements that differ from the CPU's in any bit"},
    {"guard_writes", "overruns", UNIT_COUNT, BETTER_LOWER, 0,
     "elements written in the guard zones on either side of c"},
    {"not_written_once", "not once", UNIT_COUNT, BETTER_LOWER, 0,
     "elements that were written never, or more than once"},
    {0},
};

static const struct example examples[] = {
    {"vecsub", "compare the CPU, the three partitions and the tuned kernel"},
    {"vecsub --starter > mine.cu", "save a kernel to start from"},
    {"vecsub --kernel mine.cu", "check and time your own kernel"},
    {"vecsub --map --run 4", "see which block takes which element"},
    {"vecsub -s 16M --variant contiguous --run 1024 --threads 1,32,256",
     "see what more threads in a block gain"},
    {"vecsub -s 1K..256M --variant tuned", "find the size at which the memory sets the pace"},
    {0},
};

struct partition vecsub_partition(const struct job *job, const struct trial *trial) {
    const struct vecsub_settings *settings = job->settings;
    return (struct partition){
        .variant = (enum vecsub_variant)trial->variant,
        .length = trial->size.x,
        .run = settings->run,
        .sections = settings->sections,
        .threads = trial->variant == VECSUB_TUNED ? VECSUB_TUNED_THREADS : (unsigned)trial->shape.x,
    };
}

static bool prepare(struct job *job, struct error *error) {
    (void)error;
    const struct vecsub_settings *settings = job->settings;
    if (settings->map && job->size_count == 0) {
        job->sizes[job->size_count++] = (struct extent){.x = MAP_DEFAULT_LENGTH};
    }
    return true;
}

// Threads beyond a run's length have nothing to take.
static uint64_t elements_per_thread(const struct partition *partition) {
    uint64_t runs = partition->variant == VECSUB_SECTIONS ? partition->sections : 1;
    runs = min_u64(runs, partition->length);
    uint64_t run = min_u64(partition->run, divide_up(partition->length, runs));
    return runs * divide_up(run, partition->threads);
}

static bool validate(const struct job *job, const struct trial *trial, struct error *error) {
    const struct vecsub_settings *settings = job->settings;
    struct partition partition = vecsub_partition(job, trial);
    if (settings->map && partition.length > MAP_LENGTH_LIMIT) {
        return FAIL(error, ERROR_INPUT,
                    "--map shows at most %d elements, not %" PRIu64 ": give a smaller --size",
                    MAP_LENGTH_LIMIT, partition.length);
    }
    if (!variants[trial->variant].ignores_shape &&
        elements_per_thread(&partition) > THREAD_ELEMENTS_LIMIT) {
        return FAIL(error, ERROR_INPUT,
                    "in %s one thread would take %" PRIu64 " elements and the limit is %d: "
                    "lower --run or --sections, or raise --threads",
                    variants[trial->variant].name, elements_per_thread(&partition),
                    THREAD_ELEMENTS_LIMIT);
    }
    return injection_fits(&job->inject, partition.length, "elements", error);
}

static bool supports(const struct device *device, const struct job *job, const struct trial *trial,
                     struct error *error) {
    struct partition partition = vecsub_partition(job, trial);
    if (!variants[trial->variant].ignores_shape &&
        partition_blocks(&partition) > (uint64_t)device->max_grid[0]) {
        return FAIL(error, ERROR_UNSUPPORTED,
                    "it needs %" PRIu64 " blocks and this GPU launches at most %d: raise --run",
                    partition_blocks(&partition), device->max_grid[0]);
    }
    return true;
}

static double seconds_needed(const struct job *job, const struct trial *trial) {
    (void)job;
    return 10 + (double)trial->size.x / SLOWEST_VECSUB_ELEMENTS_PER_SECOND;
}

const struct workload vecsub_workload = {
    .name = "vecsub",
    .summary = "vector subtraction under several partitions",
    .group = GROUP_LABS,
    .description =
        "Computes c = a - b with the vector shared out among blocks in several ways, and shows "
        "what each way costs. Every element is compared exactly with the CPU's and must be "
        "written exactly once; guard zones catch a write past either end.",
    .examples = examples,
    .options = options,
    .settings_size = sizeof(struct vecsub_settings),
    .variants = variants,
    .metrics = metrics,
    .shows = SHOWS(ARITHMETIC),
    .size_kind = SIZE_LENGTH,
    .default_size = "62000",
    .max_size = 1024 * GIB,
    .precisions = PRECISION_BIT(PRECISION_FP32),
    .default_precisions = PRECISION_BIT(PRECISION_FP32),
    .inject_help = "an element's index",
    .runs_together = true,
    .with_kernel = &vecsub_exercise.workload,
    .prepare = prepare,
    .validate = validate,
    .seconds_needed = seconds_needed,
    .supports = supports,
    .run = vecsub_run,
};
