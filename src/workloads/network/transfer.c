#include "workloads/network/transfer.h"

#include "core/clock.h"
#include "core/elements.h"
#include "gpubench/cluster.h"
#include "gpubench/scale.h"
#include "sensors/sockets.h"
#include "verify/fault_summary.h"
#include "workloads/network/kernels.h"

// Each rank connects to every other in its block, which takes NCCL minutes for thousands.
#define ALL_TO_ALL_BLOCK BY_BUILD(256, 8)
#define SPARE_BYTES BY_BUILD((uint64_t)RANK_LIMIT * CELL_BYTES * (SMALL_REPEATS + 1), 64 * KIB)

// An operation's buffer has a chunk for each of the ranks from `first`.
struct batch_shape {
    enum network_variant variant;
    uint64_t first, ranks, chunk_bytes, bytes;
    uint64_t operations, key;
};

bool nccl_succeeded(struct transfers *work, int code) {
    if (code == NCCL_SUCCESS) {
        return true;
    }
    const char *more = work->nccl.get_last_error ? work->nccl.get_last_error(NULL) : "";
    return FAIL(&work->run->gpu->error, ERROR_CANNOT_RUN, "%.100s%s%.300s",
                work->nccl.get_error_string(code), *more ? ": " : "", more);
}

bool transfers_allocate(struct transfers *work, uint64_t bytes) {
    struct gpu *gpu = work->run->gpu;
    work->capacity = (LARGE_REPEATS + 1) * round_up(bytes, CELL_BYTES) + SPARE_BYTES;
    TRY(gpu_allocate(gpu, &work->log, sizeof *work->log));
    TRY(gpu_allocate(gpu, &work->sent, work->capacity));
    TRY(gpu_allocate(gpu, &work->received, work->capacity));
    return stopwatch_make(gpu, &work->watch);
}

static struct batch_shape shape_of(const struct transfers *work, struct transfer_order order) {
    struct batch_shape shape = {(enum network_variant)order.variant, .ranks = 1,
                                .operations = order.repeats + 1, .key = order.key};
    if (shape.variant == PAIR) {
        shape.first = !work->rank;
    } else if (shape.variant == ALL_GATHER) {
        shape.ranks = work->size;
    } else if (shape.variant == ALL_TO_ALL) {
        const uint64_t blocks = divide_up(work->size, ALL_TO_ALL_BLOCK);
        const uint64_t block = work->rank * blocks / work->size;
        shape.first = divide_up(block * work->size, blocks);
        shape.ranks = divide_up((block + 1) * work->size, blocks) - shape.first;
    }
    shape.chunk_bytes = round_up(divide_up(max_u64(order.bytes, 1), shape.ranks), CELL_BYTES);
    shape.bytes = shape.chunk_bytes * shape.ranks;
    return shape;
}

// What a rank must hold after the whole batch. No other batch has the same.
static struct payload payload_for(struct batch_shape shape, uint64_t rank) {
    const bool all_alike = shape.variant == ALL_REDUCE || shape.variant == ALL_GATHER;
    return (struct payload){random_key(shape.key, all_alike ? 0 : rank),
                            .bytes = shape.operations * shape.bytes};
}

// Each sender makes its own pieces of what the receivers expect.
static bool fill(struct transfers *work, struct batch_shape shape) {
    struct gpu *gpu = work->run->gpu;
    const uint64_t total = shape.operations * shape.bytes;
    TRY(gpu_fill(gpu, work->received, POISON_BYTE, total));
    if (shape.variant == ALL_REDUCE) {
        return GPU_OK(gpu, launch_addend(payload_for(shape, 0), work->rank, work->size, work->sent,
                                         gpu->stream));
    }
    const uint64_t own_chunk = shape.variant == PAIR ? 0 : work->rank - shape.first;
    for (uint64_t chunk = 0; chunk < (shape.variant == ALL_GATHER ? 1 : shape.ranks); chunk++) {
        for (uint64_t start = 0; start < total; start += shape.bytes) {
            TRY(payload_write_part(gpu, payload_for(shape, shape.first + chunk),
                                   start + own_chunk * shape.chunk_bytes, shape.chunk_bytes,
                                   work->sent + start + chunk * shape.chunk_bytes));
        }
    }
    return true;
}

static bool queue_operation(struct transfers *work, struct batch_shape shape, uint64_t operation) {
    cudaStream_t stream = work->run->gpu->stream;
    const char *from = work->sent + operation * shape.bytes;
    char *to = work->received + operation * shape.bytes;
    const size_t words = shape.chunk_bytes / sizeof(uint32_t);
    if (shape.variant == ALL_REDUCE) {
        return NCCL_OK(work,
                       all_reduce(from, to, words, NCCL_UINT32, NCCL_SUM, work->comm, stream));
    }
    if (shape.variant == ALL_GATHER) {
        return NCCL_OK(work, all_gather(from, to, words, NCCL_UINT32, work->comm, stream));
    }
    TRY(NCCL_OK(work, group_start()));
    for (uint64_t chunk = 0; chunk < shape.ranks; chunk++) {
        const uint64_t offset = chunk * shape.chunk_bytes;
        const int peer = (int)(shape.first + chunk);
        TRY(NCCL_OK(work, send(from + offset, words, NCCL_UINT32, peer, work->comm, stream)));
        TRY(NCCL_OK(work, recv(to + offset, words, NCCL_UINT32, peer, work->comm, stream)));
    }
    return NCCL_OK(work, group_end());
}

// After an error on the network NCCL's kernel spins for ever, so the stream is not simply waited
// for.
static bool wait_for_stream(struct transfers *work) {
    struct gpu *gpu = work->run->gpu;
    for (;;) {
        cudaError_t state = cudaStreamQuery(gpu->stream);
        if (state != cudaErrorNotReady) {
            return gpu_leave(gpu, state, "cudaStreamQuery", __FILE__, __LINE__);
        }
        int code = NCCL_SUCCESS;
        TRY(NCCL_OK(work, comm_get_async_error(work->comm, &code)) && nccl_succeeded(work, code));
        TRY(gpu_continues(gpu));
        clock_sleep(1e-3);
    }
}

// The first operation makes the connections, and brings the ranks into step.
static bool time_batch(struct transfers *work, struct batch_shape shape, double *seconds) {
    struct gpu *gpu = work->run->gpu;
    TRY(queue_operation(work, shape, 0));
    TRY(stopwatch_start(gpu, &work->watch));
    for (uint64_t operation = 1; operation < shape.operations; operation++) {
        TRY(queue_operation(work, shape, operation));
    }
    TRY(stopwatch_stop(gpu, &work->watch));
    TRY(wait_for_stream(work));
    return stopwatch_read(gpu, &work->watch, seconds);
}

// With no WHERE it strikes wherever it was typed, or under --loopback in the middle rank.
static bool injects_here(const struct job *job) {
    const struct cluster_settings *cluster = job->cluster;
    const bool placed = job->inject.placed || job->inject.last || cluster->loopback;
    return job->inject.wanted &&
           (!placed || injection_place(&job->inject, cluster->node_count) == cluster->own_rank);
}

static bool verify(struct transfers *work, struct batch_shape shape, struct value *reply) {
    struct gpu *gpu = work->run->gpu;
    const struct payload payload = payload_for(shape, work->rank);
    const uint64_t words = payload.bytes / sizeof(uint32_t);
    struct fault_log found;
    if (injects_here(work->run->job)) {
        TRY(gpu_flip_bits(gpu, (uint32_t *)work->received + words / 2, INJECTED_BIT));
    }
    TRY(payload_check(gpu, payload, work->received, work->log, &found));
    value_set(reply, "words", value_integer((int64_t)words));
    value_set(reply, "mismatches", value_integer((int64_t)found.count));
    if (found.count > 0) {
        found.first->offset %= shape.bytes;
        value_set(reply, "fault", word_fault_record(found.first));
    }
    return true;
}

// As nccl-tests counts it, so that the figure can be set against a link's rate at any size of job.
static double bus_ratio(const struct transfers *work, struct batch_shape shape) {
    if (shape.variant == ALL_REDUCE) {
        return 2 * (double)(work->size - 1) / (double)work->size;
    }
    return shape.variant == PAIR ? 1 : (double)(shape.ranks - 1) / (double)shape.ranks;
}

bool transfer_run(struct transfers *work, struct transfer_order order, struct value *reply) {
    const struct batch_shape shape = shape_of(work, order);
    const uint64_t total = shape.operations * shape.bytes;
    if (order.repeats == 0 || total > work->capacity) {
        return FAIL(&work->run->gpu->error, ERROR_CANNOT_RUN, "rank 0 sent a bad size");
    }
    double seconds = 0;
    TRY(fill(work, shape));
    const uint64_t before = tcp_bytes_received();
    TRY(time_batch(work, shape, &seconds));
    value_set(reply, "over_sockets", value_bool(tcp_bytes_received() >= before + total / 2));
    value_set(reply, "seconds", value_real(seconds / (double)order.repeats));
    value_set(reply, "bytes", value_integer((int64_t)shape.bytes));
    value_set(reply, "bus_ratio", value_real(bus_ratio(work, shape)));
    return verify(work, shape, reply);
}
