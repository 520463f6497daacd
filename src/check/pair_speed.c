#include "check/pair_speed.h"

#include "check/modes.h"
#include "gpubench/workload.h"

#include <string.h>

// The least shares of what the links can carry, and of the rate of the fastest similar pair.
// Healthy pairs reach about 0.85 of their NVLinks and 0.8 of a PCIe switch. A processor's own
// bridges may pass almost any share of a link, so pairs through them are only held to one another.
static const struct {
    double of_links, of_like_pairs;
} LIMITS[] = {
    [PATH_NVLINK] = {0.6, 0.7},
    [PATH_PCIE_SWITCH] = {0.3, 0.6},
    [PATH_HOST_BRIDGE] = {0, 0.6},
    [PATH_CROSS_SOCKET] = {0, 0.6},
};

const struct device *peer_of(const struct report *report, const struct result *result) {
    double index = value_get_number(result->params, PARAM_PEER);
    LIST_EACH(device, report->devices) {
        if (device->index == index) {
            return device;
        }
    }
    return NULL;
}

enum path_kind path_of(const struct result *result) {
    const char *name = value_get_text(result->params, PARAM_PATH);
    for (int kind = 0; path_kind_names[kind]; kind++) {
        if (text_equal(name, path_kind_names[kind])) {
            return (enum path_kind)kind;
        }
    }
    return PATH_UNKNOWN;
}

static bool is_shared(const struct report *report, const struct device *device) {
    LIST_EACH(result, report->results) {
        if (result->shared_with && text_equal(result->device, device->uuid)) {
            return true;
        }
    }
    return false;
}

static const char *why_unfair(const struct report *report, const struct result *result) {
    double links = fmax(value_get_number(result->params, PARAM_NVLINKS), 1);
    if (path_of(result) == PATH_SAME_GPU) {
        return "both ends were on one GPU, so no link was used";
    }
    if (path_of(result) == PATH_UNKNOWN) {
        return "the path between them is unknown";
    }
    if (2 * value_get_number(result->params, PARAM_SIZE) < links * (double)LINKS_BYTES_PER_LINK) {
        return "the copies were too small to fill the links";
    }
    const struct device *ends[] = {report_device(report, result->device, NULL),
                                   peer_of(report, result)};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        const char *why = is_shared(report, ends[i])
                              ? "another process was using one of them"
                              : why_speed_is_unjudged(ends[i], SPEED_OF_MEMORY);
        if (why) {
            return why;
        }
    }
    return NULL;
}

static bool same_model(const struct device *a, const struct device *b) {
    return strcmp(a->name, b->name) == 0;
}

// The same work over as many links of the same kind and speed, between other GPUs of these models.
static bool is_like(const struct report *report, const struct result *a, const struct result *b) {
    double a_links = result_figure(a, METRIC_LINK_RATE);
    double b_links = result_figure(b, METRIC_LINK_RATE);
    if (!text_equal(a->workload, b->workload) || !text_equal(a->variant, b->variant) ||
        b->status != STATUS_PASS || !value_same_field(a->params, b->params, PARAM_PATH) ||
        !value_same_field(a->params, b->params, PARAM_NVLINKS) ||
        !value_same_field(a->params, b->params, PARAM_SIZE) ||
        (a_links != b_links && !(isnan(a_links) && isnan(b_links)))) {
        return false;
    }
    const struct device *a_own = report_device(report, a->device, NULL);
    const struct device *b_own = report_device(report, b->device, NULL);
    const struct device *a_peer = peer_of(report, a);
    const struct device *b_peer = peer_of(report, b);
    return b_peer && !(a_own == b_own && a_peer == b_peer) && same_model(a_own, b_own) &&
           same_model(a_peer, b_peer) && !(a_own == b_peer && a_peer == b_own);
}

// A verified rate cannot be too high, and a median would let several slow pairs hide one another.
static double fastest_like_pair(const struct report *report, const struct result *result) {
    double best = NAN;
    LIST_EACH(other, report->results) {
        if (is_like(report, result, other)) {
            best = fmax(best, result_figure(other, METRIC_HEADLINE));
        }
    }
    return best;
}

struct pair_speed judge_pair_speed(const struct report *report, const struct result *result) {
    const char *why = why_unfair(report, result);
    if (why) {
        return (struct pair_speed){.why_unjudged = why};
    }
    double rate = result_figure(result, METRIC_HEADLINE);
    double of_links = rate / result_figure(result, METRIC_LINK_RATE);
    double of_like_pairs = rate / fastest_like_pair(report, result);
    double link_limit = LIMITS[path_of(result)].of_links;
    double like_limit = LIMITS[path_of(result)].of_like_pairs;
    if (of_links < link_limit) {
        return (struct pair_speed){NULL, true, of_links, link_limit, "what the links can carry"};
    }
    if (of_like_pairs < like_limit) {
        return (struct pair_speed){NULL, true, of_like_pairs, like_limit,
                                   "the rate of the fastest similar pair"};
    }
    bool judged = !isnan(of_like_pairs) || (link_limit > 0 && !isnan(of_links));
    return (struct pair_speed){
        .why_unjudged = judged ? NULL : "there is no similar pair in the node to compare with"};
}
