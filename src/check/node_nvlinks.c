#include "check/node_nvlinks.h"

#include "check/findings.h"
#include "core/allocate.h"
#include "gpubench/workload.h"
#include "sensors/sensors.h"

#include <math.h>
#include <stdlib.h>

// NaN where no result of the GPU gives the count.
static double switch_links_of(const struct report *report, const struct device *device) {
    double least = NAN;
    LIST_EACH(result, report->results) {
        if (text_equal(result->device, device->uuid)) {
            least = fmin(least, value_get_number(result->details, DETAIL_SWITCH_NVLINKS));
        }
    }
    return least;
}

static bool is_already_named(const struct report *report, const struct verdict *verdict) {
    bool found = findings_have(&verdict->findings, FINDING_NVLINK_DOWN);
    LIST_EACH(result, report->results) {
        found |= text_equal(result->device, verdict->device) &&
                 findings_have(&result->findings, FINDING_NVLINK_DOWN);
    }
    return found;
}

// A figure of `health`, or NaN. It leaves the count of switch links out where links mean nothing.
static double health_figure(const struct report *report, const struct device *device,
                            enum sensor sensor) {
    double figure = NAN;
    LIST_EACH(result, report->results) {
        if (text_equal(result->device, device->uuid) &&
            value_get(result->details, DETAIL_SWITCH_NVLINKS)) {
            figure = fmin(figure, value_get_number(result->metrics, sensor_name(sensor)));
        }
    }
    return figure;
}

// A site may leave bridges off, so this only warns. Among an odd number, one card has no partner.
static void judge_direct_links(const struct report *report, struct verdict *verdict) {
    const struct device *device = report_device(report, verdict->device, NULL);
    const struct device *linked = NULL;
    size_t alike = 0;
    size_t unlinked = 0;
    LIST_EACH(other, report->devices) {
        if (text_equal(device->name, other->name)) {
            const double up = health_figure(report, other, SENSOR_NVLINKS_UP);
            linked = !linked && up > 0 ? other : linked;
            unlinked += up == 0;
            alike++;
        }
    }
    if (linked && unlinked > alike % 2 && health_figure(report, device, SENSOR_NVLINKS_UP) == 0) {
        char *text =
            must_format("all its NVLinks are down, while GPU %d has some up", linked->index);
        findings_add(&verdict->findings, FINDING_NVLINK_UNUSED, text);
        free(text);
    }
}

void judge_node_nvlinks(struct report *report) {
    LIST_EACH(verdict, report->verdicts) {
        const struct device *device = report_device(report, verdict->device, NULL);
        const double own = switch_links_of(report, device);
        LIST_EACH(other, report->devices) {
            const double theirs = switch_links_of(report, other);
            if (theirs > own && text_equal(device->name, other->name) &&
                !is_already_named(report, verdict)) {
                char *text = must_format("%.0f of its NVLinks are up, where GPU %d has %.0f", own,
                                         other->index, theirs);
                findings_add(&verdict->findings, FINDING_NVLINK_DOWN, text);
                free(text);
            }
        }
        if (!is_already_named(report, verdict)) {
            judge_direct_links(report, verdict);
        }
    }
}
