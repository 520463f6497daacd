// Sizes, times, lists and ranges: cases, then seeded properties.
#include "unit.h"

#include "core/lists.h"
#include "core/random.h"
#include "core/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 5000 };

static uint64_t draw(uint64_t below) {
    static uint64_t draws;
    return random_bits(random_key(1, 0), draws++) % below;
}

static void mix_case(char *text) {
    for (; *text; text++) {
        *text = (char)(draw(2) ? toupper((unsigned char)*text) : tolower((unsigned char)*text));
    }
}

TEST(a_count_is_its_digits_times_its_suffix_in_any_case) {
    static const struct {
        const char *text;
        uint64_t factor;
    } SUFFIXES[] = {{"", 1},       {"K", KIB},         {"KiB", KIB},      {"KB", 1000},
                    {"M", MIB},    {"MiB", MIB},       {"MB", 1000000},   {"G", GIB},
                    {" GiB", GIB}, {"GB", 1000000000}, {"T", 1024 * GIB}, {"TB", 1000000000000}};
    for (int round = 0; round < ROUNDS; round++) {
        size_t suffix = draw(COUNT_OF(SUFFIXES));
        uint64_t digits = draw(INT64_MAX / SUFFIXES[suffix].factor) >> draw(40);
        char text[64];
        snprintf(text, sizeof text, "%" PRIu64 "%s", digits, SUFFIXES[suffix].text);
        mix_case(text);
        uint64_t count = 0;
        struct error error;
        assert_true(parse_count(text, &count, &error));
        assert_int_equal(count, digits * SUFFIXES[suffix].factor);
    }
}

TEST(a_time_is_its_number_times_its_unit) {
    static const struct {
        const char *text;
        double seconds;
    } UNITS[] = {{"", 1}, {"s", 1}, {"ms", 1e-3}, {"m", 60}, {"h", 3600}};
    for (int round = 0; round < ROUNDS; round++) {
        size_t unit = draw(COUNT_OF(UNITS));
        double number = (double)draw(64000) / 8;
        char text[64];
        snprintf(text, sizeof text, "%.3f%s", number, UNITS[unit].text);
        double seconds = -1;
        struct error error;
        assert_true(parse_seconds(text, &seconds, &error));
        assert_true(fabs(seconds - number * UNITS[unit].seconds) <= 1e-15 * seconds);
    }
}

TEST(what_is_only_partly_a_quantity_is_refused) {
    static const char *const TEXTS[] = {"",    " ",   "-1", "+1", "K",     "1KK", "1 ",  "1,5",
                                        "inf", "nan", ".",  "1e", "1e999", "12x", "1..2"};
    for (size_t i = 0; i < COUNT_OF(TEXTS); i++) {
        uint64_t count = 0;
        double number = 0;
        struct error error = {0};
        assert_false(parse_count(TEXTS[i], &count, &error));
        assert_false(parse_seconds(TEXTS[i], &number, &error));
        assert_false(parse_share(TEXTS[i], &number, &error));
        assert_int_equal(error.kind, ERROR_INPUT);
    }
}

TEST(a_share_needs_its_sign_and_ends_at_the_whole) {
    double share = 0;
    struct error error;
    assert_true(parse_share("99.5%", &share, &error));
    assert_true(share == 0.995);
    assert_false(parse_share("0.5", &share, &error));
    assert_false(parse_share("100.1%", &share, &error));
}

TEST(a_range_doubles_and_holds_both_ends) {
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t from = 1 + (draw(GIB) >> draw(30));
        uint64_t to = from + (draw(1024 * GIB) >> draw(41));
        char text[64];
        snprintf(text, sizeof text, "%" PRIu64 "..%" PRIu64, from, to);
        struct extent_list list;
        struct error error;
        assert_true(parse_extents(text, (struct extent_rules){0}, &list, &error));
        assert_int_equal(list.items[0].x, from);
        assert_int_equal(list.items[list.count - 1].x, to);
        for (size_t i = 1; i < list.count; i++) {
            assert_true(list.in_range[i]);
            assert_int_equal(list.items[i].x, min_u64(2 * list.items[i - 1].x, to));
        }
    }
}

TEST(a_list_keeps_its_order_up_to_the_limit) {
    for (size_t length = 1; length <= LIST_LIMIT + 1; length++) {
        char text[2048] = "";
        uint64_t sizes[LIST_LIMIT + 1];
        for (size_t i = 0; i < length; i++) {
            sizes[i] = draw(GIB) * 128 + i + 1;
            snprintf(text + strlen(text), 32, "%s%s%" PRIu64, i ? "," : "", draw(2) ? " " : "",
                     sizes[i]);
        }
        struct extent_list list;
        struct error error;
        assert_int_equal(parse_extents(text, (struct extent_rules){0}, &list, &error),
                         length <= LIST_LIMIT);
        for (size_t i = 0; length <= LIST_LIMIT && i < length; i++) {
            assert_int_equal(list.count, length);
            assert_int_equal(list.items[i].x, sizes[i]);
            assert_false(list.in_range[i]);
        }
    }
}

TEST(any_text_is_refused_with_a_cause_or_gives_sizes_within_the_rules) {
    static const char ALPHABET[] = "0112345899..,,xK%e -";
    const struct extent_rules rules = {.shares = true, .two_sides = true, .max = GIB};
    size_t accepted = 0;
    for (int round = 0; round < 10 * ROUNDS; round++) {
        char text[12] = "";
        for (size_t i = 0, length = draw(sizeof text); i < length; i++) {
            text[i] = ALPHABET[draw(strlen(ALPHABET))];
        }
        struct extent_list list;
        struct error error = {0};
        if (!parse_extents(text, rules, &list, &error)) {
            assert_true(error.kind == ERROR_INPUT && error.message[0]);
            continue;
        }
        accepted++;
        assert_in_range(list.count, 1, LIST_LIMIT);
        for (const struct extent *size = list.items; size < list.items + list.count; size++) {
            assert_true((size->x > 0) != (size->share > 0));
            assert_true(size->x <= GIB && size->y <= GIB && size->share <= 1);
        }
    }
    assert_true(accepted > ROUNDS / 10);
}

TEST(quantities_read_with_three_digits_and_a_prefix) {
    assert_string_equal(quantity(3.0449e12, UNIT_BYTES_PER_SECOND).text, "3.04 TB/s");
    assert_string_equal(quantity(999.7e9, UNIT_FLOPS_PER_SECOND).text, "1.00 TFLOP/s");
    assert_string_equal(quantity(79.2 * GIB, UNIT_BYTES).text, "79.2 GiB");
    assert_string_equal(quantity(12, UNIT_BYTES).text, "12 B");
    assert_string_equal(quantity(6.1e-6, UNIT_SECONDS).text, "6.10 us");
    assert_string_equal(quantity(86400, UNIT_SECONDS).text, "86400 s");
    assert_string_equal(quantity(0.99351, UNIT_RATIO).text, "99.35%");
    assert_string_equal(quantity(9999999, UNIT_COUNT).text, "9999999");
    assert_string_equal(quantity(243605176320, UNIT_COUNT).text, "244 G");
    assert_string_equal(quantity(1.234e-7, UNIT_NUMBER).text, "1.23e-07");
    assert_string_equal(quantity(NAN, UNIT_WATTS).text, "-");
}

TEST(exact_text_reads_back_as_the_same_number) {
    assert_string_equal(exact_text(0.1).text, "0.1");
    for (int round = 0; round < ROUNDS; round++) {
        double number = ldexp((double)draw(UINT64_MAX), (int)draw(600) - 300);
        assert_true(strtod(exact_text(number).text, NULL) == number);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_count_is_its_digits_times_its_suffix_in_any_case),
        cmocka_unit_test(a_time_is_its_number_times_its_unit),
        cmocka_unit_test(what_is_only_partly_a_quantity_is_refused),
        cmocka_unit_test(a_share_needs_its_sign_and_ends_at_the_whole),
        cmocka_unit_test(a_range_doubles_and_holds_both_ends),
        cmocka_unit_test(a_list_keeps_its_order_up_to_the_limit),
        cmocka_unit_test(any_text_is_refused_with_a_cause_or_gives_sizes_within_the_rules),
        cmocka_unit_test(quantities_read_with_three_digits_and_a_prefix),
        cmocka_unit_test(exact_text_reads_back_as_the_same_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
