// What comes from other nodes and from launchers. `make fuzz` goes on from the samples here.
#include "unit.h"

#include "../fuzz/node_messages.c" // NOLINT(bugprone-suspicious-include): the fuzzer's own target

#include "core/random.h"

static struct bytes sample_messages(void) {
    struct connection unsent = {-1, .open = true};
    struct report *report = report_new(1, (char *[]){"gpubench"});
    struct result *result = LIST_APPEND(report->results, must_allocate(1, sizeof *result));
    result_init(result, "network", "pair", "GPU-0", NULL);
    LIST_APPEND(report->devices, device_unknown(0));
    struct value *encoded = record_encode(&report_type, report);
    hello_send(&unsent, &(struct placement){1, 2, .token = "token"}, false);
    connection_send(&unsent, WIRE_REPLY, 0, &(struct value){VALUE_TEXT, .text = "a[1-2]b[07,9],c"});
    connection_send(&unsent, WIRE_REPORT, 0, encoded);
    value_free(encoded);
    record_free(&report_type, report);
    return unsent.outbox;
}

static void only_a_hello_with_the_whole_token_is_let_in(void **state) {
    (void)state;
    struct bytes sample = sample_messages();
    struct message message;
    struct hello hello;
    struct error error = {0};
    assert_true(channel_take(&sample, HELLO_BYTES_LIMIT, &message));
    assert_true(hello_read(message, &(struct placement){0, 2, .token = "token"}, &hello, &error));
    assert_false(hello_read(message, &(struct placement){0, 2, .token = "toke"}, &hello, &error));
    assert_false(hello_read(message, &(struct placement){0, 3, .token = "tokens"}, &hello, &error));
    assert_int_equal(error.kind, ERROR_NONE);
    value_free(message.value);
    assert_true(channel_take(&sample, 32, &message));
    assert_null(message.value);
    free(sample.data);
}

static void damaged_messages_are_read_or_refused(void **state) {
    (void)state;
    struct bytes sample = sample_messages();
    uint8_t *damaged = must_allocate(sample.count, 1);
    const char *seed_file = getenv("FUZZ_SEED_FILE");
    FILE *file = seed_file ? fopen(seed_file, "we") : NULL;
    if (file) {
        assert_int_equal(fwrite(sample.data, 1, sample.count, file), sample.count);
        fclose(file);
    }
    for (size_t place = 0; place < sample.count; place++) {
        memcpy(damaged, sample.data, sample.count);
        damaged[place] ^= (uint8_t)(1 << random_bits(1, place) % 8);
        assert_int_equal(LLVMFuzzerTestOneInput(damaged, sample.count - place % 3), 0);
    }
    free(damaged);
    free(sample.data);
}

static void assert_hosts(const char *list, const char *expected) {
    struct value *hosts = hostlist_expand(list);
    char *joined = must_copy_text(hosts ? "" : "refused");
    VALUE_EACH(host, hosts) {
        text_append(&joined, "%s ", host->text);
    }
    assert_string_equal(joined, expected);
    free(joined);
    value_free(hosts);
}

static void slurms_lists_of_hosts_are_expanded(void **state) {
    (void)state;
    assert_hosts("gpu[08-10,7],login", "gpu08 gpu09 gpu10 gpu7 login ");
    assert_hosts("r[1-2]n[9-10]-ib", "r1n9-ib r1n10-ib r2n9-ib r2n10-ib ");
    static const char *const BAD[] = {"a[1", "a[]", "a[2-1]", "a[1,]", "a[x]", "a[0-99999999999]"};
    for (size_t i = 0; i < COUNT_OF(BAD); i++) {
        assert_hosts(BAD[i], "refused");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_hello_with_the_whole_token_is_let_in),
        cmocka_unit_test(damaged_messages_are_read_or_refused),
        cmocka_unit_test(slurms_lists_of_hosts_are_expanded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
