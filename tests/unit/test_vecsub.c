// vecsub's partitions over seeded random shapes, and its checks on what a wrong kernel would leave.
#include "unit.h"

#include "core/elements.h"
#include "core/random.h"
#include "workloads/vecsub/kernels.h"
#include "workloads/vecsub/verify.h"

#include <math.h>
#include <string.h>

enum { LENGTH = 5, SHAPES = 2000, LONGEST = 200 };

static struct result result;

static int begin_result(void **state) {
    (void)state;
    result_init(&result, "vecsub", "halves", "GPU-0", workload_find("vecsub")->metrics);
    return 0;
}

static int end_result(void **state) {
    (void)state;
    result_free(&result);
    return 0;
}

static void assert_fails_with(const char *reason) {
    assert_int_equal(result.status, STATUS_FAIL);
    assert_string_equal(result.reason, reason);
}

static void partitions_write_each_element_once(void **state) {
    (void)state;
    cudaStream_t stream = NULL;
    assert_int_equal(cudaSetDevice(0), cudaSuccess);
    assert_int_equal(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, 0), cudaSuccess);
    for (uint64_t shape = 0; shape < SHAPES; shape++) {
        struct partition partition = {
            .variant = (enum vecsub_variant)(VECSUB_CONTIGUOUS + shape % 4),
            .length = 1 + random_bits(shape, 0) % LONGEST,
            .run = 1 + random_bits(shape, 1) % 40,
            .sections = 1 + random_bits(shape, 2) % 40,
            .threads = (unsigned)(1 + random_bits(shape, 3) % 4),
        };
        uint32_t counts[LONGEST + GUARD_ELEMENTS] = {0};
        _Alignas(16) float vector[LONGEST] = {0};
        assert_int_equal(launch_vecsub(&partition, vector, vector, vector, counts, stream),
                         cudaSuccess);
        for (uint64_t i = 0; i < COUNT_OF(counts); i++) {
            assert_int_equal(counts[i] % WRITE_COUNT_BLOCK, i < partition.length);
        }
    }
    assert_int_equal(cudaStreamDestroy(stream), cudaSuccess);
}

static void a_write_in_either_guard_zone_fails(void **state) {
    (void)state;
    float memory[GUARD_ELEMENTS + LENGTH + GUARD_ELEMENTS];
    float *output = memory + GUARD_ELEMENTS;
    memset(memory, GUARD_BYTE, sizeof memory);
    output[0] = output[LENGTH - 1] = 1;
    verify_guards(&result, output, LENGTH);
    assert_false(result.judged);

    output[-1] = output[LENGTH] = output[LENGTH + GUARD_ELEMENTS - 1] = 0;
    verify_guards(&result, output, LENGTH);
    assert_fails_with("elements written outside the vector: 1 before its start, 2 past its end");
}

static void an_element_written_twice_or_never_fails(void **state) {
    (void)state;
    const uint32_t counts[LENGTH] = {1, 2 + WRITE_COUNT_BLOCK, 1 + WRITE_COUNT_BLOCK, 0,
                                     1 + 2 * WRITE_COUNT_BLOCK};
    verify_write_counts(&result, counts, LENGTH);
    assert_fails_with("element 1 was written 2 times, not once");
    assert_true(value_get_number(result.metrics, "not_written_once") == 2);

    describe_owners(&result, counts, LENGTH);
    const char *map = value_first(result.notes)->text;
    assert_non_null(strstr(map, "0:    0    *    1    .    2"));
}

static void the_comparison_is_of_bits(void **state) {
    (void)state;
    const float expected[LENGTH] = {1, 0.0F, 2, 3, 4};
    const float actual[LENGTH] = {1, -0.0F, NAN, nextafterf(3, 4), 4};
    elements_judge(&result, elements_compare(&result, 100, expected, actual, LENGTH), LENGTH);
    assert_fails_with("wrong data in 3 of 5 elements, first at index 101");
}

#define RESULT_TEST(test) cmocka_unit_test_setup_teardown(test, begin_result, end_result)

int main(void) {
    workloads_register(workloads);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(partitions_write_each_element_once),
        RESULT_TEST(a_write_in_either_guard_zone_fails),
        RESULT_TEST(an_element_written_twice_or_never_fails),
        RESULT_TEST(the_comparison_is_of_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
