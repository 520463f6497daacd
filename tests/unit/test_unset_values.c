// The search for a variable that was never set, on PTX such as NVRTC makes of a loop of sums.
#include "unit.h"

#include "labs/program.h"

#define LOOP                                                                                       \
    "$L__BB0_3:\n"                                                                                 \
    "\tld.global.v2.f32 \t{%f6, %f7}, [%rd18];\n"                                                  \
    "\tfma.rn.f32 \t%f8, %f7, %f6, %f9;\n"                                                         \
    "\tfma.rn.f32 \t%f9, %f7, %f6, %f8;\n"                                                         \
    "\t@%p5 bra \t$L__BB0_3;\n"
#define STORE "\tst.global.f32 \t[%rd17], %f9;\n"
#define ZERO "\tmov.f32 \t%f9, 0f00000000;\n"

static void a_sum_with_no_start_is_found(void **state) {
    (void)state;
    assert_true(ptx_stores_unset_value(LOOP STORE));
}

static void a_sum_that_is_set_anywhere_is_not_accused(void **state) {
    (void)state;
    assert_false(ptx_stores_unset_value(ZERO LOOP STORE));
    assert_false(ptx_stores_unset_value(LOOP STORE ZERO));
    assert_false(ptx_stores_unset_value(LOOP "\tst.global.f32 \t[%rd17], %f7;\n"));
    assert_false(ptx_stores_unset_value("\t// begin inline asm\n" LOOP STORE));
    assert_false(ptx_stores_unset_value(LOOP "\tselp.f32 \t%f9, %f6, %f8, %p1;\n" STORE));
    assert_false(ptx_stores_unset_value(""));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sum_with_no_start_is_found),
        cmocka_unit_test(a_sum_that_is_set_anywhere_is_not_accused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
