// Runs, times and checks each variant of vecsub.
#include "core/clock.h"
#include "core/elements.h"
#include "gpu/timing.h"
#include "workloads/vecsub/reference.h"
#include "workloads/vecsub/vecsub.h"
#include "workloads/vecsub/verify.h"

#include <string.h>

enum {
    VECTORS = 3,
    CHUNK = 4096,
    CPU_REPEATS = 15,
};

static const double CPU_SECONDS_LIMIT = 0.25;
static const double TYPICAL_LAUNCH_SECONDS = 5e-6;

struct vectors {
    float *a, *b, *c;
};

struct subtraction {
    struct run *run;
    uint64_t length;
    uint64_t bytes; // of one vector
    struct vectors device;
    float *host;                // pinned memory is slow to get, so a, b and c take turns in it
    struct partition partition; // of the trial under way
};

// One allocation holds a, b and c, each aligned, with guard zones between and around them.
static uint64_t vector_stride(uint64_t length) {
    return round_up(length, GUARD_ELEMENTS) + GUARD_ELEMENTS;
}

static bool allocate_vectors(struct subtraction *work) {
    struct gpu *gpu = work->run->gpu;
    const uint64_t stride = vector_stride(work->length);
    const uint64_t bytes = (GUARD_ELEMENTS + VECTORS * stride) * sizeof(float);
    float *memory = NULL;
    TRY(gpu_allocate(gpu, &memory, bytes));
    TRY(gpu_fill(gpu, memory, GUARD_BYTE, bytes));
    float *a = memory + GUARD_ELEMENTS;
    work->device = (struct vectors){a, a + stride, a + 2 * stride};
    TRY(gpu_allocate_pinned(gpu, &memory, (GUARD_ELEMENTS + stride) * sizeof(float)));
    work->host = memory + GUARD_ELEMENTS;
    return true;
}

// A whole chunk has a fixed count, which lets the compiler use vector instructions at -O2.
static void subtract_chunk(const float *restrict a, const float *restrict b, float *restrict c,
                           uint64_t remaining) {
    if (remaining >= CHUNK) {
        for (size_t i = 0; i < CHUNK; i++) {
            c[i] = a[i] - b[i];
        }
        return;
    }
    for (size_t i = 0; i < remaining; i++) {
        c[i] = a[i] - b[i];
    }
}

static double record_rate(const struct subtraction *work, struct result *result,
                          struct summary seconds) {
    double rate = (double)(VECTORS * work->bytes) / seconds.median;
    result_metric(result, "kernel_seconds", seconds.median);
    result_metric(result, "spread_ratio", seconds.spread);
    result_metric(result, "bytes_per_second", rate);
    return rate;
}

static bool run_on_cpu(const struct subtraction *work, struct result *result) {
    struct gpu *gpu = work->run->gpu;
    const size_t mark = gpu_mark(gpu);
    struct vectors host = {.c = work->host};
    TRY(gpu_allocate_host(gpu, &host.a, 2 * work->bytes));
    host.b = host.a + work->length;
    TRY(make_input(work->run, INPUT_A, host.a, work->length));
    TRY(make_input(work->run, INPUT_B, host.b, work->length));

    double samples[CPU_REPEATS];
    size_t count = 0;
    double deadline = clock_seconds() + CPU_SECONDS_LIMIT;
    memset(host.c, POISON_BYTE, work->bytes);
    do {
        double start = clock_seconds();
        for (uint64_t first = 0; first < work->length; first += CHUNK) {
            TRY(first % MIB != 0 || run_continues(work->run));
            subtract_chunk(host.a + first, host.b + first, host.c + first, work->length - first);
        }
        samples[count++] = clock_seconds() - start;
    } while (count < CPU_REPEATS && clock_seconds() < deadline);

    struct summary seconds = summarise(samples, count);
    record_rate(work, result, seconds);
    result_metric(result, "total_seconds", seconds.median);
    injection_strike_host(&work->run->job->inject, host.c, work->length);
    return compare_with_cpu(work->run, host.c, work->length, result) && gpu_release_to(gpu, mark);
}

static bool poison_output(struct gpu *gpu, void *context) {
    const struct subtraction *work = context;
    return gpu_fill(gpu, work->device.c, POISON_BYTE, work->bytes);
}

static bool queue_kernel(struct gpu *gpu, void *context) {
    const struct subtraction *work = context;
    const struct vectors *device = &work->device;
    return GPU_OK(
        gpu, launch_vecsub(&work->partition, device->a, device->b, device->c, NULL, gpu->stream));
}

// Adds the copy's time to `seconds`.
static bool timed_copy(struct gpu *gpu, void *to, const void *from, uint64_t bytes,
                       double *seconds) {
    TRY(gpu_wait(gpu));
    double start = clock_seconds();
    TRY(gpu_copy(gpu, to, from, bytes));
    *seconds += clock_seconds() - start;
    return true;
}

// Leaves the last timed repeat's c, with its guard zones, on the host.
static bool subtract_on_gpu(struct subtraction *work, struct result *result) {
    struct gpu *gpu = work->run->gpu;
    const struct injection *inject = &work->run->job->inject;
    float *guarded = work->device.c - GUARD_ELEMENTS;
    uint64_t guarded_bytes = work->bytes + 2 * sizeof(float[GUARD_ELEMENTS]);
    double upload = 0;
    double download = 0;
    struct summary kernel;
    struct timed_work timed = {.before = poison_output, .queue = queue_kernel, .context = work};

    TRY(gpu_fill(gpu, guarded, GUARD_BYTE, guarded_bytes));
    TRY(make_input(work->run, INPUT_A, work->host, work->length));
    TRY(timed_copy(gpu, work->device.a, work->host, work->bytes, &upload));
    TRY(make_input(work->run, INPUT_B, work->host, work->length));
    TRY(timed_copy(gpu, work->device.b, work->host, work->bytes, &upload));
    TRY(gpu_time(gpu, &timed, &kernel));
    if (inject->wanted) {
        TRY(gpu_flip_bits(gpu, work->device.c + injection_place(inject, work->length),
                          INJECTED_BIT));
    }
    TRY(timed_copy(gpu, work->host - GUARD_ELEMENTS, guarded, guarded_bytes, &download));

    double rate = record_rate(work, result, kernel);
    result_metric(result, "peak_ratio", rate / gpu->device.peak_bytes_per_second);
    result_metric(result, "upload_seconds", upload);
    result_metric(result, "download_seconds", download);
    result_metric(result, "total_seconds", upload + kernel.median + download);
    return true;
}

// The counts take the place of c, and the differences overwrite a, which is uploaded afterwards.
static bool count_writes(const struct subtraction *work, struct result *result) {
    struct gpu *gpu = work->run->gpu;
    const struct vecsub_settings *settings = work->run->job->settings;
    uint32_t *counts = (uint32_t *)work->host;
    TRY(gpu_fill(gpu, work->device.c, 0, work->bytes));
    GPU_TRY(gpu, launch_vecsub(&work->partition, work->device.a, work->device.b, work->device.a,
                               (uint32_t *)work->device.c, gpu->stream));
    TRY(gpu_copy(gpu, counts, work->device.c, work->bytes));
    verify_write_counts(result, counts, work->length);
    if (settings->map) {
        describe_owners(result, counts, work->length);
    }
    return true;
}

static void describe_launch(const struct subtraction *work, struct result *result) {
    const struct partition *partition = &work->partition;
    if (partition->variant != VECSUB_TUNED) {
        value_set(result->params, "run", value_integer((int64_t)partition->run));
    }
    if (partition->variant == VECSUB_SECTIONS) {
        value_set(result->params, "sections", value_integer((int64_t)partition->sections));
    }
    result_metric(result, "blocks", (double)partition_blocks(partition));
    result_metric(result, "threads_per_block", partition->threads);
    result_metric(result, "working_set_bytes", (double)(VECTORS * work->bytes));
    result_metric(result, "flops_per_byte", 1.0 / (VECTORS * sizeof(float)));
}

static void note_what_is_measured(const struct subtraction *work, struct result *result) {
    const struct device *device = &work->run->gpu->device;
    const double launch_bytes = TYPICAL_LAUNCH_SECONDS * device->peak_bytes_per_second / VECTORS;
    if ((double)work->bytes < launch_bytes) {
        result_note(result,
                    "A size under %.0f measures the cost of launching a kernel and its "
                    "blocks, not the memory: try --size 256M.",
                    launch_bytes / sizeof(float));
    } else if (work->bytes < device->l2_bytes) {
        result_note(result,
                    "A size under %.0f measures the cache as well as the memory, since c "
                    "fits in the L2: try --size 256M.",
                    (double)device->l2_bytes / sizeof(float));
    }
}

static bool run_on_gpu(struct subtraction *work, struct trial *trial) {
    struct result *result = &trial->result;
    work->partition = vecsub_partition(work->run->job, trial);
    describe_launch(work, result);
    note_what_is_measured(work, result);
    TRY(count_writes(work, result));
    if (result->status == STATUS_FAIL) {
        run_publish(work->run, trial);
    }
    TRY(subtract_on_gpu(work, result));
    verify_guards(result, work->host, work->length);
    return compare_with_cpu(work->run, work->host, work->length, result);
}

bool vecsub_run(struct run *run, struct trial *const *trials, size_t count) {
    uint64_t length = trials[0]->size.x;
    struct subtraction work = {.run = run, .length = length, .bytes = length * sizeof(float)};
    TRY(allocate_vectors(&work));
    for (size_t i = 0; i < count; i++) {
        struct trial *trial = trials[i];
        run_phase(run, "%s", run->job->workload->variants[trial->variant].name);
        TRY(trial->variant == VECSUB_CPU ? run_on_cpu(&work, &trial->result)
                                         : run_on_gpu(&work, trial));
        run_finish(run, trial);
        run_progress(run, (double)(i + 1) / (double)count);
    }
    return true;
}
