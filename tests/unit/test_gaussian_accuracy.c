// Wrong answers at a size that the simulator cannot solve, handed straight to the judge.
#include "unit.h"

#include "gpu/watch.h"
#include "workloads/gaussian/accuracy.h"

#include <string.h>

static void assert_fails(enum system_kind kind, int n, double factor) {
    struct gpu_watch watch = {0};
    struct gpu gpu = {.watch = &watch};
    struct run run = {.gpu = &gpu};
    struct result result;
    result_init(&result, "gaussian", "cusolver", "GPU-0", workload_find("gaussian")->metrics);
    struct solve_attempt attempt = {
        .run = &run,
        .result = &result,
        .solver = {.lu.plan.method = LU_CUSOLVER, // which has the widest limit
                   .matrix.precision = PRECISION_FP32},
    };
    assert_true(gpu_describe(&gpu, 0) && gpu_open(&gpu));
    assert_true(system_generate(&gpu, kind, PRECISION_FP32, n, 1, &attempt.system));
    assert_true(gpu_allocate_host(&gpu, &attempt.x, n * sizeof(double)));
    for (int i = 0; i < n; i++) {
        attempt.x[i] = factor * attempt.system.solution[i];
    }
    assert_true(accuracy_judge(&attempt));
    assert_int_equal(result.status, STATUS_FAIL);
    assert_non_null(strstr(result.reason, "residual"));
    result_free(&result);
    assert_true(gpu_close(&gpu));
}

TEST(an_answer_a_tenth_off_fails_at_16384_in_fp32) {
    assert_fails(SYSTEM_RANDOM, 16384, 1.1);
    assert_fails(SYSTEM_RODINIA, 16384, 0.9);
}

TEST(nan_infinity_and_zero_fail) {
    assert_fails(SYSTEM_RANDOM, 10, NAN);
    assert_fails(SYSTEM_RANDOM, 10, INFINITY);
    assert_fails(SYSTEM_RODINIA, 10, 0);
}

int main(void) {
    workloads_register(workloads);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_answer_a_tenth_off_fails_at_16384_in_fp32),
        cmocka_unit_test(nan_infinity_and_zero_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
