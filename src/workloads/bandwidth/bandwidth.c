// bandwidth: verified copies from pinned host memory to the device, back, and on the device.
#include "core/elements.h"
#include "gpubench/scale.h"
#include "workloads/bandwidth/copies.h"

#define SLOWEST_COPY_BYTES_PER_SECOND BY_BUILD(1e8, 1e6)

static const struct variant variants[] = {
    [HOST_TO_DEVICE] = {.name = "host-to-device", .help = "from pinned host memory to the GPU"},
    [DEVICE_TO_HOST] = {.name = "device-to-host", .help = "from the GPU to pinned host memory"},
    [DEVICE_TO_DEVICE] = {.name = "device-to-device",
                          .help = "within the GPU's memory",
                          .only_moves_memory = true,
                          .shows = SHOWS(MEMORY) | SHOWS(SPEED)},
    {0},
};

static const struct metric metrics[] = {
    {"bytes_copied", "copied", UNIT_BYTES, BETTER_NEITHER, 0, "the size of one copy"},
    {"copy_seconds", "time", UNIT_SECONDS, BETTER_LOWER, METRIC_COLUMN,
     "the median time of one copy"},
    {"bytes_per_second", "rate", UNIT_BYTES_PER_SECOND, BETTER_HIGHER,
     METRIC_COLUMN | METRIC_HEADLINE, "on the device, bytes read plus bytes written"},
    {"together_bytes_per_second", "all at once", UNIT_BYTES_PER_SECOND, BETTER_HIGHER,
     METRIC_COLUMN, "this GPU's rate while all the others copy with the host too"},
    {"link_ratio", "of link", UNIT_RATIO, BETTER_HIGHER, METRIC_COLUMN,
     "the rate over that of the PCIe link at its best"},
    {"peak_ratio", "of peak", UNIT_RATIO, BETTER_HIGHER, METRIC_COLUMN | METRIC_PIN_SHARE,
     "a device copy's rate over the pin rate of the GPU's memory"},
    {"spread_ratio", "spread", UNIT_RATIO, BETTER_LOWER, METRIC_COLUMN | METRIC_SPREAD,
     "the interquartile range of a copy's time over its median"},
    {"working_set_bytes", "working set", UNIT_BYTES, BETTER_NEITHER, METRIC_WORKING_SET,
     "device memory that a device copy touches"},
    {"mismatches", "mismatches", UNIT_COUNT, BETTER_LOWER, METRIC_COLUMN,
     "32-bit words that arrived wrong"},
    {0},
};

static const struct example examples[] = {
    {"bandwidth", "measure all three directions on every GPU"},
    {"bandwidth -d 0 -s 4K..1G --variant host-to-device", "find the size that fills the link"},
    {0},
};

// A share of free memory becomes a size only on the GPU, where this is asked again.
static bool validate(const struct job *job, const struct trial *trial, struct error *error) {
    return trial->size.x == 0 || injection_fits(&job->inject, trial->size.x, "bytes", error);
}

static double seconds_needed(const struct job *job, const struct trial *trial) {
    (void)job;
    const double largest_memory = 300e9;
    double bytes = (double)trial->size.x + trial->size.share * largest_memory / 2;
    return 10 + bytes / SLOWEST_COPY_BYTES_PER_SECOND;
}

const struct workload bandwidth_workload = {
    .name = "bandwidth",
    .summary = "verified copies: host to device, back, and on the device",
    .description =
        "Times copies of random data and checks every word where it arrives. It reads the PCIe "
        "link while it copies, and warns if the link is narrower or slower than it can be. Several "
        "GPUs first take turns to copy with the host, and then all copy at once. A "
        "--size given as a share of free memory is split between source and destination.",
    .examples = examples,
    .options = (const struct option_spec[]){{0}},
    .variants = variants,
    .metrics = metrics,
    .shows = SHOWS(HOST_LINK),
    .size_kind = SIZE_BYTES,
    .default_size = BY_BUILD("256M", "4M"),
    .max_size = 1024 * GIB,
    .inject_help = "a byte offset, or last",
    .all_gpus_by_default = true,
    .runs_together = true,
    .validate = validate,
    .seconds_needed = seconds_needed,
    .run = copies_run,
};
