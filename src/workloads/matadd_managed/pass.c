#include "workloads/matadd_managed/pass.h"

#include "core/clock.h"
#include "core/elements.h"
#include "core/random.h"
#include "gpu/migration.h"
#include "gpu/timing.h"
#include "gpubench/scale.h"

#include <string.h>

#define MATADD_BAND_ELEMENTS BY_BUILD(2 * MIB, KIB)

// CUDA 13 changed how a prefetch and advice name their GPU.
#if CUDART_VERSION >= 13000
#define ADVICE_PLACE(index)                                                                        \
    ((struct cudaMemLocation){.type = cudaMemLocationTypeDevice, .id = (index)})
#define PREFETCH_PLACE(index) ADVICE_PLACE(index), 0
#else
#define ADVICE_PLACE(index) (index)
#define PREFETCH_PLACE(index) (index)
#endif

enum {
    CHUNK = 4096,  // elements that the host handles at a time
    STARTS = 1021, // places in the numbers at which an A can start; its B starts this far on
    CACHE_LINE_ELEMENTS = 16,
    RESIDENT_REPEATS_ON_CPU = 3,
};

const char *const phase_names[PHASE_COUNT] = {"initialise",   "memset",          "prefetch",
                                              "first_kernel", "resident_kernel", "read_back"};

struct matadd_pass {
    struct run *run;
    struct trial *trial;
    enum pass_purpose purpose;
    uint64_t elements, bytes;         // of one matrix
    const float *a_source, *b_source; // A and B as they are among the inputs' numbers
    struct matrices host, device;     // the same, but in `explicit`
    struct pass_outcome *outcome;
};

typedef void chunk_work(const struct matadd_pass *pass, uint64_t first, size_t count);

static bool for_each_chunk(const struct matadd_pass *pass, chunk_work *work) {
    for (uint64_t first = 0; first < pass->elements; first += CHUNK) {
        TRY(first % MIB != 0 || run_continues(pass->run));
        work(pass, first, min_u64(CHUNK, pass->elements - first));
    }
    return true;
}

struct block_shape block_of(const struct trial *trial) {
    return (struct block_shape){(unsigned)trial->shape.x, (unsigned)max_u64(trial->shape.y, 1)};
}

bool inputs_make(struct run *run, struct inputs *inputs) {
    uint64_t count = inputs->width * inputs->height + STARTS + STARTS;
    uint64_t key = random_key(run->job->seed, 0);
    TRY(gpu_allocate_host(run->gpu, &inputs->numbers, count * sizeof(float)));
    for (uint64_t i = 0; i < count; i++) {
        TRY(i % MIB != 0 || run_continues(run));
        inputs->numbers[i] = random_float(key, i);
    }
    return true;
}

static bool allocate_with(const struct matadd_pass *pass, struct matrices *matrices,
                          bool (*allocate)(struct gpu *, void *, uint64_t)) {
    struct gpu *gpu = pass->run->gpu;
    return allocate(gpu, &matrices->a, pass->bytes) && allocate(gpu, &matrices->b, pass->bytes) &&
           allocate(gpu, &matrices->c, pass->bytes);
}

static void fill_inputs(const struct matadd_pass *pass, uint64_t first, size_t count) {
    memcpy(pass->host.a + first, pass->a_source + first, count * sizeof(float));
    memcpy(pass->host.b + first, pass->b_source + first, count * sizeof(float));
}

// Allocation counts: pinned memory pays there for the pages that managed memory pays for later.
static bool initialise(struct matadd_pass *pass) {
    int variant = pass->trial->variant;
    if (variant == MATADD_EXPLICIT) {
        TRY(allocate_with(pass, &pass->device, gpu_allocate));
        TRY(allocate_with(pass, &pass->host, gpu_allocate_pinned));
    } else {
        TRY(allocate_with(pass, &pass->host,
                          is_managed(variant) ? gpu_allocate_managed : gpu_allocate_host));
        pass->device = pass->host;
    }
    return for_each_chunk(pass, fill_inputs);
}

static void zero_chunk(const struct matadd_pass *pass, uint64_t first, size_t count) {
    memset(pass->host.c + first, 0, count * sizeof(float));
}

static bool zero_output(struct matadd_pass *pass) {
    return for_each_chunk(pass, zero_chunk);
}

static bool prefetch(const struct matadd_pass *pass, const float *matrix) {
    struct gpu *gpu = pass->run->gpu;
    return GPU_OK(gpu, cudaMemPrefetchAsync(matrix, pass->bytes, PREFETCH_PLACE(gpu->device.index),
                                            gpu->stream));
}

static bool advise(const struct matadd_pass *pass, const float *matrix,
                   enum cudaMemoryAdvise advice) {
    struct gpu *gpu = pass->run->gpu;
    return GPU_OK(gpu, cudaMemAdvise(matrix, pass->bytes, advice, ADVICE_PLACE(gpu->device.index)));
}

static bool move_to_gpu(struct matadd_pass *pass) {
    struct gpu *gpu = pass->run->gpu;
    const struct matrices *m = &pass->device;
    switch (pass->trial->variant) {
    case MATADD_PREFETCH:
        return prefetch(pass, m->a) && prefetch(pass, m->b) && prefetch(pass, m->c) &&
               gpu_wait(gpu);
    case MATADD_ADVISE:
        return advise(pass, m->a, cudaMemAdviseSetReadMostly) &&
               advise(pass, m->b, cudaMemAdviseSetReadMostly) &&
               advise(pass, m->c, cudaMemAdviseSetPreferredLocation);
    default:
        return gpu_copy(gpu, m->a, pass->host.a, pass->bytes) &&
               gpu_copy(gpu, m->b, pass->host.b, pass->bytes);
    }
}

// A whole chunk has a fixed count, which lets the compiler use vector instructions at -O2.
static void add(const float *restrict a, const float *restrict b, float *restrict c, size_t count) {
    if (count == CHUNK) {
        for (size_t i = 0; i < CHUNK; i++) {
            c[i] = a[i] + b[i];
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        c[i] = a[i] + b[i];
    }
}

static void add_chunk(const struct matadd_pass *pass, uint64_t first, size_t count) {
    add(pass->host.a + first, pass->host.b + first, pass->host.c + first, count);
}

static bool queue_kernel(struct gpu *gpu, void *context) {
    const struct matadd_pass *pass = context;
    return GPU_OK(gpu, launch_matadd(&pass->device, block_of(pass->trial), gpu->stream));
}

static bool add_once(struct matadd_pass *pass) {
    if (pass->trial->variant == MATADD_CPU) {
        return for_each_chunk(pass, add_chunk);
    }
    return queue_kernel(pass->run->gpu, pass) && gpu_wait(pass->run->gpu);
}

// Each band of rows is short enough for its page faults to fit in the driver's queue of events.
static bool add_in_bands(const struct matadd_pass *pass) {
    const struct matrices *whole = &pass->device;
    const struct block_shape block = block_of(pass->trial);
    const uint64_t rows = divide_up(MATADD_BAND_ELEMENTS, whole->width * block.y) * block.y;
    struct gpu *gpu = pass->run->gpu;
    for (uint64_t row = 0; row < whole->height; row += rows) {
        const uint64_t first = row * whole->width;
        const struct matrices band = {whole->a + first, whole->b + first, whole->c + first,
                                      whole->width, min_u64(rows, whole->height - row)};
        TRY(run_continues(pass->run));
        TRY(GPU_OK(gpu, launch_matadd(&band, block, gpu->stream)) && gpu_wait(gpu));
        migration_drain();
    }
    return true;
}

static bool add_first(struct matadd_pass *pass) {
    return pass->purpose == PASS_COUNTS_MIGRATIONS ? add_in_bands(pass) : add_once(pass);
}

static bool poison_output(struct gpu *gpu, void *context) {
    const struct matadd_pass *pass = context;
    return gpu_fill(gpu, pass->device.c, POISON_BYTE, pass->bytes);
}

static bool time_resident_on_cpu(struct matadd_pass *pass) {
    double samples[RESIDENT_REPEATS_ON_CPU];
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        memset(pass->host.c, POISON_BYTE, pass->bytes);
        double start = clock_seconds();
        TRY(add_once(pass));
        samples[i] = clock_seconds() - start;
    }
    pass->outcome->resident = summarise(samples, COUNT_OF(samples));
    injection_strike_host(&pass->run->job->inject, pass->host.c, pass->elements);
    return true;
}

static bool add_resident(struct matadd_pass *pass) {
    if (pass->purpose == PASS_COUNTS_MIGRATIONS) {
        return add_once(pass);
    }
    if (pass->trial->variant == MATADD_CPU) {
        return time_resident_on_cpu(pass);
    }
    struct gpu *gpu = pass->run->gpu;
    const struct injection *inject = &pass->run->job->inject;
    struct timed_work timed = {.before = poison_output, .queue = queue_kernel, .context = pass};
    TRY(gpu_time(gpu, &timed, &pass->outcome->resident));
    return !inject->wanted ||
           gpu_flip_bits(gpu, pass->device.c + injection_place(inject, pass->elements),
                         INJECTED_BIT);
}

static void touch_chunk(const struct matadd_pass *pass, uint64_t first, size_t count) {
    const volatile float *c = pass->host.c + first;
    for (size_t i = 0; i < count; i += CACHE_LINE_ELEMENTS) {
        (void)c[i];
    }
}

static bool read_back(struct matadd_pass *pass) {
    if (pass->trial->variant == MATADD_EXPLICIT) {
        TRY(gpu_copy(pass->run->gpu, pass->host.c, pass->device.c, pass->bytes));
    }
    return for_each_chunk(pass, touch_chunk);
}

// It leaves the managed A and B alone, since reading them would bring them back to the host.
static void check_chunk(const struct matadd_pass *pass, uint64_t first, size_t count) {
    float expected[CHUNK];
    add(pass->a_source + first, pass->b_source + first, expected, count);
    pass->outcome->mismatches +=
        elements_compare(&pass->trial->result, first, expected, pass->host.c + first, count);
}

static bool has_phase(const struct matadd_pass *pass, enum phase phase) {
    int variant = pass->trial->variant;
    switch (phase) {
    case PHASE_MEMSET:
        return variant == MATADD_MEMSET;
    case PHASE_PREFETCH:
        return variant == MATADD_PREFETCH || variant == MATADD_ADVISE || variant == MATADD_EXPLICIT;
    case PHASE_RESIDENT_KERNEL:
        return pass->purpose != PASS_TIMES_OTHER_PHASES;
    default:
        return true;
    }
}

static bool run_phases(struct matadd_pass *pass) {
    static bool (*const steps[PHASE_COUNT])(struct matadd_pass *) = {
        initialise, zero_output, move_to_gpu, add_first, add_resident, read_back};
    const char *variant = pass->run->job->workload->variants[pass->trial->variant].name;
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        if (!has_phase(pass, phase)) {
            continue;
        }
        run_phase(pass->run, "%s: %s", variant, phase_names[phase]);
        if (pass->purpose == PASS_COUNTS_MIGRATIONS) {
            migration_enter(phase);
        }
        double start = clock_seconds();
        TRY(steps[phase](pass));
        pass->outcome->seconds[phase] = clock_seconds() - start;
    }
    if (pass->purpose == PASS_COUNTS_MIGRATIONS) {
        migration_drain();
    }
    run_phase(pass->run, "%s: checking", variant);
    return for_each_chunk(pass, check_chunk);
}

bool pass_run(struct run *run, struct trial *trial, enum pass_purpose purpose,
              struct inputs *inputs, struct pass_outcome *outcome) {
    const struct matrices unplaced = {.width = inputs->width, .height = inputs->height};
    const float *a_source = inputs->numbers + inputs->passes++ % STARTS;
    struct matadd_pass pass = {
        .run = run,
        .trial = trial,
        .purpose = purpose,
        .elements = inputs->width * inputs->height,
        .bytes = inputs->width * inputs->height * sizeof(float),
        .a_source = a_source,
        .b_source = a_source + STARTS,
        .host = unplaced,
        .device = unplaced,
        .outcome = outcome,
    };
    *outcome = (struct pass_outcome){0};
    size_t mark = gpu_mark(run->gpu);
    return run_phases(&pass) && gpu_release_to(run->gpu, mark);
}
