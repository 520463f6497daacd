#include "workloads/matmul_stress/read_back.h"

#include "workloads/matmul_stress/kernels.h"

bool read_back_open(struct read_back *reader, struct gpu *gpu, const struct layout *layout,
                    uint64_t outputs) {
    *reader = (struct read_back){
        .gpu = gpu, .layout = layout, .limit = min_u64(outputs, READ_BACK_BATCH)};
    for (size_t i = 0; i < READ_BACK_WATCHES; i++) {
        TRY(stopwatch_make(gpu, &reader->watches[i]));
    }
    return true;
}

static bool collect_times(struct read_back *reader, uint64_t batches_left) {
    for (; reader->batches_queued - reader->batches_timed > batches_left; reader->batches_timed++) {
        double seconds = 0;
        TRY(stopwatch_read(reader->gpu, &reader->watches[reader->batches_timed % READ_BACK_WATCHES],
                           &seconds));
        reader->seconds += seconds;
    }
    return true;
}

static bool queue_batch(struct read_back *reader) {
    struct gpu *gpu = reader->gpu;
    TRY(collect_times(reader, READ_BACK_WATCHES - 1));
    const struct stopwatch *watch = &reader->watches[reader->batches_queued++ % READ_BACK_WATCHES];
    TRY(stopwatch_start(gpu, watch));
    for (size_t i = 0; i < reader->count; i++) {
        GPU_TRY(gpu, stress_record_stored(reader->layout, reader->batch[i].c,
                                          reader->batch[i].records, gpu->stream));
    }
    reader->count = 0;
    return stopwatch_stop(gpu, watch);
}

bool read_back_add(struct read_back *reader, const struct gemm *product, bool last) {
    if (reader->flips_a_bit) {
        TRY(gpu_flip_bits(reader->gpu, product->c, 1));
        reader->flips_a_bit = false;
    }
    reader->batch[reader->count].c = product->c;
    reader->batch[reader->count++].records = product->records;
    return (reader->count < reader->limit && !last) || queue_batch(reader);
}

bool read_back_total_seconds(struct read_back *reader, double *seconds) {
    TRY(collect_times(reader, 0));
    *seconds = reader->seconds;
    return true;
}
