#include "check/node_nvlinks.h"

#include "check/findings.h"
#include "check/nvlinks.h"

#include <math.h>
#include <string.h>

#define DETAIL_NVLINKS_UP "nvlinks_up"
#define DETAIL_BRIDGED "nvlinks_bridged" // 0 or 1

// A bridge joins two plug-in cards, or four of an NVL model. Modules on a board are wired for good.
static bool may_be_bridged(const struct device *device, const struct nvlinks *links) {
    bool in_pairs = links->direct > 0 && !strstr(device->name, "SXM");
    for (int link = 1; link < links->direct; link++) {
        in_pairs &= text_equal(links->far_ends[0], links->far_ends[link]);
    }
    return links->to_switch == 0 && (in_pairs || strstr(device->name, " NVL"));
}

void record_nvlinks(const struct device *device, const struct nvlinks *links,
                    struct result *result) {
    if (links->known && nvlinks_are_judged(device)) {
        value_set(result->details, DETAIL_NVLINKS_UP,
                  value_integer(links->to_switch + links->direct));
        value_set(result->details, DETAIL_BRIDGED, value_integer(may_be_bridged(device, links)));
    }
}

// The least that a result of the GPU gives, or NaN.
static double count_of(const struct report *report, const struct device *device,
                       const char *detail) {
    double least = NAN;
    LIST_EACH(result, report->results) {
        if (text_equal(result->device, device->uuid)) {
            least = fmin(least, value_get_number(result->details, detail));
        }
    }
    return least;
}

static double links_up(const struct report *report, const struct device *device) {
    return count_of(report, device, DETAIL_NVLINKS_UP);
}

static bool has_finding(const struct report *report, const struct verdict *verdict,
                        enum finding_code code) {
    bool found = findings_have(&verdict->findings, code);
    LIST_EACH(result, report->results) {
        found |=
            text_equal(result->device, verdict->device) && findings_have(&result->findings, code);
    }
    return found;
}

static void judge_against_best(const struct report *report, struct verdict *verdict) {
    const struct device *device = report_device(report, verdict->device, NULL);
    const struct device *best = device;
    size_t alike = 0;
    size_t unlinked = 0;
    LIST_EACH(other, report->devices) {
        if (text_equal(device->name, other->name)) {
            best = links_up(report, other) > links_up(report, best) ? other : best;
            unlinked += links_up(report, other) == 0;
            alike++;
        }
    }
    // A site may leave bridges off, and among an odd number one card has no partner.
    const bool unbridged =
        links_up(report, device) == 0 && count_of(report, best, DETAIL_BRIDGED) > 0;
    if (best == device || (unbridged && unlinked <= alike % 2)) {
        return;
    }
    findings_add(&verdict->findings, unbridged ? FINDING_NVLINK_UNUSED : FINDING_NVLINK_DOWN,
                 "%.0f of its NVLinks are up, where GPU %d has %.0f", links_up(report, device),
                 device_number(best), links_up(report, best));
}

void judge_node_nvlinks(struct report *report) {
    LIST_EACH(verdict, report->verdicts) {
        // The GPUs of a fabric that is starting come up one after another.
        if (!has_finding(report, verdict, FINDING_NVLINK_DOWN) &&
            !has_finding(report, verdict, FINDING_FABRIC_STARTING)) {
            judge_against_best(report, verdict);
        }
    }
}
