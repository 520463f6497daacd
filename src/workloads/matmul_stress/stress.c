#include "workloads/matmul_stress/stress.h"

#include "core/clock.h"
#include "gpubench/scale.h"

#include <inttypes.h>
#include <math.h>

// Simulated sets all have the least products, or the rate would follow the load on the host.
#define MATMUL_RECORD_BYTES BY_BUILD(32 * MIB, 0)

static const uint64_t RECORD_BYTES = MATMUL_RECORD_BYTES;

static bool allocate_checks(struct stress *stress) {
    struct gpu *gpu = stress->run->gpu;
    const struct layout *layout = &stress->launcher.layout;
    struct check_buffers *checks = &stress->checks;
    const uint64_t product_bytes = layout->tiles * sizeof *checks->records;
    const uint64_t bands = (uint64_t)layout->tile_rows + layout->tile_columns;
    stress->most_products =
        (uint32_t)max_u64(LEAST_PRODUCTS, min_u64(MOST_PRODUCTS, RECORD_BYTES / product_bytes));
    return gpu_allocate(gpu, (void *)&checks->records, stress->most_products * product_bytes) &&
           gpu_allocate(gpu, (void *)&checks->stored, layout->tiles * sizeof *checks->stored) &&
           gpu_allocate(gpu, (void *)&checks->band_sums, bands * layout->k * sizeof(uint64_t)) &&
           gpu_allocate(gpu, (void *)&checks->outcome, sizeof *checks->outcome);
}

static bool arm_injection(struct stress *stress) {
    struct gpu *gpu = stress->run->gpu;
    const struct injection *asked = &stress->run->job->inject;
    const int last = gpu->device.sm_count - 1;
    struct gemm_injection injection = {.sm = asked->last ? last : GEMM_ANY_SM};
    if (asked->placed && !asked->last) {
        if (asked->where > (uint64_t)last) {
            return FAIL(&gpu->error, ERROR_INPUT,
                        "--inject-fault=%" PRIu64 ": the SMs of GPU %d are numbered 0 to %d",
                        asked->where, gpu->device.index, last);
        }
        injection.sm = (int)asked->where;
    }
    return gpu_allocate(gpu, (void *)&stress->injection, sizeof injection) &&
           gpu_copy(gpu, stress->injection, &injection, sizeof injection);
}

static bool make_inputs(struct stress *stress, struct matrices matrices) {
    struct gpu *gpu = stress->run->gpu;
    const struct job *job = stress->run->job;
    const uint64_t replayed = ((const struct stress_settings *)job->settings)->input_set;
    const uint64_t number = replayed != 0 ? replayed : input_set_number(stress->tally.sets);
    stress->set =
        input_set_for(job->seed, number, stress->trial->precision, stress_shape(stress->trial));
    return GPU_OK(
        gpu, stress_make_inputs(&stress->launcher.layout, &stress->set, matrices, gpu->stream));
}

static bool clear_checks(struct stress *stress, uint32_t products) {
    struct gpu *gpu = stress->run->gpu;
    struct check_buffers *checks = &stress->checks;
    const uint64_t tiles = stress->launcher.layout.tiles;
    checks->products = products;
    return gpu_fill(gpu, checks->records, 0, products * tiles * sizeof *checks->records) &&
           gpu_fill(gpu, checks->stored, 0, tiles * sizeof *checks->stored) &&
           gpu_fill(gpu, checks->outcome, 0, sizeof *checks->outcome);
}

static bool set_up(struct stress *stress) {
    struct gpu *gpu = stress->run->gpu;
    const struct job *job = stress->run->job;
    const struct stress_settings *settings = job->settings;
    struct launcher *launcher = &stress->launcher;
    TRY(!job->inject.wanted || arm_injection(stress));
    TRY(launcher_open(launcher, gpu, stress->kernel.plan, stress->trial->precision,
                      stress_shape(stress->trial)));
    TRY(gpu_require_memory(gpu, matrices_bytes(&launcher->layout)));
    TRY(allocate_checks(stress));
    TRY(buffer_ring_allocate(gpu, &launcher->layout, settings->memory, &stress->ring));
    TRY(gpu_make_event(gpu, &stress->set_ends[0]) && gpu_make_event(gpu, &stress->set_ends[1]));
    if (!launcher->plan) {
        TRY(read_back_open(&stress->read_back, gpu, &launcher->layout, stress->ring.count));
        stress->read_back.flips_a_bit = stress->injection != NULL;
        stress->injection = NULL;
    }

    const struct matrices matrices = buffer_ring_at(&stress->ring, 0);
    TRY(make_inputs(stress, matrices) && clear_checks(stress, 1));
    return launcher_calibrate(
        launcher, launcher_product(launcher, matrices, matrices.c, stress->checks.records));
}

static bool queue_set(struct stress *stress, uint32_t products) {
    struct gpu *gpu = stress->run->gpu;
    struct launcher *launcher = &stress->launcher;
    const struct layout *layout = &launcher->layout;
    const struct matrices inputs = buffer_ring_at(&stress->ring, stress->tally.sets);
    TRY(make_inputs(stress, inputs) && clear_checks(stress, products));
    char *c = NULL;
    for (uint64_t i = 0; i < products; i++) {
        const uint64_t iteration = stress->tally.products + i;
        const bool last = i == products - 1;
        c = buffer_ring_at(&stress->ring, iteration).c;
        struct gemm_product product =
            launcher_product(launcher, inputs, c, &stress->checks.records[i * layout->tiles]);
        product.injection = stress->injection;
        product.shift = (uint32_t)(iteration % product.slots);
        product.starts_early = i > 0 && !last;
        TRY(!last || gpu_fill(gpu, c, POISON_BYTE, layout->c_bytes));
        TRY(launcher_queue(launcher, product));
        TRY(launcher->plan || read_back_add(&stress->read_back, &product, last));
    }
    GPU_TRY(gpu, stress_check_set(layout, &stress->set, c, &stress->checks, gpu->stream));
    return GPU_OK(gpu,
                  cudaEventRecord(stress->set_ends[(stress->tally.sets + 1) % 2], gpu->stream));
}

// A set's time runs from the end of the one before, so the sets' times leave nothing out.
static bool count_set(struct stress *stress) {
    struct tally *tally = &stress->tally;
    const uint32_t products = stress->checks.products;
    float milliseconds = 0;
    GPU_TRY(stress->run->gpu, cudaEventElapsedTime(&milliseconds, stress->set_ends[tally->sets % 2],
                                                   stress->set_ends[(tally->sets + 1) % 2]));
    double read_back_seconds = 0;
    TRY(read_back_take_seconds(&stress->read_back, &read_back_seconds));
    const double seconds = milliseconds / 1e3 - read_back_seconds;
    tally->products += products;
    tally->seconds += seconds;
    tally->read_back_seconds += read_back_seconds;
    tally->round_products += products;
    tally->round_seconds += seconds;
    if ((tally->sets + 1) % INPUT_KIND_COUNT == 0) {
        tally->round_rates[tally->sets / INPUT_KIND_COUNT % RATES_KEPT] =
            tally->round_products / tally->round_seconds;
        tally->round_products = tally->round_seconds = 0;
    }
    tally->sets++;
    telemetry_add_work(stress->telemetry, products * stress_product_flops(stress));
    return true;
}

static bool note_injection(struct stress *stress) {
    struct gemm_injection injection;
    TRY(gpu_copy(stress->run->gpu, &injection, stress->injection, sizeof injection));
    if (injection.done != 0) {
        stress->injection = NULL;
    }
    return true;
}

// The host does its own share of the work while the GPU is busy.
static bool run_set(struct stress *stress, uint32_t products) {
    const double start = clock_seconds();
    TRY(queue_set(stress, products));
    struct sample samples[SAMPLE_COUNT];
    for (unsigned i = 0; i < SAMPLE_COUNT; i++) {
        samples[i] = sample_compute(&stress->set, i);
    }
    run_progress(stress->run, fmin(1, (start - stress->start) / stress->trial->seconds));
    if (stress->tally.sets > 0 && start - stress->start >= stress->next_row) {
        stress_report_progress(stress);
    }
    TRY(launcher_wait(&stress->launcher));
    stress->launcher.product_seconds = (clock_seconds() - start) / products;
    TRY(stress_judge_set(stress, samples) && count_set(stress));
    return stress->injection == NULL || note_injection(stress);
}

// How many products the next set should have: none once the time is used up. However short that
// is, there is a set of each kind, and an injected fault has time to reach its SM.
static uint32_t products_for_next_set(const struct stress *stress) {
    const struct tally *tally = &stress->tally;
    const double left = stress->trial->seconds - (clock_seconds() - stress->start);
    const double sets_owed = fmax(1, INPUT_KIND_COUNT - (double)tally->sets);
    const double seconds = fmin(SET_SECONDS, left / sets_owed);
    const double products = round(seconds / stress->launcher.product_seconds);
    const bool awaits_injection =
        stress->injection != NULL && tally->products < UINT64_C(16) * stress->launcher.slots;
    const bool has_time = products >= LEAST_PRODUCTS || left > SET_SECONDS;
    if (tally->sets >= INPUT_KIND_COUNT && !has_time && !awaits_injection) {
        return 0;
    }
    return (uint32_t)fmax(LEAST_PRODUCTS, fmin(products, stress->most_products));
}

static bool run_sets(struct stress *stress) {
    struct gpu *gpu = stress->run->gpu;
    // Not before: set-up can outlast the whole share where the driver must compile the kernels.
    stress->start = clock_seconds();
    GPU_TRY(gpu, cudaEventRecord(stress->set_ends[0], gpu->stream));
    for (uint32_t products; (products = products_for_next_set(stress)) > 0;) {
        TRY(run_set(stress, products));
    }
    return true;
}

bool stress_run(struct run *run, struct trial *const *trials, size_t count) {
    (void)count;
    struct stress stress = {.run = run, .trial = trials[0]};
    TRY(stress_choose_kernel(&run->gpu->device, stress.trial, &stress.kernel, &run->gpu->error));
    const char *variant = stress_variants[stress.kernel.variant].name;
    result_set_variant(&stress.trial->result, variant);
    run_phase(run, "%s %s", variant, precision_name(stress.trial->precision));
    bool finished = set_up(&stress);
    if (finished) {
        stress.telemetry = telemetry_start(run->gpu, "flops_per_second");
        finished = run_sets(&stress);
    }
    stress_conclude(&stress, finished);
    return finished;
}
