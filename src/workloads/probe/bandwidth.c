// How fast all SMs together read a working set. Every word that is read goes into a checksum.
#include "core/elements.h"
#include "core/random.h"
#include "core/units.h"
#include "gpu/timing.h"
#include "gpubench/scale.h"
#include "workloads/probe/curve.h"
#include "workloads/probe/memory_kernels.h"

#define PROBE_READ_BYTES_PER_SM BY_BUILD(64 * MIB, 64 * KIB)

enum { REPEATS = 5, STREAMING_THREADS = 256, STREAMING_STEPS = 4 };

struct read_test {
    struct read_work work;
    uint64_t laps; // of the working set, by all blocks in one launch
    uint64_t launches;
};

static struct read_test plan_reading(const struct device *device, uint64_t bytes,
                                     bool from_shared) {
    const uint64_t sms = (uint64_t)device->sm_count;
    struct read_test plan = {.work.bytes = bytes};
    struct read_work *work = &plan.work;
    if (bytes <= device->shared_bytes_per_sm) {
        // The L1 is about that large. Each SM goes round the whole set by itself.
        work->path = from_shared ? READ_SHARED : READ_THROUGH_L1;
        const uint64_t bytes_a_block = max_u64(bytes, PROBE_READ_BYTES_PER_SM);
        work->blocks = (unsigned)sms;
        work->threads = (unsigned)device->max_threads_per_block;
        work->steps = (unsigned)(bytes_a_block / READ_BYTES / READS_A_STEP / work->threads);
        work->block_stride = (unsigned)round_up(bytes / READ_BYTES / sms, work->threads);
        plan.laps = sms * (bytes_a_block / bytes);
    } else {
        // Short blocks in the order of their addresses: a word is read again only a lap later. They
        // bypass the L1, whose hits and merged requests would pass for the speed of the L2.
        work->path = READ_PAST_L1;
        work->threads = STREAMING_THREADS;
        work->steps = STREAMING_STEPS;
        work->block_stride = STREAMING_THREADS * STREAMING_STEPS * READS_A_STEP;
        plan.laps = divide_up(sms * PROBE_READ_BYTES_PER_SM, bytes);
        work->blocks = (unsigned)(plan.laps * bytes / READ_BYTES / work->block_stride);
    }
    return plan;
}

static bool queue(struct gpu *gpu, void *context) {
    struct read_test *reading = context;
    reading->launches++;
    return GPU_OK(gpu, launch_read(&reading->work, gpu->stream));
}

static uint64_t first_word(const struct run *run) {
    return random_key(run->job->seed, PROBE_BANDWIDTH);
}

static bool measure(const struct curve *curve, uint64_t bytes, bool from_shared, double *rate) {
    struct gpu *gpu = curve->run->gpu;
    struct read_test reading = plan_reading(&gpu->device, bytes, from_shared);
    reading.work.data = curve->data;
    reading.work.sums = curve->answer;
    uint64_t sums[SUM_SLOTS];
    struct summary seconds;
    const struct timed_work timed = {.queue = queue, .context = &reading, .repeats = REPEATS};
    TRY(gpu_fill(gpu, curve->answer, 0, sizeof sums));
    TRY(gpu_time(gpu, &timed, &seconds));
    TRY(gpu_copy(gpu, sums, curve->answer, sizeof sums));

    const uint64_t words = bytes / sizeof(uint64_t);
    const uint64_t lap_sum = words * first_word(curve->run) + words / 2 * (words - 1) * WORD_STEP;
    uint64_t difference = reading.launches * reading.laps * lap_sum;
    for (size_t i = 0; i < SUM_SLOTS; i++) {
        difference -= sums[i];
    }
    result_metric(curve->result, "mismatches", difference != 0);
    if (difference != 0) {
        result_judge(curve->result, STATUS_FAIL, "the sum of %s read from %s memory is wrong",
                     quantity((double)bytes, UNIT_BYTES).text, from_shared ? "shared" : "global");
    }
    *rate = (double)(reading.laps * bytes) / seconds.median;
    return true;
}

static bool prepare_data(struct curve *curve, struct extent size) {
    struct run *run = curve->run;
    struct gpu *gpu = run->gpu;
    TRY(curve_allocate(curve, size));
    GPU_TRY(gpu, launch_fill_words(curve->data, curve->largest / sizeof(uint64_t), first_word(run),
                                   gpu->stream));
    return !run->job->inject.wanted || gpu_flip_bits(gpu, curve->data, INJECTED_BIT);
}

bool probe_bandwidth(struct run *run, struct trial *trial) {
    struct curve curve = {run, &trial->result, "bytes_per_second", .measure = measure};
    return prepare_data(&curve, trial->size) && curve_measure(&curve);
}

bool probe_main_memory(struct run *run, struct trial *trial) {
    struct curve curve = {run, &trial->result, "bytes_per_second", .measure = measure};
    double rate = 0;
    TRY(prepare_data(&curve, trial->size));
    if (curve_reaches_main_memory(&curve)) {
        TRY(measure(&curve, curve.largest, false, &rate));
        result_metric(curve.result, curve.metric, rate);
    }
    return true;
}
