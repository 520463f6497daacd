// Runs training steps of a layer of any shape, and writes what each read and wrote as raw arrays,
// FOLDER/STEP-NAME, for tests/cli/test_train_reference.py.
//
// Usage: dump-steps FOLDER STEPS WIDTH HIDDEN GROUPS SEQUENCE_LENGTH TOKENS
#include "gpu/watch.h"
#include "workloads/train_step/step.h"

#include <stdio.h>
#include <stdlib.h>

struct dump {
    struct gpu *gpu;
    const char *folder;
    uint32_t step;
};

static bool write_array(const struct dump *dump, const char *name, const void *array,
                        size_t bytes) {
    struct gpu *gpu = dump->gpu;
    char path[4096];
    void *copy = NULL;
    TRY(gpu_allocate_host(gpu, (void *)&copy, bytes) && gpu_copy(gpu, copy, array, bytes));
    snprintf(path, sizeof path, "%s/%u-%s", dump->folder, dump->step, name);
    FILE *file = fopen(path, "wb");
    const bool written = file && fwrite(copy, 1, bytes, file) == bytes;
    if ((file && fclose(file) != 0) || !written) {
        return FAIL(&gpu->error, ERROR_CANNOT_RUN, "cannot write %s", path);
    }
    return true;
}

static bool write_step(const struct dump *dump, const struct layer *layer) {
    const size_t row_bytes = layer->shape.width * sizeof(bf16);
    const size_t tokens = layer->shape.tokens;
    const size_t weights = layer->weight_count;
    const size_t parts = (size_t)dump->gpu->device.sm_count * STREAMING_THREADS;
    const struct parameters before = layer->states[(dump->step - 1) % 2];
    const struct parameters after = layer->states[dump->step % 2];
    return write_array(dump, "in", layer->in.value, (tokens + 1) * row_bytes) &&
           write_array(dump, "out", layer->out.value, tokens * row_bytes) &&
           write_array(dump, "d_in", layer->in.gradient, tokens * row_bytes) &&
           write_array(dump, "loss", layer->loss_parts, parts * sizeof(float)) &&
           write_array(dump, "gradients", layer->gradients, weights * sizeof(bf16)) &&
           write_array(dump, "weights", before.master, weights * sizeof(float)) &&
           write_array(dump, "new_weights", after.master, weights * sizeof(float));
}

static bool run_steps(struct gpu *gpu, const char *folder, uint32_t steps,
                      struct layer_shape shape) {
    static struct training_step step;
    struct layer layer;
    TRY(gpu_describe(gpu, 0) && gpu_open(gpu) && layer_allocate(&layer, gpu, shape));
    for (uint32_t number = 1; number <= steps; number++) {
        struct layer_launch how = {gpu->stream, (uint32_t)gpu->device.sm_count, number, NULL};
        step_list(&step, &gpu->device, &layer, 1, number, number - 1);
        TRY(gpu_allocate(gpu, (void *)&how.records, step.record_count * sizeof *how.records));
        for (uint32_t i = 0; i < step.operation_count; i++) {
            GPU_TRY(gpu, step_launch(&step, &step.operations[i], how, NULL));
        }
        TRY(write_step(&(struct dump){gpu, folder, number}, &layer));
    }
    return gpu_close(gpu);
}

int main(int argc, char **argv) {
    uint32_t numbers[6];
    if (argc != 2 + COUNT_OF(numbers)) {
        fputs("usage: dump-steps FOLDER STEPS WIDTH HIDDEN GROUPS SEQUENCE_LENGTH TOKENS\n",
              stderr);
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        numbers[i] = (uint32_t)strtoul(argv[2 + i], NULL, 10);
    }
    struct gpu_watch watch = {0};
    struct gpu gpu = {.watch = &watch};
    const struct layer_shape shape = {numbers[1], numbers[2], numbers[3], numbers[4], numbers[5]};
    if (!run_steps(&gpu, argv[1], numbers[0], shape)) {
        fprintf(stderr, "dump-steps: %s\n", gpu.error.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
