#include "sensors/telemetry.h"

#include "core/allocate.h"
#include "core/clock.h"
#include "core/thread.h"
#include "sensors/telemetry_series.h"
#include "sensors/values.h"

#include <math.h>
#include <stdlib.h>

static const double SAMPLE_SECONDS = 0.25;

// The energy counter is slow to read, and moves only about ten times a second, so over one second
// it can be a tenth too high. NVML's power is a mean over the last second, so until then it
// includes earlier work.
static const double LEAST_SECONDS_FOR_ENERGY = 20;
static const double POWER_WINDOW_SECONDS = 1;

static const uint64_t SAMPLED =
    SENSOR_BIT(SENSOR_POWER) | SENSOR_BIT(SENSOR_POWER_LIMIT) | SENSOR_BIT(SENSOR_TEMPERATURE) |
    SENSOR_BIT(SENSOR_SM_CLOCK) | SENSOR_BIT(SENSOR_MEMORY_CLOCK) | SENSOR_BIT(SENSOR_SLOWDOWNS) |
    SENSOR_BIT(SENSOR_ECC_CORRECTED) | SENSOR_BIT(SENSOR_ECC_UNCORRECTABLE);

struct telemetry {
    const struct device *device;
    const char *rate_name;
    double started;
    double joules_at_start; // NaN for short work
    pthread_t thread;
    bool has_thread; // without one, only telemetry_report samples

    pthread_mutex_t lock; // guards what follows, and is never held across a reading
    pthread_cond_t stop_asked;
    bool stopping;
    double work, work_seconds;
    struct reading latest[SENSOR_COUNT];
    struct telemetry_series series;
};

static void sample(struct telemetry *telemetry) {
    struct reading readings[SENSOR_COUNT];
    bool too_early = clock_seconds() - telemetry->started < POWER_WINDOW_SECONDS;
    sensors_read(telemetry->device, SAMPLED, readings);
    if (too_early && !readings[SENSOR_POWER].why_unknown) {
        readings[SENSOR_POWER] =
            (struct reading){NAN, "the work was too short to measure its power"};
    }
    pthread_mutex_lock(&telemetry->lock);
    for (int sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        telemetry->latest[sensor] = readings[sensor];
    }
    series_add(&telemetry->series, readings, clock_seconds() - telemetry->started, telemetry->work,
               telemetry->work_seconds);
    pthread_mutex_unlock(&telemetry->lock);
}

static bool wait_for_next_sample(struct telemetry *telemetry) {
    double due = clock_seconds() + SAMPLE_SECONDS;
    pthread_mutex_lock(&telemetry->lock);
    while (!telemetry->stopping &&
           condition_wait_until(&telemetry->stop_asked, &telemetry->lock, due)) {
    }
    bool continues = !telemetry->stopping;
    pthread_mutex_unlock(&telemetry->lock);
    return continues;
}

static void *keep_sampling(void *telemetry) {
    while (wait_for_next_sample(telemetry)) {
        sample(telemetry);
    }
    return NULL;
}

static cudaError_t release(void *handle) {
    struct telemetry *telemetry = handle;
    pthread_mutex_lock(&telemetry->lock);
    telemetry->stopping = true;
    pthread_cond_signal(&telemetry->stop_asked);
    pthread_mutex_unlock(&telemetry->lock);
    if (telemetry->has_thread) {
        pthread_join(telemetry->thread, NULL);
    }
    pthread_cond_destroy(&telemetry->stop_asked);
    pthread_mutex_destroy(&telemetry->lock);
    free(telemetry);
    return cudaSuccess;
}

struct telemetry *telemetry_start(struct gpu *gpu, const char *rate_name, double seconds) {
    struct telemetry *telemetry = must_allocate(1, sizeof *telemetry);
    telemetry->device = &gpu->device;
    telemetry->rate_name = rate_name;
    for (int sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        telemetry->latest[sensor] = (struct reading){NAN, "not sampled yet"};
    }
    pthread_mutex_init(&telemetry->lock, NULL);
    condition_init(&telemetry->stop_asked);
    gpu_own(gpu, release, telemetry);
    telemetry->joules_at_start =
        seconds < LEAST_SECONDS_FOR_ENERGY ? NAN : sensor_read(&gpu->device, SENSOR_ENERGY).value;
    telemetry->started = clock_seconds();
    telemetry->has_thread = thread_start(&telemetry->thread, keep_sampling, telemetry);
    return telemetry;
}

void telemetry_add_work(struct telemetry *telemetry, double amount) {
    pthread_mutex_lock(&telemetry->lock);
    telemetry->work += amount;
    telemetry->work_seconds = clock_seconds() - telemetry->started;
    pthread_mutex_unlock(&telemetry->lock);
}

struct reading telemetry_latest(struct telemetry *telemetry, enum sensor sensor) {
    pthread_mutex_lock(&telemetry->lock);
    struct reading reading = telemetry->latest[sensor];
    pthread_mutex_unlock(&telemetry->lock);
    return reading;
}

static struct reading point_reading(const struct telemetry *telemetry,
                                    const struct series_point *point, enum sensor sensor) {
    double value = series_point_value(point, sensor);
    const char *why = telemetry->latest[sensor].why_unknown;
    return (struct reading){value, isnan(value) ? (why ? why : "unreadable for a time") : NULL};
}

static void write_series(const struct telemetry *telemetry, struct result *result) {
    value_clear(result->series);
    const struct series_point *previous = &(struct series_point){0};
    for (size_t i = 0; i < telemetry->series.count; i++) {
        const struct series_point *point = &telemetry->series.points[i];
        struct value *record = value_append(result->series, value_record());
        value_set(record, SERIES_TIME, value_real(round(point->seconds * 1e3) / 1e3));
        const double seconds = point->work_seconds - previous->work_seconds;
        value_set(record, telemetry->rate_name,
                  value_real(seconds > 0 ? (point->work - previous->work) / seconds : NAN));
        for (int sensor = 0; sensor < SENSOR_COUNT; sensor++) {
            if (SAMPLED & SENSOR_BIT(sensor)) {
                value_set(record, sensor_name(sensor),
                          reading_value(result, sensor, point_reading(telemetry, point, sensor)));
            }
        }
        previous = point;
    }
}

static double watts_by_energy(const struct telemetry *telemetry) {
    if (isnan(telemetry->joules_at_start) ||
        clock_seconds() - telemetry->started < LEAST_SECONDS_FOR_ENERGY) {
        return NAN;
    }
    const double joules = sensor_read(telemetry->device, SENSOR_ENERGY).value;
    return (joules - telemetry->joules_at_start) / (clock_seconds() - telemetry->started);
}

struct telemetry_summary telemetry_report(struct telemetry *telemetry, struct result *result) {
    const double watts = watts_by_energy(telemetry);
    sample(telemetry);

    pthread_mutex_lock(&telemetry->lock);
    write_series(telemetry, result);
    struct series_point total = series_total(&telemetry->series);
    struct telemetry_summary summary = {
        .power = watts > 0 ? (struct reading){watts, NULL}
                           : point_reading(telemetry, &total, SENSOR_POWER),
        .power_limit = point_reading(telemetry, &total, SENSOR_POWER_LIMIT),
        .temperature = point_reading(telemetry, &total, SENSOR_TEMPERATURE),
        .sm_clock = point_reading(telemetry, &total, SENSOR_SM_CLOCK),
    };
    pthread_mutex_unlock(&telemetry->lock);

    if (summary.power.why_unknown) {
        explain_unknown(result, sensor_name(SENSOR_POWER), summary.power.why_unknown);
    }
    return summary;
}
