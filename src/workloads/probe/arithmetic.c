// Times the arithmetic kernels, and checks every thread's total.
#include "workloads/probe/arithmetic.h"

#include "core/clock.h"
#include "core/elements.h"
#include "core/peaks.h"
#include "core/random.h"
#include "gpu/timing.h"
#include "gpubench/scale.h"
#include "workloads/probe/probe.h"

#include <math.h>
#include <stdlib.h>

#define PROBE_BLOCKS_PER_SM BY_BUILD(48, 1)
#define BURST_BLOCKS_PER_SM BY_BUILD(8, 1)
#define BURST_SECONDS BY_BUILD(1e-4, 0.0)
#define BURST_REPEATS BY_BUILD(3, 1)
// Simulated time does not follow the number of SMs or their clock.
#define FP32_PEAK(device) BY_BUILD(device_fp32_peak(device), 54e9)

// Hopper adds fp8 products in 13 bits or so, and after this many trips a sum has 12.
enum { TRIPS_LIMIT = 256, REPEATS = 7 };

static const double LAUNCH_SECONDS_LIMIT = 0.02;

// From the slowest instruction to the fastest.
static const struct {
    const struct arithmetic_kernel *kernel;
    int least_capability, most_capability;
} KERNELS[] = {
    {&probe_fma, 0, INT32_MAX},       {&probe_mma_sm75, 75, 79}, {&probe_mma_sm80, 80, INT32_MAX},
    {&probe_mma_sm89, 89, INT32_MAX}, {&probe_wgmma, 90, 90},
};

static bool runs_on(size_t index, const struct device *device, enum precision precision) {
    const struct arithmetic_kernel *kernel = KERNELS[index].kernel;
    return kernel->launch && kernel->precisions & PRECISION_BIT(precision) &&
           device->compute_capability >= KERNELS[index].least_capability &&
           device->compute_capability <= KERNELS[index].most_capability;
}

// NULL where there is none.
static const struct arithmetic_kernel *fastest_kernel(const struct device *device,
                                                      enum precision precision) {
    const struct arithmetic_kernel *fastest = NULL;
    for (size_t i = 0; i < COUNT_OF(KERNELS); i++) {
        fastest = runs_on(i, device, precision) ? KERNELS[i].kernel : fastest;
    }
    return fastest;
}

bool probe_has_format(const struct device *device, enum precision precision, struct error *error) {
    return fastest_kernel(device, precision) ||
           FAIL(error, ERROR_UNSUPPORTED, "probe has no %s kernel for this GPU",
                precision_name(precision));
}

static unsigned numbers_in_word(enum precision precision) {
    return (unsigned)max_u64(sizeof(uint32_t) / precision_bytes(precision), 1);
}

static uint32_t encode(enum precision precision, int number) {
    const unsigned bits = 32 / numbers_in_word(precision);
    if (precision == PRECISION_INT8 || number == 0) {
        return (uint8_t)number;
    }
    const unsigned exponent_bits = precision == PRECISION_FP8    ? 4
                                   : precision == PRECISION_FP16 ? 5
                                                                 : 8;
    const unsigned fraction_bits = bits - 1 - exponent_bits;
    const unsigned bias = (1U << (exponent_bits - 1)) - 1;
    const unsigned exponent = (unsigned)ilogb(number);
    const uint32_t fraction =
        ((uint32_t)abs(number) << fraction_bits >> exponent) - (UINT32_C(1) << fraction_bits);
    return (uint32_t)(number < 0) << (bits - 1) | (exponent + bias) << fraction_bits | fraction;
}

uint32_t arithmetic_word(enum precision precision, int first, int rest) {
    const unsigned count = numbers_in_word(precision);
    uint32_t word = encode(precision, first);
    for (unsigned i = 1; i < count; i++) {
        word |= encode(precision, rest) << (i * 32 / count);
    }
    return word;
}

struct arithmetic_test {
    const struct arithmetic_kernel *kernel;
    struct arithmetic_work work;
    uint64_t threads;
    float *totals, *expected; // on the host
};

static bool poison_totals(struct gpu *gpu, void *context) {
    const struct arithmetic_test *m = context;
    return gpu_fill(gpu, m->work.totals, POISON_BYTE, m->threads * sizeof(float));
}

static bool queue(struct gpu *gpu, void *context) {
    const struct arithmetic_test *m = context;
    return GPU_OK(gpu, m->kernel->launch(&m->work, gpu->stream));
}

// A slow unit, such as the fp64 of most cards, gets fewer trips.
static bool choose_trips(struct gpu *gpu, struct arithmetic_test *m) {
    m->work.trips = 1;
    TRY(queue(gpu, m) && gpu_wait(gpu)); // loads the kernel
    for (int slow_launches = 0; m->work.trips < TRIPS_LIMIT && slow_launches < 2;) {
        const double start = clock_seconds();
        TRY(gpu_continues(gpu) && queue(gpu, m) && gpu_wait(gpu));
        if (clock_seconds() - start > LAUNCH_SECONDS_LIMIT / 4) {
            slow_launches++;
        } else {
            m->work.trips *= 4;
            slow_launches = 0;
        }
    }
    return true;
}

// Two dot products a trip, and two operations a number.
static double operations_of(const struct arithmetic_test *m) {
    return 4.0 * (double)m->threads * m->work.trips * m->kernel->sums * m->kernel->words_a_trip *
           numbers_in_word(m->work.precision);
}

static bool check_totals(struct run *run, const struct arithmetic_test *m, struct result *result) {
    const unsigned gain = m->kernel->sums * m->kernel->words_a_trip * m->work.trips;
    TRY(!run->job->inject.wanted || gpu_flip_bits(run->gpu, m->work.totals, INJECTED_BIT));
    TRY(gpu_copy(run->gpu, m->totals, m->work.totals, m->threads * sizeof(float)));
    for (uint64_t i = 0; i < m->threads; i++) {
        m->expected[i] = (float)(gain * (1 + i / ARITHMETIC_THREADS % 2));
    }
    elements_judge(result, elements_compare(result, 0, m->expected, m->totals, m->threads),
                   m->threads);
    return true;
}

bool probe_arithmetic(struct run *run, struct trial *trial) {
    struct gpu *gpu = run->gpu;
    struct result *result = &trial->result;
    const enum precision precision = trial->precision;
    const int a = 2 + (int)(random_key(run->job->seed, precision) % 6);
    struct arithmetic_test m = {
        .work = {.precision = precision,
                 .plus = arithmetic_word(precision, a, a),
                 .minus = arithmetic_word(precision, 1 - a, -a),
                 .b = {arithmetic_word(precision, 1, 1), arithmetic_word(precision, 2, 2)},
                 .blocks = (unsigned)gpu->device.sm_count * PROBE_BLOCKS_PER_SM}};
    m.threads = (uint64_t)m.work.blocks * ARITHMETIC_THREADS;
    TRY(gpu_allocate(gpu, (void *)&m.work.totals, m.threads * sizeof(float)));
    TRY(gpu_allocate_host(gpu, (void *)&m.totals, 2 * m.threads * sizeof(float)));
    m.expected = m.totals + m.threads;

    struct value *rates = value_set(result->details, "instructions", value_record());
    double best = 0;
    double spread = NAN;
    for (size_t i = 0; i < COUNT_OF(KERNELS); i++) {
        if (!runs_on(i, &gpu->device, precision)) {
            continue;
        }
        m.kernel = KERNELS[i].kernel;
        struct summary seconds;
        const struct timed_work timed = {poison_totals, queue, &m, .repeats = REPEATS};
        TRY(choose_trips(gpu, &m) && gpu_time(gpu, &timed, &seconds));
        TRY(check_totals(run, &m, result));
        if (result->status == STATUS_FAIL) {
            return true;
        }
        const double rate = operations_of(&m) / seconds.median;
        value_set(value_set(rates, m.kernel->instruction, value_record()), "flops_per_second",
                  value_real(rate));
        spread = rate > best ? seconds.spread : spread;
        best = fmax(best, rate);
    }
    result_metric(result, "flops_per_second", best);
    result_metric(result, "spread_ratio", spread);
    return true;
}

// The best rate of a few launches, which are so short that neither the power cap nor another
// process has time to slow them. The operands are all zero.
static bool time_bursts(struct gpu *gpu, struct arithmetic_test *m, enum precision precision,
                        const struct stopwatch *watch, double *best) {
    m->kernel = fastest_kernel(&gpu->device, precision);
    m->work.precision = precision;
    m->work.trips = 1;
    for (int repeats = 0; repeats < BURST_REPEATS;) {
        double seconds = 0;
        // The first launch keeps the GPU busy while the host queues the second.
        TRY(queue(gpu, m) && stopwatch_start(gpu, watch));
        TRY(queue(gpu, m) && stopwatch_stop(gpu, watch));
        TRY(stopwatch_read(gpu, watch, &seconds));
        *best = fmax(*best, operations_of(m) / seconds);
        if (operations_of(m) / *best >= BURST_SECONDS || m->work.trips >= TRIPS_LIMIT) {
            repeats++;
        } else {
            m->work.trips *= 4;
        }
    }
    return true;
}

// A unit does a power of two times as much in a cycle as the fp32 lanes, whose number is known. So
// a rough ratio of two rates gives its peak exactly, at whatever clock they were timed. That is how
// an H20 or a GeForce, whose tensor cores are cut down, needs no table of models.
bool probe_peak(struct gpu *gpu, enum precision precision, double *rate) {
    const struct device *device = &gpu->device;
    const int major = device->compute_capability / 10;
    const bool needs_tcgen05 = (major == 10 || major == 11) && precision != PRECISION_FP64;
    *rate = precision == PRECISION_FP32 ? FP32_PEAK(device) : NAN;
    if (precision == PRECISION_FP32 || needs_tcgen05 || !fastest_kernel(device, precision)) {
        return true;
    }
    struct arithmetic_test m = {.work.blocks = (unsigned)device->sm_count * BURST_BLOCKS_PER_SM};
    m.threads = (uint64_t)m.work.blocks * ARITHMETIC_THREADS;
    const size_t mark = gpu_mark(gpu);
    struct stopwatch watch;
    TRY(gpu_allocate(gpu, (void *)&m.work.totals, m.threads * sizeof(float)));
    TRY(stopwatch_make(gpu, &watch));
    // fp32 comes last: a clock that is still rising can then only make the peak too low.
    double own = 0;
    double fp32 = 0;
    TRY(time_bursts(gpu, &m, precision, &watch, &own));
    TRY(time_bursts(gpu, &m, PRECISION_FP32, &watch, &fp32));
    *rate = FP32_PEAK(device) * exp2(round(log2(own / fp32)));
    return gpu_release_to(gpu, mark);
}
