#include "check/digests.h"

#include "check/verdicts.h"
#include "gpubench/workload.h"

const char *result_digest(const struct result *result) {
    const char *digest = value_get_text(result->details, DETAIL_DIGEST);
    const struct workload *workload = digest ? workload_find(result->workload) : NULL;
    return workload && workload->repeats_bit_for_bit ? digest : NULL;
}

static bool must_agree(const struct report *report, const struct result *a,
                       const struct result *b) {
    if (!result_digest(b) || !text_equal(a->workload, b->workload) ||
        !text_equal(a->variant, b->variant) || !value_equal(a->params, b->params)) {
        return false;
    }
    const struct device *one = report_device(report, a->device, NULL);
    const struct device *other = report_device(report, b->device, NULL);
    return text_equal(one->name, other->name) && one->sm_count == other->sm_count;
}

static size_t votes_for(const struct report *report, const struct result *result) {
    size_t votes = 0;
    LIST_EACH(other, report->results) {
        votes += must_agree(report, result, other) &&
                 text_equal(result_digest(result), result_digest(other));
    }
    return votes;
}

static bool gave_wrong_data(const struct report *report, const char *device) {
    LIST_EACH(result, report->results) {
        if (text_equal(result->device, device) && result_has_wrong_data(result)) {
            return true;
        }
    }
    return false;
}

static void judge_digest(const struct report *report, struct result *result) {
    const char *own = result_digest(result);
    const char *rival = NULL;
    size_t rival_votes = 0;
    LIST_EACH(other, report->results) {
        if (must_agree(report, result, other) && !text_equal(own, result_digest(other)) &&
            !gave_wrong_data(report, other->device) && votes_for(report, other) > rival_votes) {
            rival = result_digest(other);
            rival_votes = votes_for(report, other);
        }
    }
    const size_t own_votes = votes_for(report, result);
    value_set(result->details, "gpus_agreeing", value_integer((int64_t)own_votes));
    if (rival_votes < own_votes || gave_wrong_data(report, result->device)) {
        return;
    }
    if (rival_votes > own_votes) {
        result_finding(result, FINDING_ODD_DIGEST,
                       "its digest is %s, where %zu GPUs of this model agree on %s", own,
                       rival_votes, rival);
    } else {
        result_finding(result, FINDING_DIGESTS_DIFFER,
                       "its digest is %s, and as many GPUs of this model have %s", own, rival);
    }
}

void judge_digests(struct report *report) {
    LIST_EACH(result, report->results) {
        if (result_digest(result)) {
            judge_digest(report, result);
        }
    }
}
