#include "workloads/train_step/trainer.h"

#include "workloads/train_step/reference.h"

// The weights are then drawn anew, so that no length of run lets them drift to values that are idle
// or not finite.
enum { MOST_UPDATES = BY_BUILD(128, 3) };

static void list_step(struct trainer *trainer) {
    const struct run *run = trainer->load.run;
    step_list(&trainer->step, &run->gpu->device, &trainer->layer, run->job->seed, trainer->steps,
              trainer->updates);
}

bool trainer_open(struct trainer *trainer, struct layer_shape shape) {
    struct gpu *gpu = trainer->load.run->gpu;
    TRY(load_open(&trainer->load) && layer_allocate(&trainer->layer, gpu, shape));
    trainer->runs.step = &trainer->step;
    list_step(trainer); // one that draws the weights has the most tiles
    const uint64_t record_bytes = trainer->step.record_count * sizeof(struct tile_record);
    TRY(gpu_allocate(gpu, (void *)&trainer->device_records, record_bytes));
    for (int run = 0; run < MOST_RUNS; run++) {
        TRY(gpu_allocate_pinned(gpu, (void *)&trainer->runs.records[run], record_bytes));
    }
    return gpu_make_event(gpu, &trainer->first_run_end) &&
           sampler_open(&trainer->sampler, gpu, &trainer->layer);
}

static bool queue_run(struct trainer *trainer, uint32_t run) {
    struct load *load = &trainer->load;
    struct gpu *gpu = load->run->gpu;
    const struct training_step *step = &trainer->step;
    const uint64_t record_bytes = step->record_count * sizeof(struct tile_record);
    const uint32_t sm_count = (uint32_t)gpu->device.sm_count;
    // Runs lie far apart in the grid, since neighbouring SMs share hardware. Steps move the tiles
    // too, so that in time every SM meets every operation.
    const uint64_t shift = trainer->steps % sm_count + run * max_u64(1, sm_count / MOST_RUNS);
    const struct layer_launch how = {gpu->stream, sm_count, (uint32_t)shift,
                                     trainer->device_records};
    TRY(gpu_fill(gpu, trainer->device_records, 0, record_bytes));
    for (uint32_t i = 0; i < step->operation_count; i++) {
        const struct layer_operation *operation = &step->operations[i];
        const double share = (double)operation->tiles / step->record_count / COUNTED_RUNS;
        TRY(load_reserve(load, share * load->repeat_seconds));
        GPU_TRY(gpu, step_launch(step, operation, how, load->injection));
    }
    return GPU_OK(gpu, cudaMemcpyAsync(trainer->runs.records[run], trainer->device_records,
                                       record_bytes, cudaMemcpyDeviceToHost, gpu->stream));
}

// The first step has all its operations sampled, and later steps one each, in turn. It stops at an
// operation that is wrong, and gives that.
static const struct layer_operation *sample_operations(struct trainer *trainer) {
    const struct training_step *step = &trainer->step;
    const uint64_t key = random_key(~trainer->load.run->job->seed, trainer->steps);
    for (uint32_t i = 0; i < step->operation_count && !trainer->sampler.failed; i++) {
        if (trainer->steps == 1 || trainer->steps % step->operation_count == i) {
            sampler_begin(&trainer->sampler, random_bits(key, i));
            reference_check(&trainer->sampler, &step->operations[i]);
            if (trainer->sampler.wrong) {
                return &step->operations[i];
            }
        }
    }
    return NULL;
}

// A tile vouches for its two SMs, unless they are one.
static void credit_sms(struct trainer *trainer) {
    for (uint32_t i = 0; i < trainer->step.record_count; i++) {
        const uint32_t first = trainer->runs.records[0][i].sm % SM_ID_LIMIT;
        const uint32_t second = trainer->runs.records[1][i].sm % SM_ID_LIMIT;
        if (first == second) {
            trainer->tiles_on_one_sm++;
        } else {
            trainer->load.sm_verified[first] = trainer->load.sm_verified[second] = 1;
        }
    }
    trainer->tiles += trainer->step.record_count;
}

bool trainer_step(struct trainer *trainer) {
    struct gpu *gpu = trainer->load.run->gpu;
    trainer->steps++;
    list_step(trainer);
    TRY(queue_run(trainer, 0));
    GPU_TRY(gpu, cudaEventRecord(trainer->first_run_end, gpu->stream));
    TRY(queue_run(trainer, 1));

    // The second run writes the same bytes over those that the host reads meanwhile. If it does
    // not, the digests differ, and the samples are not used.
    GPU_TRY(gpu, cudaEventSynchronize(trainer->first_run_end));
    const struct layer_operation *wrongly_sampled = sample_operations(trainer);
    TRY(!trainer->sampler.failed && gpu_wait(gpu));

    const uint32_t updates = trainer->updates;
    trainer->updates = 0; // a fault may have spoilt the weights
    trainer->runs.count = COUNTED_RUNS;
    if (first_disputed(&trainer->runs)) {
        // The fault stands even if the third run does not end.
        const bool ran = queue_run(trainer, COUNTED_RUNS) && gpu_wait(gpu);
        trainer->runs.count += ran;
        blame_tiles(&trainer->load, &trainer->runs);
        return ran;
    }
    if (wrongly_sampled) {
        blame_sample(&trainer->load, &trainer->step, wrongly_sampled, trainer->sampler.first_wrong);
        return true;
    }
    credit_sms(trainer);
    trainer->steps_verified++;
    trainer->updates = (updates + 1) % MOST_UPDATES;
    return true;
}

uint64_t trainer_digest(const struct trainer *trainer) {
    uint64_t digest = 0;
    for (uint32_t i = 0; i < trainer->step.record_count; i++) {
        digest = random_bits(digest, trainer->runs.records[0][i].digest);
    }
    return digest;
}

bool trainer_loss(const struct trainer *trainer, double *loss) {
    struct gpu *gpu = trainer->load.run->gpu;
    const size_t count = (size_t)gpu->device.sm_count * STREAMING_THREADS;
    float *parts = NULL;
    TRY(gpu_allocate_host(gpu, (void *)&parts, count * sizeof *parts));
    TRY(gpu_copy(gpu, parts, trainer->layer.loss_parts, count * sizeof *parts));
    *loss = 0;
    for (size_t i = 0; i < count; i++) {
        *loss += parts[i];
    }
    return true;
}
