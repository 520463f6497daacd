#include "workloads/matmul_stress/blame.h"

#include "core/allocate.h"

#include <stdlib.h>

static int by_digest_then_sm(const void *left, const void *right) {
    const struct tile_record *a = left;
    const struct tile_record *b = right;
    if (a->digest != b->digest) {
        return a->digest < b->digest ? -1 : 1;
    }
    return (a->sm > b->sm) - (a->sm < b->sm);
}

struct answer {
    uint64_t digest;
    bool certain; // proved by its checksum, or the sole winner of the vote
};

// An SM has one vote for a digest however often it gave it, so a bad SM that repeats itself cannot
// outvote good ones. Where SMs are unknown, each product has a vote.
static struct answer vote(const struct tile_record *first, uint32_t tiles, uint32_t products) {
    struct tile_record *sorted = must_allocate(products, sizeof *sorted);
    size_t count = 0;
    for (uint64_t product = 0; product < products; product++) {
        sorted[count] = first[product * tiles];
        count += sorted[count].computed != 0;
    }
    qsort(sorted, count, sizeof *sorted, by_digest_then_sm);
    struct answer answer = {0};
    uint32_t most = 0;
    uint32_t votes = 0;
    for (size_t i = 0; i < count; i++) {
        const bool same_digest = i > 0 && sorted[i].digest == sorted[i - 1].digest;
        if (same_digest && sorted[i].sm == sorted[i - 1].sm && sorted[i].sm != SM_UNKNOWN) {
            continue;
        }
        votes = same_digest ? votes + 1 : 1;
        if (votes >= most) {
            answer = (struct answer){sorted[i].digest, votes > most};
            most = votes;
        }
    }
    free(sorted);
    return answer;
}

void blame_tile(const struct evidence *evidence, uint32_t tiles, uint32_t tile, bool integers,
                void (*found)(void *context, const struct wrong_tile *wrong), void *context) {
    const struct tile_record *first = &evidence->records[tile];
    const struct stored_tile *stored = &evidence->stored[tile];
    const struct answer answer = integers && checksum_is_right(stored)
                                     ? (struct answer){stored->digest, true}
                                     : vote(first, tiles, evidence->products);
    for (uint32_t product = 0; product < evidence->products; product++) {
        const struct tile_record *record = &first[(uint64_t)product * tiles];
        if (record->computed == 0 || record->digest != answer.digest) {
            const uint32_t sm = record->computed != 0 && answer.certain ? record->sm : SM_UNKNOWN;
            found(context, &(struct wrong_tile){CHECK_DIGEST, tile, product, sm, answer.digest,
                                                record->digest});
        }
    }

    const uint32_t last = evidence->products - 1;
    const uint64_t computed = first[(uint64_t)last * tiles].digest;
    if (stored->digest != computed) {
        found(context,
              &(struct wrong_tile){CHECK_STORED, tile, last, SM_UNKNOWN, computed, stored->digest});
    } else if (!checksum_is_right(stored) && computed == answer.digest) {
        found(context, &(struct wrong_tile){CHECK_CHECKSUM, tile, last, SM_UNKNOWN, 0,
                                            stored->checksum_error});
    }
}
