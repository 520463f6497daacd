// Every GPU writes to all its partners at once. Each buffer has a slot for each of them.
#include "workloads/links/kernels.h"
#include "workloads/links/state.h"

enum { SLOT_ALIGNMENT = 256, REPEATS = 2 };

// Long enough that the GPUs overlap, though they do not start as one.
static const uint64_t DEFAULT_SLOT_BYTES = 8 * LINKS_BYTES_PER_LINK;

// Without NVSwitch a GPU can have eight peers at a time, so a larger node is split into subgroups.
bool maps_all_at_once(const struct links *links) {
    return links->size <= PEER_COPIES_LIMIT + 1;
}

// The last subgroup may be smaller, but never has a single member.
static size_t subgroup_size(const struct links *links) {
    size_t count = links->size;
    size_t size = maps_all_at_once(links) ? count : PEER_COPIES_LIMIT;
    while (count % size == 1) {
        size--;
    }
    return size;
}

static uint64_t slot_bytes(const struct links *links) {
    uint64_t bytes = links->capacity / subgroup_size(links) / SLOT_ALIGNMENT * SLOT_ALIGNMENT;
    return links->run->job->size_count > 0 ? bytes : min_u64(bytes, DEFAULT_SLOT_BYTES);
}

static char *slot_in(const struct links *links, char *buffer, size_t rank) {
    return buffer + rank % subgroup_size(links) * slot_bytes(links);
}

static bool takes_part(const struct links *links, const struct partner *partner) {
    return partner->outbox && !is_absent(links, partner);
}

static bool map_own_subgroup(struct links *links) {
    size_t size = subgroup_size(links);
    EACH_PARTNER(partner, links) {
        if (partner->rank / size != links->rank / size) {
            partner->tallies[LINKS_ALL_TO_ALL].reported = true;
        } else if (partner->accessible && partner->obstacle.kind == ERROR_NONE) {
            TRY(partner_map(links, partner) ||
                (is_absent(links, partner) && !links->run->gpu->lost));
        }
    }
    return true;
}

static bool prepare(struct links *links, unsigned repeat) {
    struct gpu *gpu = links->run->gpu;
    TRY(gpu_fill(gpu, links->inbox, POISON_BYTE, subgroup_size(links) * slot_bytes(links)));
    EACH_PARTNER(partner, links) {
        struct payload payload = payload_between(links, links->rank, partner->rank,
                                                 LINKS_ALL_TO_ALL, repeat, slot_bytes(links));
        void *slot = slot_in(links, links->outbox, partner->rank);
        TRY(!takes_part(links, partner) || payload_write(gpu, payload, slot));
    }
    return gpu_wait(gpu);
}

static bool write_to_all(struct links *links, struct peer_copies *copies, double *seconds) {
    struct gpu *gpu = links->run->gpu;
    EACH_PARTNER(partner, links) {
        if (takes_part(links, partner)) {
            copies->from[copies->count] = slot_in(links, links->outbox, partner->rank);
            copies->to[copies->count++] = slot_in(links, partner->inbox, links->rank);
        }
    }
    TRY(stopwatch_start(gpu, &links->watch));
    if (copies->count > 0) {
        GPU_TRY(gpu, launch_peer_copies(copies, gpu->stream));
    }
    TRY(stopwatch_stop(gpu, &links->watch));
    return stopwatch_read(gpu, &links->watch, seconds);
}

static bool exchange_once(struct links *links, unsigned repeat, bool last) {
    struct peer_copies copies = {.bytes = slot_bytes(links)};
    double seconds = 0;
    TRY(prepare(links, repeat) && group_barrier(links->group));
    TRY(write_to_all(links, &copies, &seconds) && group_barrier(links->group));
    EACH_PARTNER(partner, links) {
        if (takes_part(links, partner)) {
            struct link_tally *tally = &partner->tallies[LINKS_ALL_TO_ALL];
            struct payload payload = payload_between(links, partner->rank, links->rank,
                                                     LINKS_ALL_TO_ALL, repeat, copies.bytes);
            struct copy_check check;
            TRY(own_buffers_verify(links, payload, slot_in(links, links->inbox, partner->rank),
                                   links->run->job->inject.wanted && last, &check));
            tally_add(tally, BY_KERNEL, check, seconds);
            tally->bytes = copies.bytes;
            tally->targets = copies.count;
            tally->complete = last;
        }
    }
    return true;
}

bool all_to_all_test(struct links *links) {
    TRY(maps_all_at_once(links) || map_own_subgroup(links));
    for (unsigned repeat = 0; repeat < REPEATS; repeat++) {
        TRY(exchange_once(links, repeat, repeat + 1 == REPEATS));
    }
    return true;
}
