// What no command line can bring about: a level or a workload that forgets a subject.
#include "unit.h"

#include "check/evidence.h"
#include "check/findings.h"
#include "core/allocate.h"
#include "gpubench/workload.h"

TEST(every_command_says_what_it_shows) {
    for (const struct workload *const *workload = workloads; *workload; workload++) {
        assert_true((*workload)->shows != 0 || (*workload)->only_describes);
    }
}

TEST(a_subject_that_no_step_covers_is_a_finding) {
    struct report *report = report_new(0, NULL);
    const struct device *device = LIST_APPEND(report->devices, device_unknown(0));
    struct verdict *verdict = LIST_APPEND(report->verdicts, record_new(&verdict_type));
    text_assign(&verdict->device, device->uuid);
    struct result *result = must_allocate(1, sizeof *result);
    result_init(result, "memtest", "own-address", device->uuid, NULL);
    result_pass(LIST_APPEND(report->results, result));

    judge_evidence(report, SHOWS(MEMORY) | SHOWS(HOST_LINK) | SHOWS(SPEED) | SHOWS(PEER_LINKS));
    const enum evidence expected[SUBJECT_COUNT] = {[SUBJECT_MEMORY] = EVIDENCE_SHOWN,
                                                   [SUBJECT_SPEED] = EVIDENCE_NOT_SHOWN,
                                                   [SUBJECT_HOST_LINK] = EVIDENCE_NOT_SHOWN,
                                                   [SUBJECT_PEER_LINKS] = EVIDENCE_NOT_APPLICABLE};
    assert_memory_equal(verdict->evidence, expected, sizeof expected);
    assert_int_equal(verdict->findings.count, 2);
    assert_string_equal(verdict->findings.first->code, "speed-not-shown");
    assert_string_equal(verdict->findings.last->code, "not-shown");
    report_free(report);
}

int main(void) {
    workloads_register(workloads);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_says_what_it_shows),
        cmocka_unit_test(a_subject_that_no_step_covers_is_a_finding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
