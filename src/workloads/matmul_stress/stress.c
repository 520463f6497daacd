#include "workloads/matmul_stress/stress.h"

#include "gpubench/scale.h"

// Simulated sets all have the least products, or the rate would follow the load on the host.
static const uint64_t RECORD_BYTES = BY_BUILD(32 * MIB, 0);

static bool allocate_checks(struct stress *stress) {
    struct gpu *gpu = stress->load.run->gpu;
    const struct layout *layout = &stress->launcher.layout;
    struct check_buffers *checks = &stress->checks;
    const uint64_t product_bytes = layout->tiles * sizeof *checks->records;
    const uint64_t bands = (uint64_t)layout->tile_rows + layout->tile_columns;
    stress->load.most_repeats =
        (uint32_t)max_u64(LEAST_PRODUCTS, min_u64(MOST_PRODUCTS, RECORD_BYTES / product_bytes));
    return gpu_allocate(gpu, (void *)&checks->records, stress->load.most_repeats * product_bytes) &&
           gpu_allocate(gpu, (void *)&checks->stored, layout->tiles * sizeof *checks->stored) &&
           gpu_allocate(gpu, (void *)&checks->band_sums, bands * layout->k * sizeof(uint64_t)) &&
           gpu_allocate(gpu, (void *)&checks->outcome, sizeof *checks->outcome);
}

static bool make_inputs(struct stress *stress, struct product_matrices matrices) {
    struct gpu *gpu = stress->load.run->gpu;
    const struct job *job = stress->load.run->job;
    const uint64_t replayed = ((const struct stress_settings *)job->settings)->input_set;
    const uint64_t number = replayed != 0 ? replayed : input_set_number(stress->load.sets);
    stress->set = input_set_for(job->seed, number, stress->load.trial->precision,
                                stress_shape(stress->load.trial));
    return GPU_OK(
        gpu, stress_make_inputs(&stress->launcher.layout, &stress->set, matrices, gpu->stream));
}

static bool clear_checks(struct stress *stress, uint32_t products) {
    struct gpu *gpu = stress->load.run->gpu;
    struct check_buffers *checks = &stress->checks;
    const uint64_t tiles = stress->launcher.layout.tiles;
    checks->products = products;
    return gpu_fill(gpu, checks->records, 0, products * tiles * sizeof *checks->records) &&
           gpu_fill(gpu, checks->stored, 0, tiles * sizeof *checks->stored) &&
           gpu_fill(gpu, checks->outcome, 0, sizeof *checks->outcome);
}

static bool set_up(struct stress *stress) {
    struct gpu *gpu = stress->load.run->gpu;
    const struct stress_settings *settings = stress->load.run->job->settings;
    struct launcher *launcher = &stress->launcher;
    TRY(load_open(&stress->load));
    TRY(launcher_open(launcher, gpu, stress->kernel.plan, stress->load.trial->precision,
                      stress_shape(stress->load.trial)));
    TRY(gpu_require_memory(gpu, matrices_bytes(&launcher->layout)));
    TRY(allocate_checks(stress));
    TRY(buffer_ring_allocate(gpu, &launcher->layout, settings->memory, &stress->ring));
    stress->load.injection_repeats = UINT64_C(16) * launcher->slots;
    if (!launcher->plan) {
        TRY(read_back_open(&stress->read_back, gpu, &launcher->layout, stress->ring.count));
        stress->read_back.flips_a_bit = stress->load.injection != NULL;
        stress->load.injection = NULL;
    }

    const struct product_matrices matrices = buffer_ring_at(&stress->ring, 0);
    TRY(make_inputs(stress, matrices) && clear_checks(stress, 1));
    return launcher_calibrate(
        launcher, launcher_product(launcher, matrices, matrices.c, stress->checks.records),
        &stress->load.repeat_seconds);
}

static bool queue_set(void *context, uint32_t products) {
    struct stress *stress = context;
    struct gpu *gpu = stress->load.run->gpu;
    struct launcher *launcher = &stress->launcher;
    const struct layout *layout = &launcher->layout;
    const struct product_matrices inputs = buffer_ring_at(&stress->ring, stress->load.sets);
    TRY(make_inputs(stress, inputs) && clear_checks(stress, products));
    char *c = NULL;
    for (uint64_t i = 0; i < products; i++) {
        const uint64_t iteration = stress->load.repeats + i;
        const bool last = i == products - 1;
        c = buffer_ring_at(&stress->ring, iteration).c;
        struct gemm product =
            launcher_product(launcher, inputs, c, &stress->checks.records[i * layout->tiles]);
        product.injection = stress->load.injection;
        product.shift = (uint32_t)(iteration % product.schedule.slots);
        product.schedule.starts_early = i > 0 && !last;
        if (last) {
            TRY(gpu_fill(gpu, c, POISON_BYTE, layout->c_bytes));
        }
        TRY(launcher_queue(launcher, &stress->load, product));
        if (!launcher->plan) {
            TRY(read_back_add(&stress->read_back, &product, last));
        }
    }
    return GPU_OK(gpu, stress_check_set(layout, &stress->set, c, &stress->checks, gpu->stream));
}

static void compute_samples(void *context) {
    struct stress *stress = context;
    for (unsigned i = 0; i < SAMPLE_COUNT; i++) {
        stress->samples[i] = sample_compute(&stress->set, i);
    }
}

static bool judge_set(void *context) {
    struct stress *stress = context;
    return stress_judge_set(stress) &&
           read_back_total_seconds(&stress->read_back, &stress->load.untimed_seconds);
}

static const struct load_hooks hooks = {.rate_metric = "flops_per_second",
                                        .rate_unit = UNIT_FLOPS_PER_SECOND,
                                        .least_repeats = LEAST_PRODUCTS,
                                        .sets_per_round = INPUT_KIND_COUNT,
                                        .queue_set = queue_set,
                                        .while_busy = compute_samples,
                                        .judge_set = judge_set,
                                        .report = stress_report};

bool stress_run(struct run *run, struct trial *const *trials, size_t count) {
    (void)count;
    struct trial *trial = trials[0];
    const struct gemm_shape shape = stress_shape(trial);
    struct stress stress = {.load = {.run = run,
                                     .trial = trial,
                                     .hooks = &hooks,
                                     .context = &stress,
                                     .precision = trial->precision,
                                     .work_per_repeat = 2.0 * shape.m * shape.n * shape.k}};
    TRY(stress_choose_kernel(&run->gpu->device, trial, &stress.kernel, &run->gpu->error));
    stress.load.least_peak_share =
        stress_least_peak_share(&run->gpu->device, trial, stress.kernel.variant);
    const char *variant = stress_variants[stress.kernel.variant].name;
    result_set_variant(&trial->result, variant);
    run_phase(run, "%s %s", variant, precision_name(trial->precision));
    const bool finished = set_up(&stress) && load_run(&stress.load);
    stress_conclude(&stress, finished);
    return finished;
}
