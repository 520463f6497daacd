// How CUPTI's records are booked, and what matadd-managed concludes from counts and timings.
#include "workloads/matadd_managed/findings.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#if __has_include(<cupti_activity.h>)
#include <cupti_activity.h>

#define SAME_NUMBER(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours)
#define COUNTER(name) CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_##name
#define SAME_FIELD(our_type, ours, their_type, theirs)                                             \
    SAME_NUMBER(offsetof(our_type, ours), offsetof(their_type, theirs));                           \
    SAME_NUMBER(sizeof((our_type){0}.ours), sizeof((their_type){0}.theirs))

SAME_NUMBER(ACTIVITY_SUCCESS, CUPTI_SUCCESS);
SAME_NUMBER(ACTIVITY_UNIFIED_MEMORY, CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
SAME_NUMBER(ACTIVITY_FLUSH_FORCED, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
SAME_NUMBER(COUNTER_SCOPE_ONE_DEVICE, COUNTER(SCOPE_PROCESS_SINGLE_DEVICE));
SAME_NUMBER(COUNTER_BYTES_TO_DEVICE, COUNTER(KIND_BYTES_TRANSFER_HTOD));
SAME_NUMBER(COUNTER_BYTES_TO_HOST, COUNTER(KIND_BYTES_TRANSFER_DTOH));
SAME_NUMBER(COUNTER_CPU_FAULT, COUNTER(KIND_CPU_PAGE_FAULT_COUNT));
SAME_NUMBER(COUNTER_GPU_FAULTS, COUNTER(KIND_GPU_PAGE_FAULT));
SAME_NUMBER(sizeof(struct counter_config), sizeof(CUpti_ActivityUnifiedMemoryCounterConfig));
SAME_FIELD(struct counter_config, scope, CUpti_ActivityUnifiedMemoryCounterConfig, scope);
SAME_FIELD(struct counter_config, kind, CUpti_ActivityUnifiedMemoryCounterConfig, kind);
SAME_FIELD(struct counter_config, device, CUpti_ActivityUnifiedMemoryCounterConfig, deviceId);
SAME_FIELD(struct counter_config, enable, CUpti_ActivityUnifiedMemoryCounterConfig, enable);
SAME_FIELD(struct counter_record, activity, CUpti_ActivityUnifiedMemoryCounter3, kind);
SAME_FIELD(struct counter_record, kind, CUpti_ActivityUnifiedMemoryCounter3, counterKind);
SAME_FIELD(struct counter_record, value, CUpti_ActivityUnifiedMemoryCounter3, value);
SAME_FIELD(struct counter_record, start, CUpti_ActivityUnifiedMemoryCounter3, start);
#endif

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
    value_free(trial.result.record);
    return 0;
}

static const char *note(void) {
    return value_first(value_get(trial.result.record, "notes"))->text;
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
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(records_go_to_the_phase_in_which_they_began),
        TRIAL_TEST(a_difference_beyond_the_spread_is_stated),
        TRIAL_TEST(a_difference_within_the_spread_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
