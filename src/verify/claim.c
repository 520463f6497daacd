#include "verify/claim.h"

#include "core/elements.h"
#include "core/units.h"
#include "gpubench/scale.h"
#include "sensors/processes.h"
#include "sensors/sensors.h"

#include <math.h>

#define SLOWEST_SWEEP_BYTES_PER_SECOND BY_BUILD(2e10, 5e6)
#define SLOWEST_CARD_SWEEP_SECONDS BY_BUILD(1.0, 15.0)

// One huge allocation has timed out on some cards, and a kernel over this much stays short.
static const uint64_t LARGEST_PIECE = BY_BUILD(4 * GIB, 16 * MIB);
static const uint64_t PAGE_BYTES = 2 * MIB;

static bool take_pieces(struct gpu *gpu, struct claim *claim, uint64_t limit) {
    uint64_t bytes = LARGEST_PIECE;
    while (claim->bytes < limit && claim->count < CLAIM_PIECES) {
        struct piece *piece = &claim->pieces[claim->count];
        bytes = min_u64(bytes, limit - claim->bytes);
        if (gpu_allocate(gpu, &piece->cells, bytes)) {
            piece->first = claim->bytes / CELL_BYTES;
            piece->count = bytes / CELL_BYTES;
            claim->bytes += bytes;
            claim->count++;
        } else if (gpu->error.kind != ERROR_NO_ROOM) {
            return false;
        } else if (bytes <= PAGE_BYTES) {
            break;
        } else {
            bytes = round_up(bytes / 2, PAGE_BYTES);
        }
    }
    if (claim->count) {
        gpu->error.kind = ERROR_NONE;
    }
    return claim->count > 0;
}

bool claim_take(struct run *run, const struct trial *trial, struct claim *claim) {
    struct gpu *gpu = run->gpu;
    uint64_t free_bytes = 0;
    *claim = (struct claim){0};
    TRY(gpu_memory(gpu, &free_bytes, &claim->bytes_total));
    uint64_t wanted = trial->size.x;
    if (trial->size.share > 0) {
        wanted = max_u64((uint64_t)(trial->size.share * (double)free_bytes), 1);
    }
    if (!wanted && gpu->device.integrated && run->job->in_check) {
        wanted = free_bytes / 4;
    }
    claim->bytes_wanted = wanted = round_up(wanted, CELL_BYTES);
    if (!gpu_spare_the_host(gpu, wanted ? wanted : free_bytes, free_bytes,
                            trial->size.x ? ERROR_NO_ROOM : ERROR_OVER_LIMIT)) {
        error_append(&gpu->error, ", such as with --size 50%%");
        return false;
    }
    if (trial->size_from_range || gpu->busy_with[0]) {
        TRY(gpu_require_memory(gpu, wanted));
    }
    uint64_t free_pages = max_u64(free_bytes / PAGE_BYTES, 1) * PAGE_BYTES;
    TRY(take_pieces(gpu, claim, wanted && wanted <= free_bytes ? wanted : free_pages));
    return gpu_memory(gpu, &claim->bytes_left_free, &claim->bytes_total);
}

void *claim_address(const struct claim *claim, uint64_t offset) {
    const struct piece *piece = claim->pieces;
    while (offset / CELL_BYTES >= piece->first + piece->count) {
        piece++;
    }
    return (char *)piece->cells + (offset - piece->first * CELL_BYTES);
}

bool coverage_suffices(uint64_t bytes, uint64_t total, double min_coverage) {
    if (min_coverage > 0) {
        return (double)bytes >= min_coverage * (double)total;
    }
    return total - bytes <= max_u64(total / 20, GIB);
}

static void judge_card_coverage(struct gpu *gpu, const struct claim *claim, double min_coverage,
                                struct result *result) {
    if (coverage_suffices(claim->bytes, claim->bytes_total, min_coverage)) {
        return;
    }
    struct gpu_processes others;
    sensors_other_processes(&gpu->device, claim->bytes, &others);
    result_judge(result, STATUS_INCOMPLETE, "only %s of the memory was covered%s; %s was not%s%s",
                 quantity((double)claim->bytes / (double)claim->bytes_total, UNIT_RATIO).text,
                 min_coverage > 0 ? ", less than --min-coverage" : "",
                 quantity((double)(claim->bytes_total - claim->bytes), UNIT_BYTES).text,
                 others.count ? "; memory is held by " : "", processes_text(&others).text);
}

void claim_judge(struct gpu *gpu, const struct claim *claim, double min_coverage,
                 struct trial *trial) {
    struct result *result = &trial->result;
    result_metric(result, "bytes_total", (double)claim->bytes_total);
    result_metric(result, "bytes_covered", (double)claim->bytes);
    result_metric(result, "coverage_ratio", (double)claim->bytes / (double)claim->bytes_total);

    // The driver never hands out the last few pages that it calls free, so 100% cannot be exact.
    uint64_t slack = trial->size.share > 0 ? 4 * PAGE_BYTES : 0;
    if (claim->bytes + slack < claim->bytes_wanted) {
        result_judge(result, STATUS_INCOMPLETE, "only %s of the %s asked for could be had",
                     quantity((double)claim->bytes, UNIT_BYTES).text,
                     quantity((double)claim->bytes_wanted, UNIT_BYTES).text);
    }
    if (!claim->bytes_wanted || min_coverage > 0) {
        judge_card_coverage(gpu, claim, min_coverage, result);
    }
    if (claim->bytes < 8 * gpu->device.l2_bytes) {
        result_note(result, "At this size the L2 cache (%s) serves many of the reads.",
                    quantity((double)gpu->device.l2_bytes, UNIT_BYTES).text);
    }
}

bool claim_validate(const struct job *job, const struct trial *trial, struct error *error) {
    return !trial->size.x ||
           injection_fits(&job->inject, round_up(trial->size.x, CELL_BYTES), "bytes", error);
}

bool claim_takes_free_memory(const struct job *job, const struct trial *trial) {
    return job->size_count == 0 || trial->size.x == 0;
}

double claim_sweep_seconds(const struct trial *trial) {
    double sized = 0.01 + (double)trial->size.x / SLOWEST_SWEEP_BYTES_PER_SECOND;
    return trial->size.x ? fmin(sized, SLOWEST_CARD_SWEEP_SECONDS) : SLOWEST_CARD_SWEEP_SECONDS;
}
