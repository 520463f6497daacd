// The sensors as a result: what `info`, `health` and the first step of `check` report.
#pragma once

#include "gpubench/result.h"
#include "sensors/nics.h"
#include "sensors/sensors.h"

extern const struct metric sensor_metrics[];

struct card_state {
    struct reading readings[SENSOR_COUNT];
    struct gpu_processes processes;
    struct gpu_nics nics;
};

// Reads everything, in a process that has no context, and writes it into the result.
void card_state_report(const struct device *device, struct card_state *state,
                       struct result *result);

// Sets `serial` in `record`, which is a part of `result`.
void card_serial_report(const struct device *device, struct value *record, struct result *result);
