// The series of sensor samples stays bounded however long the run, and loses no extreme.
#include "unit.h"

#include "sensors/telemetry_series.h"

#include <math.h>

enum { SAMPLES_IN_A_DAY = 24 * 3600 * 10, BAD_MOMENT = 123457 };

TEST(a_day_of_samples_fits_and_keeps_its_worst_moment) {
    static struct telemetry_series series;
    struct reading readings[SENSOR_COUNT] = {[SENSOR_SM_CLOCK].why_unknown = "not supported"};
    for (int i = 0; i < SAMPLES_IN_A_DAY; i++) {
        readings[SENSOR_POWER].value = i % 2 ? 600 : 700;
        readings[SENSOR_TEMPERATURE].value = i == BAD_MOMENT ? 95 : 60;
        readings[SENSOR_SLOWDOWNS].value = i == BAD_MOMENT ? SLOWDOWN_HARDWARE : SLOWDOWN_POWER_CAP;
        series_add(&series, readings, i / 10.0, i, i / 10.0);
    }
    const struct series_point total = series_total(&series);
    assert_in_range(series.count, TELEMETRY_POINTS / 2, TELEMETRY_POINTS);
    assert_int_equal(total.samples, SAMPLES_IN_A_DAY);
    assert_true(series_point_value(&total, SENSOR_POWER) == 650);
    assert_true(series_point_value(&total, SENSOR_TEMPERATURE) == 95);
    assert_true(series_point_value(&total, SENSOR_SLOWDOWNS) ==
                (SLOWDOWN_HARDWARE | SLOWDOWN_POWER_CAP));
    assert_true(isnan(series_point_value(&total, SENSOR_SM_CLOCK)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_day_of_samples_fits_and_keeps_its_worst_moment)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
