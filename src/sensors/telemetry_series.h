// A series of sensor samples in constant memory. The samples in each point double whenever the
// points run out.
#pragma once

#include "sensors/readings.h"

enum { TELEMETRY_POINTS = 128 };

struct series_point {
    double seconds;      // of its last sample
    double work;         // counted by then
    double work_seconds; // when the last of that work finished
    double sums[SENSOR_COUNT];
    double peaks[SENSOR_COUNT]; // for SENSOR_SLOWDOWNS, all the bits seen
    uint32_t valid[SENSOR_COUNT];
    uint32_t samples;
};

// Starts as all zero.
struct telemetry_series {
    struct series_point points[TELEMETRY_POINTS];
    size_t count;
    unsigned doublings;
};

void series_add(struct telemetry_series *series, const struct reading readings[SENSOR_COUNT],
                double seconds, double work, double work_seconds);

// All the points as one.
struct series_point series_total(const struct telemetry_series *series);

// The mean of power and clocks, the peak of the others; NaN with no valid sample.
double series_point_value(const struct series_point *point, enum sensor sensor);
