#include "fleet/digests.h"

#include "core/allocate.h"
#include "gpubench/workload.h"
#include "report/wording.h"

#include <stdlib.h>

struct digest_vote {
    char *work;
    // For each digest, a map of the GPUs that gave it: their verdicts, or NULL, by UUID.
    struct map digests;
};

void digests_add(struct map *votes, const struct report_index *run, struct collection *collection) {
    LIST_EACH(result, run->report->results) {
        const char *digest = value_get_text(result->details, DETAIL_DIGEST);
        const struct workload *workload = digest ? workload_find(result->workload) : NULL;
        const struct device *device = index_device(run, ORIGIN_OF(result));
        // A report of several runs does not say which version made each.
        if (!workload || !workload->repeats_bit_for_bit || result->status != STATUS_PASS ||
            !device || run->report->runs >= 0) {
            continue;
        }
        char *work = WORK_LABEL(result);
        text_append(&work, " seed=%.0f", value_get_number(result->params, PARAM_SEED));
        char *key = must_format("%s\n%s\n%s\n%d", work, run->report->version, device->name,
                                device->sm_count);
        struct digest_vote *vote = map_item(votes, key, sizeof *vote);
        text_assign(&vote->work, work);
        free(work);
        free(key);
        void **voter =
            map_place(map_item(&vote->digests, digest, sizeof(struct map)), device->uuid);
        if (collection) {
            *voter =
                collection_verdict(collection, index_host(run, ORIGIN_OF(result)), device->uuid);
        }
    }
}

static size_t voters(const struct map_entry *digest) {
    return ((const struct map *)digest->item)->count;
}

// NULL where two digests are equally common.
static const struct map_entry *commonest(const struct map *digests) {
    const struct map_entry *first = digests->entries;
    bool is_tied = false;
    for (const struct map_entry *digest = first + 1; digest < digests->entries + digests->count;
         digest++) {
        is_tied = voters(digest) == voters(first) || (is_tied && voters(digest) < voters(first));
        first = voters(digest) > voters(first) ? digest : first;
    }
    return is_tied ? NULL : first;
}

static void blame(const struct digest_vote *vote, const struct map_entry *digest,
                  const struct map_entry *usual) {
    const struct map *gpus = digest->item;
    for (size_t i = 0; i < gpus->count; i++) {
        struct verdict *verdict = gpus->entries[i].item;
        if (verdict && usual) {
            verdict_add_finding(verdict, FINDING_ODD_DIGEST,
                                must_format("%s: its digest is %s, but %s on %zu GPUs of its model",
                                            vote->work, digest->key, usual->key, voters(usual)));
        } else if (verdict) {
            verdict_add_finding(verdict, FINDING_DIGESTS_DIFFER,
                                must_format("%s: its digest is %s, and as many runs on its model "
                                            "gave another; run it with this seed on more GPUs",
                                            vote->work, digest->key));
        }
    }
}

void digests_judge(const struct map *votes) {
    for (size_t i = 0; i < votes->count; i++) {
        const struct digest_vote *vote = votes->entries[i].item;
        const struct map_entry *usual = commonest(&vote->digests);
        for (size_t j = 0; j < vote->digests.count; j++) {
            if (&vote->digests.entries[j] != usual) {
                blame(vote, &vote->digests.entries[j], usual);
            }
        }
    }
}

static void free_voters(void *item) {
    map_free(item, NULL);
    free(item);
}

static void free_vote(void *item) {
    struct digest_vote *vote = item;
    map_free(&vote->digests, free_voters);
    free(vote->work);
    free(vote);
}

void digests_free(struct map *votes) {
    map_free(votes, free_vote);
}
