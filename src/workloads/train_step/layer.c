#include "workloads/train_step/layer.h"

static struct layer lay_out(struct layer_shape shape) {
    struct layer layer = {.shape = shape,
                          .rows = (uint32_t)round_up(shape.tokens, ATTENTION_TILE),
                          .weights = {
                              [WEIGHT_ATTENTION_GAIN] = {1, shape.width, 0},
                              [WEIGHT_QKV] = {attention_qkv_width(shape.groups), shape.width, 0},
                              [WEIGHT_OUT] = {shape.width, attention_out_width(shape.groups), 0},
                              [WEIGHT_MLP_GAIN] = {1, shape.width, 0},
                              [WEIGHT_GATE_UP] = {2 * shape.hidden, shape.width, 0},
                              [WEIGHT_DOWN] = {shape.width, shape.hidden, 0},
                          }};
    for (struct weight_matrix *matrix = layer.weights; matrix < layer.weights + WEIGHT_COUNT;
         matrix++) {
        matrix->first = layer.weight_count;
        layer.weight_count += (uint64_t)matrix->rows * matrix->columns;
    }
    return layer;
}

// Without a GPU it only counts.
struct layer_allocator {
    struct gpu *gpu;
    uint64_t bytes;
    bool failed;
};

static void *take(struct layer_allocator *allocator, uint64_t count, size_t element_bytes) {
    void *memory = NULL;
    allocator->bytes += count * element_bytes;
    if (allocator->gpu && !allocator->failed) {
        allocator->failed = !gpu_allocate(allocator->gpu, (void *)&memory, count * element_bytes);
    }
    return memory;
}

static struct activation take_activation(struct layer_allocator *allocator, uint64_t rows,
                                         uint32_t width) {
    struct activation activation;
    activation.value = take(allocator, rows * width, sizeof(bf16));
    activation.gradient = take(allocator, rows * width, sizeof(bf16));
    return activation;
}

static void take_all(struct layer_allocator *allocator, struct layer *layer, uint64_t sm_count) {
    const struct layer_shape shape = layer->shape;
    const uint64_t rows = layer->rows;
    for (int i = 0; i < 2; i++) {
        layer->states[i].master = take(allocator, layer->weight_count, sizeof(float));
        layer->states[i].mean = take(allocator, layer->weight_count, sizeof(float));
        layer->states[i].variance = take(allocator, layer->weight_count, sizeof(float));
        layer->states[i].rounded = take(allocator, layer->weight_count, sizeof(bf16));
        layer->gain_parts[i] = take(allocator, sm_count * shape.width, sizeof(float));
    }
    layer->gradients = take(allocator, layer->weight_count, sizeof(bf16));
    layer->in = take_activation(allocator, rows + 1, shape.width);
    layer->normed = take_activation(allocator, rows, shape.width);
    layer->qkv = take_activation(allocator, rows, attention_qkv_width(shape.groups));
    layer->attended = take_activation(allocator, rows, attention_out_width(shape.groups));
    layer->middle = take_activation(allocator, rows, shape.width);
    layer->middle_normed = take_activation(allocator, rows, shape.width);
    layer->gate_up = take_activation(allocator, rows, 2 * shape.hidden);
    layer->gated = take_activation(allocator, rows, shape.hidden);
    layer->out = take_activation(allocator, rows, shape.width);
    layer->softmax = take(allocator, rows * shape.groups * HEADS_PER_GROUP, sizeof *layer->softmax);
    layer->loss_parts = take(allocator, sm_count * STREAMING_THREADS, sizeof(float));
}

uint64_t layer_bytes(struct layer_shape shape, int sm_count) {
    struct layer layer = lay_out(shape);
    struct layer_allocator counter = {0};
    take_all(&counter, &layer, sm_count);
    return counter.bytes;
}

bool layer_allocate(struct layer *layer, struct gpu *gpu, struct layer_shape shape) {
    TRY(gpu_require_memory(gpu, layer_bytes(shape, gpu->device.sm_count)));
    struct layer_allocator allocator = {.gpu = gpu};
    *layer = lay_out(shape);
    take_all(&allocator, layer, gpu->device.sm_count);
    return !allocator.failed;
}

double layer_flops(struct layer_shape shape) {
    const double matrices = (double)(lay_out(shape).weight_count - UINT64_C(2) * shape.width);
    const double rest = shape.tokens % shape.sequence_length;
    const double pairs =
        ((shape.tokens - rest) * (shape.sequence_length + 1) + rest * (rest + 1)) / 2;
    return 3 * (2 * matrices * shape.tokens + 4 * pairs * attention_out_width(shape.groups));
}
