// How CUPTI's records are booked, and what matadd-managed concludes from counts and timings.
#include "unit.h"

#include "workloads/matadd_managed/summary.h"

#include <math.h>
#include <string.h>

static struct trial trial;

static int begin_trial(void **state) {
    (void)state;
    trial = (struct trial){.shape = {.x = 32, .y = 8}};
    result_init(&trial.result, "matadd-managed", "memset", "GPU-0",
                workload_find("matadd-managed")->metrics);
    return 0;
}

static int end_trial(void **state) {
    (void)state;
    result_free(&trial.result);
    return 0;
}

static const char *note(void) {
    return value_first(trial.result.notes)->text;
}

static void records_go_to_the_phase_in_which_they_began(void **state) {
    (void)state;
    struct migration_ledger ledger = {
        .starts = {[PHASE_INITIALISE] = 100, [PHASE_FIRST_KERNEL] = 200, [PHASE_READ_BACK] = 300}};
    const struct counter_record records[] = {
        {ACTIVITY_UNIFIED_MEMORY, COUNTER_BYTES_TO_HOST, 4 * KIB, 301},
        {ACTIVITY_UNIFIED_MEMORY, COUNTER_BYTES_TO_HOST, MIB, 99},
        {ACTIVITY_UNIFIED_MEMORY, COUNTER_CPU_FAULT, 0x7f0000001000, 199},
        {ACTIVITY_UNIFIED_MEMORY, COUNTER_GPU_FAULTS, 7, 200},
        {ACTIVITY_UNIFIED_MEMORY, COUNTER_BYTES_TO_DEVICE, 3 * GIB, 250},
        {ACTIVITY_UNIFIED_MEMORY, COUNTER_BYTES_TO_DEVICE, 3 * GIB, 299},
    };
    for (size_t i = 0; i < COUNT_OF(records); i++) {
        migration_book(&ledger, &records[i]);
    }
    const struct migration expected[MIGRATION_PHASES_LIMIT] = {
        [PHASE_INITIALISE] = {.cpu_faults = 1},
        [PHASE_FIRST_KERNEL] = {.bytes_to_device = 6 * GIB, .gpu_faults = 7},
        [PHASE_READ_BACK] = {.bytes_to_host = 4 * KIB},
    };
    assert_memory_equal(ledger.phases, expected, sizeof expected);

    record_migrations(&trial.result, &ledger);
    note_migrations((struct trial *[]){&trial}, 1);
    assert_true(value_get_number(trial.result.metrics, "bytes_to_device") == 6 * GIB);
    assert_true(value_get_number(trial.result.metrics, "cpu_page_faults") == 1);
    assert_non_null(strstr(note(), "first_kernel"));
    assert_null(strstr(note(), "resident_kernel"));
}

// Five repeats whose first kernels lie `step` apart around `first_kernel`.
static struct timings timings_of(double memset_seconds, double first_kernel, double step) {
    struct timings timings = {.repeats = 5};
    for (size_t i = 0; i < timings.repeats; i++) {
        timings.seconds[PHASE_MEMSET][i] = memset_seconds;
        timings.seconds[PHASE_FIRST_KERNEL][i] = first_kernel + ((double)i - 2) * step;
    }
    return timings;
}

static void a_difference_beyond_the_spread_is_stated(void **state) {
    (void)state;
    struct timings with = timings_of(0.010, 0.015, 1e-4);
    struct timings without = timings_of(0, 0.020, 1e-4);
    record_memset_effect(&trial.result, &with, &without, block_of(&trial));
    assert_string_equal(note(), "In 32x8 blocks the memset made the first kernel 5.00 ms (25%) "
                                "faster, and made the whole run 5.00 ms (25%) slower.");
}

static void a_difference_within_the_spread_is_not(void **state) {
    (void)state;
    struct timings with = timings_of(0.019, 0.021, 1e-3);
    struct timings without = timings_of(0, 0.020, 1e-3);
    record_memset_effect(&trial.result, &with, &without, block_of(&trial));
    const struct value *effect = value_get(trial.result.details, "memset_effect");
    assert_non_null(strstr(note(), "no measurable difference to the first kernel"));
    assert_true(isnan(value_get_number(effect, "first_kernel_seconds")));
    assert_true(fabs(value_get_number(effect, "total_seconds") - 0.020) < 1e-12);
}

#define TRIAL_TEST(test) cmocka_unit_test_setup_teardown(test, begin_trial, end_trial)

int main(void) {
    workloads_register(workloads);
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(records_go_to_the_phase_in_which_they_began),
        TRIAL_TEST(a_difference_beyond_the_spread_is_stated),
        TRIAL_TEST(a_difference_within_the_spread_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
