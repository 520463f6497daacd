// One worker's part: set up, test each partner in its round, and then all at once.
#include "workloads/links/schedule.h"
#include "workloads/links/state.h"

#include <inttypes.h>

static const char *why_no_peers(struct links *links) {
    const struct device *device = &links->run->gpu->device;
    if (device->sliced) {
        links->reason_for_leaving = "is a MIG slice, which has no access to other GPUs";
        return "a MIG slice has no access to other GPUs, over NVLink or PCIe";
    }
    if (device->integrated) {
        links->reason_for_leaving = "is integrated, and has no path to other GPUs";
        return "an integrated GPU has no NVLink or PCIe path to another";
    }
    if (device->wsl) {
        links->reason_for_leaving = "is under WSL2";
        return "under WSL2, processes cannot reliably share GPU memory (CUDA IPC)";
    }
    return links->size < 2 ? "it needs two GPUs; with one, --loopback tries the method" : NULL;
}

// A fault in this GPU's own memory is found here, where no partner can be suspected of it.
static bool test_own_buffers(struct links *links, struct trial *trial, bool *sound) {
    struct gpu *gpu = links->run->gpu;
    struct payload payload = {random_key(links->run->job->seed, 0), .bytes = 2 * links->capacity};
    struct copy_check check = {0};
    for (int pass = 0; pass < 2 && check.wrong_words == 0; pass++) {
        TRY(payload_write(gpu, payload, links->outbox));
        TRY(own_buffers_verify(links, payload, links->outbox, false, &check));
        payload.flip = ~payload.flip; // so that every bit has held both values
    }
    *sound = check.wrong_words == 0;
    if (!*sound) {
        result_metric(&trial->result, "mismatches", (double)check.wrong_words);
        result_judge(&trial->result, STATUS_FAIL,
                     "wrong data in %" PRIu64 " words of this GPU's own memory, before any copy",
                     check.wrong_words);
        links->reason_for_leaving = "has a fault in its own memory";
        results_skip(links, "this GPU's own memory gave wrong data");
    }
    return true;
}

static bool test_partner(struct links *links, struct partner *partner) {
    TRY(partner_find_path(links, partner));
    TRY(!partner->accessible || partner_map(links, partner));
    return !partner->outbox || pair_test(links, partner);
}

// A fault can come from the far end of a link, so its message names both.
static bool name_partner_in_error(struct links *links, const struct partner *partner) {
    struct gpu *gpu = links->run->gpu;
    if (gpu->lost && partner->outbox) {
        error_prefix(&gpu->error, "while copying with GPU %d", partner_number(links, partner));
    }
    return false;
}

static bool play_rounds(struct links *links) {
    size_t rounds = schedule_rounds(links->size);
    for (size_t round = 0; round < rounds; round++) {
        struct partner *partner =
            &links->partners[schedule_partner(links->size, round, links->rank)];
        if (partner->rank == links->rank || is_absent(links, partner)) {
            continue;
        }
        run_phase(links->run, "round %zu of %zu, with GPU %d", round + 1, rounds,
                  partner_number(links, partner));
        TRY(test_partner(links, partner) || is_absent(links, partner) ||
            name_partner_in_error(links, partner));
        results_send_faults(links, partner);
        TRY(maps_all_at_once(links) || partner_unmap(links, partner));
        run_progress(links->run, (double)(round + 1) / (double)(rounds + 1));
    }
    return true;
}

static bool take_part(struct links *links, struct trial *first) {
    const char *why_not = why_no_peers(links);
    if (why_not) {
        results_skip(links, why_not);
        if (links->size < 2 && links->run->job->in_check) {
            run_not_tested(links->run, "NVLink and other paths between GPUs: they need two GPUs");
        }
        return true;
    }
    bool sound = false;
    TRY(own_buffers_make(links) && test_own_buffers(links, first, &sound));
    if (!sound) {
        return true;
    }
    own_ends_read(&links->run->gpu->device, &links->ends);
    TRY(endpoints_exchange(links) && play_rounds(links));
    if (links->trials[LINKS_ALL_TO_ALL]) {
        run_phase(links->run, "all-to-all");
        TRY(all_to_all_test(links));
    }
    results_send_all(links);
    return true;
}

// CUDA forbids freeing memory that another process has mapped, so all unmap before any goes on.
static bool unmap_and_leave(struct links *links, bool succeeded) {
    struct gpu *gpu = links->run->gpu;
    struct error first = gpu->error;
    bool was_mapped = false;
    EACH_PARTNER(partner, links) {
        was_mapped |= partner->accessible;
        results_send_faults(links, partner);
        if (!partner_unmap(links, partner) && succeeded) {
            first = gpu->error;
            succeeded = false;
        }
    }
    group_leave(links->group, links->reason_for_leaving);
    if (was_mapped) {
        group_wait_until_empty(links->group);
    }
    gpu->error = first;
    return succeeded;
}

bool links_run(struct run *run, struct trial *const *trials, size_t count) {
    struct communicator *group = group_join(run);
    struct links links = {run, group, group_rank(group), group_size(group),
                          .capacity = round_up(trials[0]->size.x, 4 * KIB)};
    for (size_t i = 0; i < count; i++) {
        links.trials[trials[i]->variant] = trials[i];
    }
    for (size_t rank = 0; rank < links.size; rank++) {
        links.partners[rank] =
            (struct partner){rank, group_peer(group, rank).index, .path = PATH_NOT_KNOWN};
    }
    return unmap_and_leave(&links, take_part(&links, trials[0]));
}
