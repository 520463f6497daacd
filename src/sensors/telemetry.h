// The sensors over a stretch of work, sampled in the background. However long the work lasts the
// series has at most 128 points: when it is full, neighbours are merged.
#pragma once

#include "gpu/gpu.h"
#include "gpubench/result.h"
#include "sensors/sensors.h"

C_API_BEGIN

struct telemetry;

struct telemetry_summary {
    struct reading power; // the mean: of long work by the energy counter, else of the samples
    struct reading power_limit;
    struct reading temperature; // the highest
    struct reading sm_clock;    // the mean
};

// Starts sampling work that will take about so many `seconds`. `gpu` owns it: gpu_release_to stops
// and frees it. `rate_name` is the series' field for the rate of what telemetry_add_work counts.
struct telemetry *telemetry_start(struct gpu *gpu, const char *rate_name, double seconds);

// Counts work that has just finished, such as operations. Cheap enough to call in a loop.
void telemetry_add_work(struct telemetry *telemetry, double amount);

// The newest sample, with no wait: for a running table.
struct reading telemetry_latest(struct telemetry *telemetry, enum sensor sensor);

// Takes a last sample and replaces result->series with the points so far: seconds, the rate,
// power_watts, power_limit_watts, temperature_celsius, sm_clock_hertz, memory_clock_hertz,
// ecc_corrected_errors, ecc_uncorrectable_errors and slowdowns. `details.unknown_sensors` says why
// a field is null. It sets no metric, and may be called again, as before run_publish.
struct telemetry_summary telemetry_report(struct telemetry *telemetry, struct result *result);

C_API_END
