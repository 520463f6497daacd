#include "sensors/telemetry_series.h"

#include <math.h>

static void merge(struct series_point *into, const struct series_point *later) {
    into->seconds = later->seconds;
    into->work = later->work;
    into->work_seconds = later->work_seconds;
    into->samples += later->samples;
    for (int sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        double *peak = &into->peaks[sensor];
        *peak = sensor == SENSOR_SLOWDOWNS ? (unsigned)*peak | (unsigned)later->peaks[sensor]
                                           : fmax(*peak, later->peaks[sensor]);
        into->sums[sensor] += later->sums[sensor];
        into->valid[sensor] += later->valid[sensor];
    }
}

static void halve(struct telemetry_series *series) {
    series->count /= 2;
    series->doublings++;
    for (size_t i = 0; i < series->count; i++) {
        series->points[i] = series->points[2 * i];
        merge(&series->points[i], &series->points[2 * i + 1]);
    }
}

void series_add(struct telemetry_series *series, const struct reading readings[SENSOR_COUNT],
                double seconds, double work, double work_seconds) {
    struct series_point sample = {
        .seconds = seconds, .work = work, .work_seconds = work_seconds, .samples = 1};
    for (int sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        if (!readings[sensor].why_unknown) {
            sample.sums[sensor] = sample.peaks[sensor] = readings[sensor].value;
            sample.valid[sensor] = 1;
        }
    }
    if (series->count && series->points[series->count - 1].samples < 1U << series->doublings) {
        merge(&series->points[series->count - 1], &sample);
        return;
    }
    if (series->count == TELEMETRY_POINTS) {
        halve(series);
    }
    series->points[series->count++] = sample;
}

struct series_point series_total(const struct telemetry_series *series) {
    struct series_point total = {0};
    for (size_t i = 0; i < series->count; i++) {
        merge(&total, &series->points[i]);
    }
    return total;
}

double series_point_value(const struct series_point *point, enum sensor sensor) {
    if (!point->valid[sensor]) {
        return NAN;
    }
    bool mean =
        sensor == SENSOR_POWER || sensor == SENSOR_SM_CLOCK || sensor == SENSOR_MEMORY_CLOCK;
    return mean ? point->sums[sensor] / point->valid[sensor] : point->peaks[sensor];
}
