// A result for each variant and partner. Who is to blame for a bad one is settled later, when the
// whole node's are known (check/pairs.c).
#include "check/findings.h"
#include "check/node_nvlinks.h"
#include "verify/fault_summary.h"
#include "workloads/links/state.h"

#include <inttypes.h>
#include <math.h>

static const char *const METHOD_NAMES[] = {"kernel", "copy-engine", "one-thread"};

static double seconds_by(const struct link_tally *tally, enum method method) {
    return tally->seconds[method] > 0 ? tally->seconds[method] : NAN;
}

static void record_rates(const struct partner *partner, enum links_variant variant,
                         struct result *result) {
    const struct link_tally *tally = &partner->tallies[variant];
    double by_kernel = (double)tally->bytes / seconds_by(tally, BY_KERNEL);
    double by_engine = (double)tally->bytes / seconds_by(tally, BY_COPY_ENGINE);
    double rate = fmax(by_kernel, by_engine);
    result_metric(result, "bytes_per_second", rate);
    result_metric(result, "kernel_bytes_per_second", by_kernel);
    result_metric(result, "engine_bytes_per_second", by_engine);
    result_metric(result, "latency_seconds", seconds_by(tally, BY_ONE_THREAD));
    if (variant == LINKS_ALL_TO_ALL) {
        result_metric(result, "total_bytes_per_second", rate * tally->targets);
    } else {
        result_metric(result, "link_bytes_per_second", partner->path.bytes_per_second);
        result_metric(result, "link_ratio", rate / partner->path.bytes_per_second);
    }
}

static void record_faults(const struct links *links, const struct partner *partner,
                          const struct link_tally *tally, struct result *result) {
    for (int method = 0; method < METHOD_COUNT; method++) {
        const struct word_fault *first = &tally->first_fault[method];
        if (first->actual != first->expected) {
            struct value *fault = word_fault_record(first);
            value_set(fault, "method", value_text(METHOD_NAMES[method]));
            result_fault(result, fault);
        }
    }
    // A word that a bad link has damaged seldom comes out as the poison, and never most of them.
    bool lost = tally->unwritten_words > 1 && 2 * tally->unwritten_words > tally->sampled_words;
    result_finding(result, lost ? FINDING_PEER_DATA_LOST : FINDING_PEER_WRONG_DATA,
                   "%" PRIu64 " of %" PRIu64 " words copied with GPU %d %s", tally->wrong_words,
                   tally->words, partner_number(links, partner),
                   lost ? "never arrived" : "were wrong");
}

// A card that has no peer access at all says so once, and not for each other GPU.
static bool reaches_any(const struct links *links) {
    bool any = false;
    for (size_t rank = 0; rank < links->size; rank++) {
        any |= links->partners[rank].accessible || group_why_absent(links->group, rank);
    }
    return any;
}

// A vGPU or confidential computing may withhold it by design.
static bool lacks_access_over_nvlinks(const struct device *device, const struct partner *partner) {
    return partner->path.kind == PATH_NVLINK && !partner->accessible && !device->virtualised &&
           !device->confidential;
}

static void explain_untested(const struct links *links, const struct partner *partner,
                             struct result *result) {
    if (lacks_access_over_nvlinks(&links->run->gpu->device, partner)) {
        result_finding(result, FINDING_PEER_NO_ACCESS, "%s", partner->obstacle.message);
    } else if (partner->obstacle.kind == ERROR_UNSUPPORTED && !reaches_any(links)) {
        result_not_applicable(result, "the driver offers no peer access to any other GPU");
    } else if (partner->obstacle.kind == ERROR_UNSUPPORTED) {
        result_explain(result, STATUS_SKIP, partner->obstacle.message);
    } else if (partner->obstacle.kind != ERROR_NONE) {
        result_finding(result, FINDING_PEER_UNREACHABLE, "%s", partner->obstacle.message);
    } else if (group_timed_out(links->group)) {
        result_judge(result, STATUS_INCOMPLETE,
                     "this GPU was silent for so long that the others went on without it");
    } else {
        result_judge(result, STATUS_SKIP, "GPU %d %s", partner_number(links, partner),
                     group_why_absent(links->group, partner->rank));
    }
}

static void describe(const struct links *links, const struct partner *partner,
                     enum links_variant variant, struct result *result) {
    const struct link_tally *tally = &partner->tallies[variant];
    value_set(result->params, PARAM_PEER, value_integer(partner->index));
    value_set(result->params, PARAM_PATH, value_text(path_kind_names[partner->path.kind]));
    value_set(result->params, PARAM_NVLINKS, value_integer(partner->path.nvlinks));
    record_nvlinks(&links->run->gpu->device, &links->ends.nvlinks, result);
    if (links->ends.place.numa_node >= 0) {
        value_set(result->details, DETAIL_NUMA_NODE, value_integer(links->ends.place.numa_node));
    }
    if (!tally->complete && tally->wrong_words == 0) {
        explain_untested(links, partner, result);
        return;
    }
    value_set(result->params, PARAM_SIZE, value_integer((int64_t)tally->bytes));
    result_metric(result, "words_verified", (double)tally->words);
    result_metric(result, "mismatches", (double)tally->wrong_words);
    if (tally->wrong_words > 0) {
        record_faults(links, partner, tally, result);
    } else {
        record_rates(partner, variant, result);
        result_pass(result);
    }
}

static void send_result(struct links *links, struct partner *partner, enum links_variant variant) {
    struct trial *trial = links->trials[variant];
    if (!trial || partner->tallies[variant].reported) {
        return;
    }
    partner->tallies[variant].reported = true;
    if (!links->trial_finished[variant]) {
        links->trial_finished[variant] = true;
        describe(links, partner, variant, &trial->result);
        run_finish(links->run, trial);
    } else {
        struct result result;
        run_begin_result(links->run, trial, &result);
        describe(links, partner, variant, &result);
        run_add_result(links->run, trial, &result);
    }
}

void results_send_faults(struct links *links, struct partner *partner) {
    for (enum links_variant variant = 0; variant < LINKS_VARIANT_COUNT; variant++) {
        if (partner->tallies[variant].wrong_words > 0) {
            send_result(links, partner, variant);
        }
    }
}

void results_send_all(struct links *links) {
    for (enum links_variant variant = 0; variant < LINKS_VARIANT_COUNT; variant++) {
        EACH_PARTNER(partner, links) {
            send_result(links, partner, variant);
        }
    }
}

void results_skip(struct links *links, const char *reason) {
    for (enum links_variant variant = 0; variant < LINKS_VARIANT_COUNT; variant++) {
        if (links->trials[variant]) {
            result_explain(&links->trials[variant]->result, STATUS_SKIP, reason);
        }
    }
}
