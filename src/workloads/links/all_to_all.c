// Every GPU writes to all its partners at once. Each buffer has a slot for each of them.
#include "gpubench/scale.h"
#include "workloads/links/kernels.h"
#include "workloads/links/state.h"

#define LINKS_ALL_TO_ALL_PASSES BY_BUILD(8, 1)

enum { SLOT_ALIGNMENT = 256 };

// Without NVSwitch a GPU can have eight peers at a time, so a larger node talks in groups.
bool maps_all_at_once(const struct links *links) {
    return links->meeting.count <= PEER_COPIES_LIMIT + 1;
}

// The last group may be smaller, but never has a single member.
static size_t group_size(const struct links *links) {
    size_t count = links->meeting.count;
    size_t size = maps_all_at_once(links) ? count : PEER_COPIES_LIMIT;
    while (count % size == 1) {
        size--;
    }
    return size;
}

size_t all_to_all_first_rank(const struct links *links) {
    return links->meeting.rank / group_size(links) * group_size(links);
}

static uint64_t slot_bytes(const struct links *links) {
    uint64_t bytes = links->capacity / group_size(links) / SLOT_ALIGNMENT * SLOT_ALIGNMENT;
    return links->run->job->size_count > 0 ? bytes : min_u64(bytes, LINKS_BYTES_PER_LINK);
}

static char *slot_in(const struct links *links, char *buffer, size_t rank) {
    return buffer + rank % group_size(links) * slot_bytes(links);
}

static bool takes_part(const struct links *links, const struct partner *partner) {
    return partner->outbox && !is_absent(links, partner);
}

static bool map_own_group(struct links *links) {
    size_t size = group_size(links);
    EACH_PARTNER(partner, links) {
        if (partner->rank / size != links->meeting.rank / size) {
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
    TRY(gpu_fill(gpu, links->inbox, POISON_BYTE, group_size(links) * slot_bytes(links)));
    EACH_PARTNER(partner, links) {
        struct payload payload = payload_between(links, links->meeting.rank, partner->rank,
                                                 LINKS_ALL_TO_ALL, repeat, slot_bytes(links));
        void *slot = slot_in(links, links->outbox, partner->rank);
        TRY(!takes_part(links, partner) ||
            GPU_OK(gpu, launch_payload_write(payload, slot, gpu->stream)));
    }
    return gpu_wait(gpu);
}

// Several passes in a row last long enough that the GPUs overlap, though they do not start as one.
static bool write_to_all(struct links *links, struct peer_copies *copies, double *seconds) {
    struct gpu *gpu = links->run->gpu;
    EACH_PARTNER(partner, links) {
        if (takes_part(links, partner)) {
            copies->from[copies->count] = slot_in(links, links->outbox, partner->rank);
            copies->to[copies->count++] = slot_in(links, partner->inbox, links->meeting.rank);
        }
    }
    TRY(stopwatch_start(gpu, &links->watch));
    for (int pass = 0; copies->count > 0 && pass < LINKS_ALL_TO_ALL_PASSES; pass++) {
        GPU_TRY(gpu, launch_peer_copies(copies, gpu->stream));
    }
    TRY(stopwatch_stop(gpu, &links->watch));
    return stopwatch_read(gpu, &links->watch, seconds);
}

static bool talk_once(struct links *links, unsigned repeat, bool last) {
    struct peer_copies copies = {.bytes = slot_bytes(links)};
    double seconds = 0;
    TRY(prepare(links, repeat) && meeting_barrier(&links->meeting));
    TRY(write_to_all(links, &copies, &seconds) && meeting_barrier(&links->meeting));
    EACH_PARTNER(partner, links) {
        if (takes_part(links, partner)) {
            struct tally *tally = &partner->tallies[LINKS_ALL_TO_ALL];
            struct payload payload = payload_between(links, partner->rank, links->meeting.rank,
                                                     LINKS_ALL_TO_ALL, repeat, copies.bytes);
            struct receipt receipt;
            TRY(own_buffers_verify(links, payload, slot_in(links, links->inbox, partner->rank),
                                   links->run->job->inject.wanted && last, &receipt));
            tally_add(tally, BY_KERNEL, receipt);
            tally_time(tally, BY_KERNEL, seconds / LINKS_ALL_TO_ALL_PASSES);
            tally->bytes = copies.bytes;
            tally->targets = copies.count;
            tally->complete = last;
        }
    }
    return true;
}

bool all_to_all_test(struct links *links) {
    TRY(maps_all_at_once(links) || map_own_group(links));
    unsigned repeats = (unsigned)min_u64(LINKS_REPEATS, 2);
    for (unsigned repeat = 0; repeat < repeats; repeat++) {
        TRY(talk_once(links, repeat, repeat + 1 == repeats));
    }
    return true;
}
