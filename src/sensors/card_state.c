#include "sensors/card_state.h"

#include "sensors/processes.h"
#include "sensors/values.h"

#include <math.h>

#define NIC_ERRORS "nic_errors"

const struct metric sensor_metrics[] = {
#define METRIC(sensor, name, label, unit, better, ...)                                             \
    {name, label, UNIT_##unit, BETTER_##better, __VA_ARGS__},
#include "sensors/metrics.def"
#undef METRIC
    {NIC_ERRORS, "NIC errors", UNIT_COUNT, BETTER_LOWER, 0,
     "the sum of the link error counters of the RDMA ports that serve the GPU"},
    {0},
};

void card_serial_report(const struct device *device, struct value *record, struct result *result) {
    value_set(record, "serial", value_text(device->serial[0] ? device->serial : NULL));
    if (!device->serial[0]) {
        struct device again = *device;
        const char *why = sensors_identify(&again);
        explain_unknown(result, "serial", why ? why : "NVML did not give it at the start");
    }
}

static void report_nic_errors(const struct gpu_nics *nics, struct result *result) {
    double sum = NAN;
    for (size_t port = 0; port < nics->count; port++) {
        for (int counter = 0; counter < NIC_COUNTER_COUNT; counter++) {
            const double count = nics->ports[port].counters[counter];
            sum = count >= 0 ? fmax(sum, 0) + count : sum;
        }
    }
    result_metric(result, NIC_ERRORS, sum);
    if (isnan(sum)) {
        explain_unknown(result, NIC_ERRORS, "no RDMA port with counters serves this GPU");
    }
}

void card_state_report(const struct device *device, struct card_state *state,
                       struct result *result) {
    sensors_read(device, SENSORS_ALL, state->readings);
    for (int sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        value_set(sensor == SENSOR_SLOWDOWNS ? result->details : result->metrics,
                  sensor_name(sensor), reading_value(result, sensor, state->readings[sensor]));
    }
    nics_read(device, &state->nics);
    report_nic_errors(&state->nics, result);
    card_serial_report(device, result->details, result);
    value_set(result->details, "driver", value_text(device->driver[0] ? device->driver : NULL));
    sensors_other_processes(device, 0, &state->processes);
    value_set(result->details, "processes", processes_value(&state->processes));
    if (state->processes.why_unknown) {
        explain_unknown(result, "processes", state->processes.why_unknown);
    }
}
