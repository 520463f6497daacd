// Runs, times and checks each variant of vecsub.
#include "core/clock.h"
#include "core/elements.h"
#include "core/parallel.h"
#include "core/random.h"
#include "gpu/timing.h"
#include "workloads/vecsub/vecsub.h"
#include "workloads/vecsub/verify.h"

#include <string.h>

enum {
    VECTORS = 3,
    CHUNK = 4096, // elements that the host handles between looks for a stop request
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
    struct vectors host, device;
    struct partition partition; // of the trial under way
};

// One allocation holds a, b and c, each aligned, with guard zones between and around them.
static uint64_t vector_stride(uint64_t length) {
    return round_up(length, GUARD_ELEMENTS) + GUARD_ELEMENTS;
}

static struct vectors place_vectors(float *memory, uint64_t length) {
    float *a = memory + GUARD_ELEMENTS;
    return (struct vectors){a, a + vector_stride(length), a + 2 * vector_stride(length)};
}

static bool allocate_vectors(struct subtraction *work) {
    struct gpu *gpu = work->run->gpu;
    uint64_t bytes = (GUARD_ELEMENTS + VECTORS * vector_stride(work->length)) * sizeof(float);
    float *memory = NULL;
    TRY(gpu_allocate(gpu, &memory, bytes));
    TRY(gpu_fill(gpu, memory, GUARD_BYTE, bytes));
    work->device = place_vectors(memory, work->length);
    TRY(gpu_allocate_pinned(gpu, &memory, bytes));
    work->host = place_vectors(memory, work->length);
    return true;
}

static void make_input_range(void *context, uint64_t begin, uint64_t end) {
    const struct subtraction *work = context;
    const uint64_t a_key = random_key(work->run->job->seed, 0);
    const uint64_t b_key = random_key(work->run->job->seed, 1);
    for (uint64_t i = begin; i < end; i++) {
        work->host.a[i] = random_float(a_key, i);
        work->host.b[i] = random_float(b_key, i);
    }
}

static bool make_inputs(struct subtraction *work) {
    const uint64_t band = 16 * MIB;
    for (uint64_t first = 0; first < work->length; first += band) {
        TRY(run_continues(work->run));
        parallel_for(first, min_u64(first + band, work->length), 2, make_input_range, work);
    }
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

static bool compare_with_cpu(const struct subtraction *work, struct result *result) {
    const struct vectors *host = &work->host;
    float expected[CHUNK];
    uint64_t mismatches = 0;
    for (uint64_t first = 0; first < work->length; first += CHUNK) {
        TRY(run_continues(work->run));
        size_t count = min_u64(CHUNK, work->length - first);
        subtract_chunk(host->a + first, host->b + first, expected, count);
        mismatches += elements_compare(result, first, expected, host->c + first, count);
    }
    elements_judge(result, mismatches, work->length);
    return true;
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
    const struct vectors *host = &work->host;
    double samples[CPU_REPEATS];
    size_t count = 0;
    double deadline = clock_seconds() + CPU_SECONDS_LIMIT;
    memset(host->c, POISON_BYTE, work->bytes);
    do {
        double start = clock_seconds();
        for (uint64_t first = 0; first < work->length; first += CHUNK) {
            TRY(first % MIB != 0 || run_continues(work->run));
            subtract_chunk(host->a + first, host->b + first, host->c + first, work->length - first);
        }
        samples[count++] = clock_seconds() - start;
    } while (count < CPU_REPEATS && clock_seconds() < deadline);

    struct summary seconds = summarise(samples, count);
    record_rate(work, result, seconds);
    result_metric(result, "total_seconds", seconds.median);
    injection_strike_host(&work->run->job->inject, host->c, work->length);
    return compare_with_cpu(work, result);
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
    TRY(timed_copy(gpu, work->device.a, work->host.a, work->bytes, &upload));
    TRY(timed_copy(gpu, work->device.b, work->host.b, work->bytes, &upload));
    TRY(gpu_time(gpu, &timed, &kernel));
    if (inject->wanted) {
        TRY(gpu_flip_bits(gpu, work->device.c + injection_place(inject, work->length),
                          INJECTED_BIT));
    }
    TRY(timed_copy(gpu, work->host.c - GUARD_ELEMENTS, guarded, guarded_bytes, &download));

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
    uint32_t *counts = (uint32_t *)work->host.c;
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
    verify_guards(result, work->host.c, work->length);
    return compare_with_cpu(work, result);
}

bool vecsub_run(struct run *run, struct trial *const *trials, size_t count) {
    uint64_t length = trials[0]->size.x;
    struct subtraction work = {.run = run, .length = length, .bytes = length * sizeof(float)};
    run_phase(run, "making inputs");
    TRY(allocate_vectors(&work));
    TRY(make_inputs(&work));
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
