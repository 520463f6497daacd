#include "fleet/digests.h"

#include "check/digests.h"
#include "core/allocate.h"
#include "gpubench/workload.h"
#include "report/wording.h"

#include <stdlib.h>

struct digest_vote {
    char *work;
    // For each digest, a map of the GPUs that gave it: their verdicts, or NULL, by UUID.
    struct map digests;
};

void digests_add(struct map *votes, const struct saved_run *run) {
    const struct report *report = run->index.report;
    LIST_EACH(result, report->results) {
        const char *digest = result_digest(result);
        // A report of several runs does not say which version made each.
        if (!digest || result->status != STATUS_PASS || report->runs >= 0) {
            continue;
        }
        const struct device *device = index_device(&run->index, ORIGIN_OF(result));
        const struct verdict *verdict = index_verdict(&run->index, ORIGIN_OF(result));
        if (!device || (verdict && findings_have(&verdict->findings, FINDING_WRONG_DATA))) {
            continue;
        }
        char *work = WORK_LABEL(result);
        text_append(&work, " seed=%.0f", value_get_number(result->params, PARAM_SEED));
        char *key =
            must_format("%s\n%s\n%s\n%d", work, report->version, device->name, device->sm_count);
        struct digest_vote *vote = map_item(votes, key, sizeof *vote);
        text_assign(&vote->work, work);
        free(work);
        free(key);
        void **voter =
            map_place(map_item(&vote->digests, digest, sizeof(struct map)), device->uuid);
        *voter = run->collection ? run_verdict(run, device) : *voter;
    }
}

// Gives a finding to the GPUs that gave one digest, unless it is the commonest.
static void judge_digest(const struct digest_vote *vote, const char *digest,
                         const struct map *gpus) {
    const char *usual = NULL; // stays NULL where two are equally common
    size_t most = 0;
    MAP_EACH(const struct map, voters, vote->digests) {
        if (voters->count >= most) {
            usual = voters->count > most ? MAP_KEY(voters) : NULL;
            most = voters->count;
        }
    }
    MAP_EACH(struct verdict, verdict, *gpus) {
        if (verdict && usual && usual != digest) {
            verdict_add_finding(verdict, FINDING_ODD_DIGEST,
                                "%s: its digest is %s, but %s on %zu GPUs of its model", vote->work,
                                digest, usual, most);
        } else if (verdict && !usual) {
            verdict_add_finding(verdict, FINDING_DIGESTS_DIFFER,
                                "%s: its digest is %s, and as many runs on its model gave another; "
                                "run it with this seed on more GPUs",
                                vote->work, digest);
        }
    }
}

void digests_judge(const struct map *votes) {
    MAP_EACH(const struct digest_vote, vote, *votes) {
        MAP_EACH(const struct map, gpus, vote->digests) {
            judge_digest(vote, MAP_KEY(gpus), gpus);
        }
    }
}

void digests_free(struct map *votes) {
    MAP_EACH(struct digest_vote, vote, *votes) {
        MAP_EACH(struct map, gpus, vote->digests) {
            map_free(gpus, NULL);
        }
        map_free(&vote->digests, free);
        free(vote->work);
    }
    map_free(votes, free);
}
