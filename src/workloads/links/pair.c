// The copies between two GPUs. Both workers go through the same steps: one drives each copy and
// times it, and the one whose memory it lands in checks every word.
#include "gpubench/scale.h"
#include "workloads/links/kernels.h"
#include "workloads/links/state.h"

// Enough that a launch is a small part of one thread's time.
enum { SERIAL_ACCESSES = 128 };
enum { REPEATS = BY_BUILD(3, 1) };

struct copy_step {
    enum links_variant variant;
    enum method method;
    unsigned repeat;
    bool drives;
};

// A copy then takes about a third of a millisecond on any path.
static uint64_t bytes_for(const struct links *links, const struct partner *partner) {
    if (links->run->job->size_count > 0 || partner->path.kind == PATH_SAME_GPU) {
        return links->capacity;
    }
    return min_u64(links->capacity, LINKS_BYTES_PER_LINK * max_u64(partner->path.nvlinks, 1));
}

static bool sends(struct copy_step step) {
    return step.drives == (step.variant == LINKS_WRITE);
}

static bool prepare(struct links *links, struct copy_step step, struct payload payload) {
    struct gpu *gpu = links->run->gpu;
    if (sends(step)) {
        return payload_write(gpu, payload, links->outbox);
    }
    return gpu_fill(gpu, links->inbox, POISON_BYTE, payload.bytes);
}

static bool queue_copy(struct links *links, const struct partner *partner, struct copy_step step,
                       struct payload payload) {
    struct gpu *gpu = links->run->gpu;
    const void *from = sends(step) ? links->outbox : partner->outbox;
    void *to = sends(step) ? partner->inbox : links->inbox;
    if (step.method == BY_KERNEL) {
        const struct peer_copies copy = {{from}, {to}, 1, payload.bytes};
        return GPU_OK(gpu, launch_peer_copies(&copy, gpu->stream));
    }
    if (step.method == BY_COPY_ENGINE) {
        return GPU_OK(gpu,
                      cudaMemcpyAsync(to, from, payload.bytes, cudaMemcpyDefault, gpu->stream));
    }
    return sends(step) ? GPU_OK(gpu, launch_serial_writes(payload, to, gpu->stream))
                       : GPU_OK(gpu, launch_serial_reads(from, to, payload.bytes, gpu->stream));
}

// Pairs on PCIe share switches and the link between sockets, and would slow one another by an
// amount that depends on the round. So their timed copies take turns. The driver's own preparation
// comes last, and covers the time that the host needs to queue the copy.
static bool drive(struct links *links, const struct partner *partner, struct copy_step step,
                  struct payload payload, double *seconds) {
    struct gpu *gpu = links->run->gpu;
    TRY(partner->path.kind == PATH_NVLINK || group_lock(links->group));
    TRY(prepare(links, step, payload));
    TRY(stopwatch_start(gpu, &links->watch));
    TRY(queue_copy(links, partner, step, payload));
    TRY(stopwatch_stop(gpu, &links->watch));
    TRY(stopwatch_read(gpu, &links->watch, seconds));
    group_unlock(links->group);
    return true;
}

static bool take_step(struct links *links, struct partner *partner, struct copy_step step) {
    struct link_tally *tally = &partner->tallies[step.variant];
    bool serial = step.method == BY_ONE_THREAD;
    struct payload payload = payload_between(
        links, sends(step) ? links->rank : partner->rank, sends(step) ? partner->rank : links->rank,
        step.variant, step.repeat * METHOD_COUNT + step.method,
        serial ? (uint64_t)SERIAL_ACCESSES * PEER_ACCESS_BYTES : tally->bytes);
    double seconds = 0;
    TRY(step.drives || (prepare(links, step, payload) && gpu_wait(links->run->gpu)));
    TRY(group_sendrecv(links->group, partner->rank, NULL, NULL, 0));
    TRY(!step.drives || drive(links, partner, step, payload, &seconds));
    TRY(group_sendrecv(links->group, partner->rank, NULL, NULL, 0));

    // The last exchange also shows that the partner outlived the copy, and its buffers with it.
    struct copy_check own = {0};
    struct copy_check theirs;
    bool inject = links->run->job->inject.wanted && step.method == BY_KERNEL && step.repeat == 0;
    TRY(sends(step) || own_buffers_verify(links, payload, links->inbox, inject, &own));
    TRY(group_sendrecv(links->group, partner->rank, &own, &theirs, sizeof own));
    if (step.drives) {
        tally_add(tally, step.method, sends(step) ? theirs : own,
                  serial ? seconds / SERIAL_ACCESSES : seconds);
    }
    return true;
}

static bool test_one_way(struct links *links, struct partner *partner, struct copy_step step) {
    for (step.method = 0; step.method < METHOD_COUNT; step.method++) {
        for (step.repeat = 0; step.repeat < REPEATS; step.repeat++) {
            TRY(take_step(links, partner, step));
        }
    }
    partner->tallies[step.variant].complete |= step.drives;
    results_send_faults(links, partner);
    return true;
}

bool pair_test(struct links *links, struct partner *partner) {
    bool goes_first = links->rank < partner->rank;
    for (enum links_variant variant = LINKS_READ; variant <= LINKS_WRITE; variant++) {
        if (links->trials[variant]) {
            partner->tallies[variant].bytes = bytes_for(links, partner);
            TRY(test_one_way(links, partner, (struct copy_step){variant, .drives = goes_first}));
            TRY(test_one_way(links, partner, (struct copy_step){variant, .drives = !goes_first}));
        }
    }
    return true;
}
