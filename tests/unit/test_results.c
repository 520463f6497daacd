// Values, results, their statistics, and their trip through a pipe.
#include "unit.h"

#include "core/statistics.h"
#include "core/text.h"
#include "gpubench/result.h"
#include "run/channel.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const struct metric METRICS[] = {
    {.name = "mismatches", .unit = UNIT_COUNT}, {.name = "rate"}, {0}};

static struct result fresh_result(void) {
    struct result result;
    result_init(&result, "work", "variant", "GPU-1", METRICS);
    return result;
}

TEST(nothing_passes_by_default_and_success_never_erases_a_fault) {
    struct result result = fresh_result();
    assert_int_equal(result.status, STATUS_INCOMPLETE);
    result_pass(&result);
    assert_int_equal(result.status, STATUS_PASS);
    result_judge(&result, STATUS_FAIL, "first");
    result_pass(&result);
    result_judge(&result, STATUS_ERROR, "second");
    result_judge(&result, STATUS_FAIL, "third");
    assert_int_equal(result.status, STATUS_FAIL);
    assert_string_equal(result.reason, "first");
    result_free(&result);
}

TEST(counts_have_64_bits_and_unknown_is_null) {
    struct result result = fresh_result();
    result_metric(&result, "mismatches", 0x1p40 + 1);
    result_metric(&result, "rate", INFINITY);
    assert_int_equal(value_get(result.metrics, "mismatches")->integer, (INT64_C(1) << 40) + 1);
    assert_int_equal(value_get(result.metrics, "rate")->kind, VALUE_NULL);
    result_metric(&result, "mismatches", NAN);
    assert_int_equal(value_get(result.metrics, "mismatches")->kind, VALUE_NULL);
    assert_int_equal(result.metrics->count, 2);
    result_free(&result);
}

TEST(faults_and_warnings_are_bounded) {
    struct result result = fresh_result();
    for (int i = 0; i < 1000; i++) {
        result_fault(&result, value_record());
        result_warn(&result, "warning %d", i / 400);
    }
    assert_int_equal(result.faults->count, RESULT_FAULTS_KEPT);
    assert_int_equal(result.warnings->count, 3);
    result_free(&result);
}

TEST(a_message_arrives_whole_however_it_is_cut) {
    struct result result = fresh_result();
    result_metric(&result, "rate", 0.1);
    value_append(result.series, value_text(""));
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    struct value *encoded = record_encode(&result_type, &result);
    channel_send(ends[1], MESSAGE_RESULT, 7, encoded);
    close(ends[1]);
    struct bytes inbox = {0};
    assert_true(channel_fill(ends[0], &inbox));
    assert_false(channel_fill(ends[0], &inbox));
    close(ends[0]);

    struct message message;
    size_t whole = inbox.count;
    for (inbox.count = 0; inbox.count < whole; inbox.count++) {
        assert_false(channel_take(&inbox, SIZE_MAX, &message));
    }
    assert_true(channel_take(&inbox, SIZE_MAX, &message));
    assert_true(message.kind == MESSAGE_RESULT && message.number == 7 && inbox.count == 0);
    assert_true(value_equal(message.value, encoded));
    value_set(value_get(encoded, "metrics"), "rate", value_real(0.2));
    assert_false(value_equal(message.value, encoded));
    value_free(encoded);
    value_free(message.value);
    result_free(&result);
    free(inbox.data);
}

TEST(one_outlier_moves_neither_median_nor_spread) {
    double samples[] = {11, 1000, 9, 10, 8};
    struct summary summary = summarise(samples, COUNT_OF(samples));
    assert_true(summary.median == 10 && summary.spread == 0.2);
    assert_true(summary.least == 8 && summary.most == 1000);
    assert_true(isnan(summarise(samples, 1).spread));
    assert_true(isnan(summarise(samples, 0).median));
}

TEST(bad_utf8_is_replaced_a_byte_at_a_time) {
    // Then an overlong slash, a surrogate, and a character that is cut short.
    const char *text = "a\xc3\xa9\xf0\x9f\x98\x80\xc0\xaf\xed\xa0\x80\xe2\x82";
    assert_int_equal(text_next_character(&text), 'a');
    assert_int_equal(text_next_character(&text), 0xe9);
    assert_int_equal(text_next_character(&text), 0x1f600);
    for (int i = 0; i < 7; i++) {
        assert_int_equal(text_next_character(&text), REPLACEMENT_CHARACTER);
    }
    assert_int_equal(text_next_character(&text), 0);
    assert_int_equal(text_next_character(&text), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_passes_by_default_and_success_never_erases_a_fault),
        cmocka_unit_test(counts_have_64_bits_and_unknown_is_null),
        cmocka_unit_test(faults_and_warnings_are_bounded),
        cmocka_unit_test(a_message_arrives_whole_however_it_is_cut),
        cmocka_unit_test(one_outlier_moves_neither_median_nor_spread),
        cmocka_unit_test(bad_utf8_is_replaced_a_byte_at_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
