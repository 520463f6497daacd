// links: verified, timed copies between every pair of GPUs.
#include "gpubench/scale.h"
#include "workloads/links/state.h"

#define SLOWEST_COPY_BYTES_PER_SECOND BY_BUILD(1e8, 1e6)

struct settings {
    bool loopback;
};

static const struct option_spec options[] = {
    {"loopback", 0, OPTION_FLAG, offsetof(struct settings, loopback),
     .help = "let two processes on the first GPU play the pair, to try the test with one GPU"},
    {0},
};

static const struct variant variants[] = {
    [LINKS_READ] = {.name = "read", .help = "each GPU reads the memory of each other GPU"},
    [LINKS_WRITE] = {.name = "write", .help = "each GPU writes to the memory of each other GPU"},
    [LINKS_ALL_TO_ALL] = {.name = "all-to-all",
                          .help = "every GPU writes to all the others at the same time",
                          .shares_links = true},
    {0},
};

static const struct metric metrics[] = {
    {"bytes_per_second", "rate", UNIT_BYTES_PER_SECOND, BETTER_HIGHER,
     METRIC_COLUMN | METRIC_HEADLINE, "the faster of the kernel and the copy engine, one way"},
    {"kernel_bytes_per_second", "by kernel", UNIT_BYTES_PER_SECOND, BETTER_HIGHER, METRIC_COLUMN,
     "the rate of a copy by a kernel"},
    {"engine_bytes_per_second", "by engine", UNIT_BYTES_PER_SECOND, BETTER_HIGHER, METRIC_COLUMN,
     "the rate of a copy by cudaMemcpyAsync"},
    {"total_bytes_per_second", "to all", UNIT_BYTES_PER_SECOND, BETTER_HIGHER, METRIC_COLUMN,
     "in all-to-all, the rate at which this GPU wrote to all its partners together"},
    {"link_bytes_per_second", "link", UNIT_BYTES_PER_SECOND, BETTER_NEITHER, METRIC_LINK_RATE,
     "what the links of the path can carry one way, before packet overhead"},
    {"link_ratio", "of link", UNIT_RATIO, BETTER_HIGHER, METRIC_COLUMN,
     "the rate over what the links can carry"},
    {"latency_seconds", "latency", UNIT_SECONDS, BETTER_LOWER, METRIC_COLUMN | METRIC_LATENCY,
     "the round trip of one read, or of one write and its fence"},
    {"words_verified", "verified", UNIT_COUNT, BETTER_NEITHER, 0,
     "32-bit words that were checked where they arrived"},
    {"mismatches", "mismatches", UNIT_COUNT, BETTER_LOWER, METRIC_COLUMN,
     "32-bit words that arrived wrong"},
    {0},
};

static const struct example examples[] = {
    {"links", "test every pair of GPUs in the node"},
    {"links -d 2,5 -s 1G", "test one pair with larger copies"},
    {"links -o links.html", "draw the rates as a heat map"},
    {"links --loopback", "try the test on a machine with one GPU"},
    {0},
};

static bool prepare(struct job *job, struct error *error) {
    (void)error;
    job->loopback = ((const struct settings *)job->settings)->loopback;
    return true;
}

static bool validate(const struct job *job, const struct trial *trial, struct error *error) {
    (void)job;
    return trial->size.x > 0 ||
           FAIL(error, ERROR_INPUT,
                "--size: give a number of bytes, such as 64M, since both GPUs of a pair need the "
                "same size");
}

// Eight GPUs on PCIe make about 400 copies of each variant, one after another.
static double seconds_needed(const struct job *job, const struct trial *trial) {
    double bytes = job->size_count > 0 ? (double)trial->size.x : (double)LINKS_BYTES_PER_LINK;
    return 100 * bytes / SLOWEST_COPY_BYTES_PER_SECOND;
}

const struct workload links_workload = {
    .name = "links",
    .summary = "verified copies between every pair of GPUs",
    .description =
        "Reads and writes between every pair of GPUs, by kernel and by copy engine, and then has "
        "all of them write to one another at once. Every word is checked where it arrives. A pair "
        "fails if it gives wrong data, or if it is much slower than its links or than similar "
        "pairs "
        "in the node. Where the bad pairs have one GPU in common, that GPU fails and its partners "
        "pass. Without --size, a pair with few links makes smaller copies than the default.",
    .examples = examples,
    .options = options,
    .settings_size = sizeof(struct settings),
    .variants = variants,
    .metrics = metrics,
    .shows = SHOWS(PEER_LINKS),
    .size_kind = SIZE_BYTES,
    .default_size = BY_BUILD("256M", "32K"),
    .max_size = 16 * GIB,
    .inject_help = "ignored",
    .all_gpus_by_default = true,
    .reads_sensors = true,
    .needs_other_gpus = true,
    .runs_together = true,
    .prepare = prepare,
    .validate = validate,
    .seconds_needed = seconds_needed,
    .run = links_run,
};
