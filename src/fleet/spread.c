// A result's own spread comes from repeats a moment apart, which share the card's clock and heat
// and the host's load. Runs differ by more, so each kind of figure has a least spread. The kind
// follows from the roles and units in the workload's descriptor.
#include "fleet/spread.h"

#include "gpubench/workload.h"

#include <math.h>

// Arithmetic runs at whatever clock the power cap allows at that moment.
static const double ARITHMETIC_SPREAD = 0.06;
// Until the power controller has settled, it also overshoots: one run in twenty of a 60 ms stress
// was 14% slow in one number format, and normal in the others.
static const double UNSETTLED_SPREAD = 0.12;
static const double SETTLING_SECONDS = 1;
// Copies in GPU memory follow its clock, which the power cap leaves alone.
static const double MEMORY_SPREAD = 0.01;
// Page faults and copies that leave the GPU wait on the host, and on other traffic.
static const double HOST_SPREAD = 0.15;
// Arithmetic that ends sooner than this mostly measures launches, and the clock that the work
// before it left behind.
static const double SHORTEST_STEADY_SECONDS = 0.02;
// What starting a kernel and timing it adds to one run and not to another.
static const double TIMING_JITTER_SECONDS = 1e-6;

// The workload defines a metric with this role, and the result says that it does not apply.
static bool does_not_apply(const struct result *result, enum metric_role role) {
    const struct metric *metric = metric_with_role(result_definitions(result), role);
    const struct value *figure = metric ? value_get(result->metrics, metric->name) : NULL;
    return figure && figure->kind == VALUE_NULL;
}

static double least_spread(const struct result *result, const struct metric *headline) {
    double figure = value_get_number(result->metrics, headline->name);
    double bytes = result_figure(result, METRIC_WORKING_SET);
    if (headline->unit == UNIT_FLOPS_PER_SECOND || headline->roles & METRIC_SUSTAINED) {
        if (headline->roles & METRIC_SUSTAINED) {
            bool is_short = result_figure(result, METRIC_TIME_UNDER_LOAD) < SETTLING_SECONDS;
            return is_short ? UNSETTLED_SPREAD : ARITHMETIC_SPREAD;
        }
        double seconds = bytes * result_figure(result, METRIC_INTENSITY) / figure;
        return seconds < SHORTEST_STEADY_SECONDS ? UNSTEADY_SPREAD : ARITHMETIC_SPREAD;
    }
    if (headline->unit == UNIT_BYTES_PER_SECOND) {
        bool leaves_the_gpu = result_shows(result) & SHOWS(PEER_LINKS) ||
                              (does_not_apply(result, METRIC_WORKING_SET) &&
                               does_not_apply(result, METRIC_PIN_SHARE));
        return leaves_the_gpu ? HOST_SPREAD
                              : fmax(MEMORY_SPREAD, TIMING_JITTER_SECONDS / (bytes / figure));
    }
    return HOST_SPREAD;
}

double run_to_run_spread(const struct result *result, const struct metric *headline) {
    double spread = fmax(result_figure(result, METRIC_SPREAD), least_spread(result, headline));
    return fmin(fmax(0, spread), UNSTEADY_SPREAD);
}

double held_up_by_host(const struct result *result, const struct metric *headline) {
    const double spread = result_figure(result, METRIC_SPREAD);
    return spread >= UNSTEADY_SPREAD && least_spread(result, headline) == HOST_SPREAD ? spread : 0;
}
