#include "check/speed.h"

#include "check/findings.h"
#include "check/modes.h"
#include "core/allocate.h"
#include "core/units.h"
#include "gpubench/workload.h"
#include "sensors/sensors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Under `failure` no healthy card is known to be. Between that and `normal` a card gets a warning.
struct limits {
    double failure, normal;
};

// Shares of the pin rate. Healthy cards with HBM copy at 79% or more from Volta on. A P100, and
// cards with GDDR memory, whose ECC takes part of the pins' time, have been seen at 68%.
static const struct limits HBM_LIMITS = {.failure = 0.5, .normal = 0.7};
static const struct limits OTHER_MEMORY_LIMITS = {.failure = 0.5, .normal = 0.6};
enum { NARROWEST_HBM_BUS_BITS = 1024, VOLTA = 70 };

// Shares of the fastest GPU of the same model. Healthy cards of one model differ by about a tenth.
static const struct limits ARITHMETIC_LIMITS = {.failure = 0.7, .normal = 0.8};

// A product fails under this share of what is normal for its kernel and clock.
static const double FAILING_SHARE_OF_NORMAL = 2.0 / 3;

// The lowest clocks of healthy cards, as shares of the rated one. A T4 or an L4 falls to its base
// clock under its power cap. NVML is slow to show that fall, so its figure is not taken in full.
static const double LEAST_CLOCK = 0.7;
static const double LEAST_CLOCK_UNDER_POWER_CAP = 1.0 / 3;
static const double TRUST_IN_CAPPED_CLOCK = 0.8;

// A desktop's compositor takes far less than the rest.
static const double LEAST_TIME_SHARE = 0.8;

// Below this many times the L2, a rate may be the cache's.
static const double LEAST_WORKING_SET_IN_CACHES = 2;

// Where NVML cannot say, the cap is given the benefit of the doubt, and the doubt is recorded.
double record_normal_peak_share(struct value *details, const struct device *device,
                                double kernel_share, double hertz) {
    const bool cap_unknown = sensor_read(device, SENSOR_SLOWDOWNS).why_unknown;
    struct sensor_events events;
    sensors_events(device, &events);
    const bool met_cap = events.slowdowns[__builtin_ctz(SLOWDOWN_POWER_CAP)] > 0;
    const double clock = hertz / device->sm_clock_hertz; // fmax passes over NaN
    const double uncapped = kernel_share * fmin(1, fmax(clock, LEAST_CLOCK));
    const double capped =
        kernel_share * TRUST_IN_CAPPED_CLOCK * fmin(1, fmax(clock, LEAST_CLOCK_UNDER_POWER_CAP));
    value_set(details, DETAIL_NORMAL_PEAK_SHARE,
              value_real(met_cap || cap_unknown ? capped : uncapped));
    if (cap_unknown && !met_cap) {
        value_set(details, DETAIL_UNCAPPED_PEAK_SHARE, value_real(uncapped));
    }
    return met_cap ? capped : uncapped;
}

bool is_time_shared(double own_share) {
    return own_share < LEAST_TIME_SHARE;
}

static const struct device *device_of(const struct report *report, const struct result *result) {
    return report_device(report, result->device, NULL);
}

// A result that is too slow still has a true rate, so who is blamed does not depend on the order.
static bool has_true_rate(const struct result *result) {
    return result->status == STATUS_PASS || findings_have(&result->findings, FINDING_MEMORY_SLOW) ||
           findings_have(&result->findings, FINDING_ARITHMETIC_SLOW);
}

static bool has_fair_rate(const struct result *result) {
    return has_true_rate(result) && !result->shared_with;
}

static enum speed_kind kind_of(const struct result *result) {
    if (result_variant(result)->only_moves_memory) {
        return SPEED_OF_MEMORY;
    }
    if (metric_with_role(result_definitions(result), METRIC_SUSTAINED)) {
        return SPEED_OF_PRODUCTS;
    }
    return result_shows(result) & SHOWS(SPEED) ? SPEED_OF_SMS : SPEED_KIND_COUNT;
}

static bool reaches_the_pins(const struct device *device, const struct result *result) {
    return !isnan(result_figure(result, METRIC_PIN_SHARE)) &&
           result_figure(result, METRIC_WORKING_SET) >=
               LEAST_WORKING_SET_IN_CACHES * (double)device->l2_bytes;
}

static double best_peak_share(const struct result *result) {
    return fmax(result_figure(result, METRIC_PEAK_SHARE),
                value_get_number(result->details, DETAIL_RETIMED_PEAK_SHARE));
}

// The rate over the least that is normal for the card's own units, or NaN.
static double share_of_normal(const struct result *result) {
    return best_peak_share(result) / value_get_number(result->details, DETAIL_NORMAL_PEAK_SHARE);
}

static bool is_normal_only_if_capped(const struct result *result) {
    return share_of_normal(result) >= 1 &&
           best_peak_share(result) < value_get_number(result->details, DETAIL_UNCAPPED_PEAK_SHARE);
}

// The best rate of the same work on the node's other GPUs of the same model, or NaN. A verified
// rate cannot be too high, and a median would let several slow GPUs hide one another.
static double rate_of_peers(const struct report *report, const struct result *result,
                            double most_watts) {
    const struct device *device = device_of(report, result);
    double best = NAN;
    LIST_EACH(other, report->results) {
        if (!text_equal(result->device, other->device) &&
            text_equal(result->workload, other->workload) &&
            text_equal(result->variant, other->variant) && has_fair_rate(other) &&
            value_equal(result->params, other->params)) {
            const struct device *peer = device_of(report, other);
            bool alike = strcmp(device->name, peer->name) == 0 &&
                         device->sm_count == peer->sm_count &&
                         !(peer->power_limit_watts > most_watts);
            best = alike ? fmax(best, result_figure(other, METRIC_SUSTAINED)) : best;
        }
    }
    return best;
}

static void judge_memory(const struct device *device, struct result *result) {
    const bool has_modern_hbm =
        device->memory_bus_bits >= NARROWEST_HBM_BUS_BITS && device->compute_capability >= VOLTA;
    const struct limits limits = has_modern_hbm ? HBM_LIMITS : OTHER_MEMORY_LIMITS;
    const double share = result_figure(result, METRIC_PIN_SHARE);
    const bool fails = share < limits.failure;
    if (share < limits.normal) {
        result_finding(result, fails ? FINDING_MEMORY_SLOW : FINDING_MEMORY_BELOW_NORMAL,
                       "slow memory: %s is %.0f%% of its pin rate, under %.0f%%",
                       quantity(result_figure(result, METRIC_HEADLINE), UNIT_BYTES_PER_SECOND).text,
                       floor(100 * share + 0.05), 100 * (fails ? limits.failure : limits.normal));
    }
}

// A rate that wavers, as that of tiny products does, gets the benefit of its spread. A healthy card
// can be far behind one that is allowed more power, so such a peer can only bring it a warning.
static bool judge_against_peers(const struct report *report, struct result *result) {
    const double rate = result_figure(result, METRIC_SUSTAINED);
    const double benefit = 1 + fmin(fmax(0, result_figure(result, METRIC_SPREAD)), 0.25);
    const double watts = device_of(report, result)->power_limit_watts;
    const double share_of_equals =
        rate / rate_of_peers(report, result, watts > 0 ? watts : INFINITY);
    const bool fails = share_of_equals * benefit < ARITHMETIC_LIMITS.failure;
    const double share = fails ? share_of_equals : rate / rate_of_peers(report, result, INFINITY);
    if (share * benefit < ARITHMETIC_LIMITS.normal) {
        const char *precision = value_get_text(result->params, PARAM_PRECISION);
        result_finding(
            result, fails ? FINDING_ARITHMETIC_SLOW : FINDING_ARITHMETIC_BELOW_NORMAL,
            "slow arithmetic: %s in %s is %.0f%% of the rate of this model's fastest GPU, under "
            "%.0f%%",
            quantity(rate, UNIT_FLOPS_PER_SECOND).text, precision ? precision : "all",
            floor(100 * share + 0.05),
            100 * (fails ? ARITHMETIC_LIMITS.failure : ARITHMETIC_LIMITS.normal));
    }
    return fails;
}

static void judge_against_peak(struct result *result) {
    const bool fails = share_of_normal(result) < FAILING_SHARE_OF_NORMAL;
    if (share_of_normal(result) < 1) {
        const char *precision = value_get_text(result->params, PARAM_PRECISION);
        const double normal = value_get_number(result->details, DETAIL_NORMAL_PEAK_SHARE);
        result_finding(
            result, fails ? FINDING_ARITHMETIC_SLOW : FINDING_ARITHMETIC_BELOW_NORMAL,
            "slow arithmetic: %s in %s is %.0f%% of what the card's units could do, under %.0f%%",
            quantity(result_figure(result, METRIC_SUSTAINED), UNIT_FLOPS_PER_SECOND).text,
            precision ? precision : result->variant,
            floor(100 * result_figure(result, METRIC_PEAK_SHARE)),
            ceil(100 * normal * (fails ? FAILING_SHARE_OF_NORMAL : 1)));
    }
}

// The other process was seen at one moment, and may have been there at any.
static void judge_time_share(struct report *report, const struct device *device) {
    struct result *worst = NULL;
    double least = INFINITY;
    LIST_EACH(result, report->results) {
        const double share = value_get_number(result->details, DETAIL_TIME_SHARE);
        if (text_equal(result->device, device->uuid) && share < least) {
            worst = result;
            least = share;
        }
    }
    if (!worst || !is_time_shared(least) || why_speed_is_unjudged(device, SPEED_OF_PRODUCTS)) {
        return;
    }
    LIST_EACH(result, report->results) {
        if (text_equal(result->device, device->uuid) && !result->shared_with) {
            text_assign(&result->shared_with, "a process that is not visible from here");
        }
    }
    result_finding(worst, FINDING_TIME_SHARED,
                   "only %.0f%% of the GPU's time, and so of its speed, was ours: it is shared "
                   "with %s",
                   100 * least, worst->shared_with);
}

void judge_speeds(struct report *report) {
    LIST_EACH(device, report->devices) {
        judge_time_share(report, device);
    }
    LIST_EACH(result, report->results) {
        const struct device *device = device_of(report, result);
        const enum speed_kind kind = kind_of(result);
        if (!device || !has_fair_rate(result) || why_speed_is_unjudged(device, kind)) {
            continue;
        }
        if (kind == SPEED_OF_MEMORY && reaches_the_pins(device, result)) {
            judge_memory(device, result);
        } else if (kind == SPEED_OF_PRODUCTS && !judge_against_peers(report, result)) {
            judge_against_peak(result);
        }
    }
}

// What became of one kind of speed on one GPU.
struct speed_coverage {
    bool timed;
    bool fit; // some of the work was such as has a limit
    bool judged;
    bool assumes_cap; // a rate passed only because the card may have been at its power cap
    const char *shared_with;
};

static bool has_limit(const struct report *report, const struct result *result) {
    switch (kind_of(result)) {
    case SPEED_OF_MEMORY:
        return reaches_the_pins(device_of(report, result), result);
    case SPEED_OF_PRODUCTS:
        return !isnan(share_of_normal(result)) || !isnan(rate_of_peers(report, result, INFINITY));
    default:
        return true;
    }
}

static struct speed_coverage coverage_of(const struct report *report, const struct device *device,
                                         enum speed_kind kind) {
    struct speed_coverage coverage = {0};
    LIST_EACH(result, report->results) {
        if (text_equal(result->device, device->uuid) && kind_of(result) == kind &&
            has_true_rate(result)) {
            const bool fit = has_limit(report, result);
            coverage.timed = true;
            coverage.fit |= fit && result_shows(result) & SHOWS(SPEED);
            coverage.judged |= fit && !result->shared_with;
            coverage.assumes_cap |= is_normal_only_if_capped(result);
            coverage.shared_with = result->shared_with ? result->shared_with : coverage.shared_with;
        }
    }
    coverage.judged &= !coverage.assumes_cap;
    return coverage;
}

static char *why_unjudged(struct speed_coverage coverage, enum speed_kind kind) {
    static const char *const UNFIT[] = {
        [SPEED_OF_MEMORY] = "no copy was large enough to compare with a known pin rate",
        [SPEED_OF_PRODUCTS] = "only a large product by the fastest built-in kernel has a limit",
        [SPEED_OF_SMS] = "the SMs were not timed",
    };
    if (coverage.shared_with) {
        return must_format("the GPU was shared with %s", coverage.shared_with);
    }
    return must_copy_text(coverage.assumes_cap ? "its products are as slow as under a power cap, "
                                                 "and NVML cannot say whether there was one"
                                               : UNFIT[kind]);
}

enum evidence speed_evidence(const struct report *report, const struct device *device,
                             bool required, char **why) {
    enum evidence evidence = EVIDENCE_NOT_ASKED;
    for (enum speed_kind kind = 0; kind < SPEED_KIND_COUNT; kind++) {
        const struct speed_coverage coverage = coverage_of(report, device, kind);
        if (!required && !coverage.fit) {
            continue;
        }
        if (why_speed_is_unjudged(device, kind)) {
            evidence = evidence == EVIDENCE_SHOWN ? evidence : EVIDENCE_NOT_APPLICABLE;
        } else if (coverage.judged) {
            evidence = EVIDENCE_SHOWN;
        } else {
            *why = why_unjudged(coverage, kind);
            return EVIDENCE_NOT_SHOWN;
        }
    }
    return evidence;
}

void list_unjudged_speeds(const struct report *report, const struct device *device,
                          struct value *not_tested) {
    static const char *const NAMES[] = {"memory speed", "arithmetic speed", "the SMs' speed"};
    for (enum speed_kind kind = 0; kind < SPEED_KIND_COUNT; kind++) {
        const struct speed_coverage coverage = coverage_of(report, device, kind);
        const char *mode = why_speed_is_unjudged(device, kind);
        if (coverage.timed && (mode || !coverage.judged)) {
            const bool of_all = mode ? why_speed_is_unjudged(device, SPEED_OF_PRODUCTS) != NULL
                                     : coverage.shared_with != NULL;
            char *why = mode ? must_copy_text(mode) : why_unjudged(coverage, kind);
            value_append_once(not_tested,
                              value_format("%s: %s", of_all ? "speed limits" : NAMES[kind], why));
            free(why);
        }
    }
    list_out_of_reach(device, not_tested);
}
