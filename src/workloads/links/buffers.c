// This GPU's two buffers, and the check of what arrives in them.
#include "core/elements.h"
#include "verify/fault_summary.h"
#include "workloads/links/state.h"

#include <math.h>

struct payload payload_between(const struct links *links, size_t from, size_t to,
                               enum links_variant variant, unsigned step, uint64_t bytes) {
    uint64_t route = (from * LIST_LIMIT + to) * LINKS_VARIANT_COUNT + variant;
    uint64_t key = random_key(links->run->job->seed, group_number(links->group));
    return (struct payload){random_key(key, route << 32 | step), .bytes = bytes};
}

bool own_buffers_verify(struct links *links, struct payload payload, void *received, bool inject,
                        struct copy_check *check) {
    struct gpu *gpu = links->run->gpu;
    uint64_t words = payload.bytes / sizeof(uint32_t);
    struct fault_log found;
    TRY(!inject || gpu_flip_bits(gpu, (uint32_t *)received + words / 2, INJECTED_BIT));
    TRY(payload_check(gpu, payload, received, links->log, &found));
    *check =
        (struct copy_check){words, found.count, faults_logged(&found), .first = found.first[0]};
    for (size_t i = 0; i < check->sampled_words; i++) {
        check->unwritten_words += found.first[i].actual == UINT32_MAX;
    }
    return true;
}

// The host can only make a copy look slower than its link is, so the fastest one counts.
void tally_add(struct link_tally *tally, enum method method, struct copy_check check,
               double seconds) {
    tally->words += check.words;
    tally->wrong_words += check.wrong_words;
    tally->sampled_words += check.sampled_words;
    tally->unwritten_words += check.unwritten_words;
    if (tally->first_fault[method].actual == tally->first_fault[method].expected) {
        tally->first_fault[method] = check.first;
    }
    double *least = &tally->seconds[method];
    *least = *least > 0 ? fmin(*least, seconds) : seconds;
}

bool own_buffers_make(struct links *links) {
    struct gpu *gpu = links->run->gpu;
    TRY(gpu_allocate(gpu, &links->log, sizeof *links->log));
    // The driver shares whole 2 MiB blocks, so anything less would show the partners other data.
    TRY(gpu_allocate(gpu, &links->outbox, round_up(2 * links->capacity, 2 * MIB)));
    links->inbox = links->outbox + links->capacity;
    return stopwatch_make(gpu, &links->watch);
}
