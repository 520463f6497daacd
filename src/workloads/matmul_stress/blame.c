#include "workloads/matmul_stress/blame.h"

#include "core/allocate.h"
#include "verify/vote.h"

#include <stdlib.h>

static struct vote_winner vote(const struct tile_record *first, uint32_t tiles, uint32_t products) {
    struct ballot *ballots = must_allocate(products, sizeof *ballots);
    size_t count = 0;
    for (uint64_t product = 0; product < products; product++) {
        const struct tile_record *record = &first[product * tiles];
        ballots[count] = (struct ballot){record->digest, record->sm};
        count += record->computed != 0;
    }
    const struct vote_winner winner = vote_between_sms(ballots, count);
    free(ballots);
    return winner;
}

void blame_tile(const struct check_buffers *checks, uint32_t tiles, uint32_t tile, bool integers,
                void (*found)(void *context, const struct wrong_tile *wrong), void *context) {
    const struct tile_record *first = &checks->records[tile];
    const struct stored_tile *stored = &checks->stored[tile];
    const struct vote_winner answer = integers && checksum_is_right(stored)
                                          ? (struct vote_winner){stored->digest, true}
                                          : vote(first, tiles, checks->products);
    for (uint32_t product = 0; product < checks->products; product++) {
        const struct tile_record *record = &first[(uint64_t)product * tiles];
        if (record->computed == 0 || record->digest != answer.digest) {
            const uint32_t sm = record->computed != 0 && answer.certain ? record->sm : SM_UNKNOWN;
            found(context, &(struct wrong_tile){CHECK_DIGEST, tile, product, sm, answer.digest,
                                                record->digest});
        }
    }

    const uint32_t last = checks->products - 1;
    const uint64_t computed = first[(uint64_t)last * tiles].digest;
    if (stored->digest != computed) {
        found(context,
              &(struct wrong_tile){CHECK_STORED, tile, last, SM_UNKNOWN, computed, stored->digest});
    } else if (!checksum_is_right(stored) && computed == answer.digest) {
        found(context, &(struct wrong_tile){CHECK_CHECKSUM, tile, last, SM_UNKNOWN, 0,
                                            stored->checksum_error});
    }
}
