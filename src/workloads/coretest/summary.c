#include "workloads/coretest/summary.h"

#include "core/allocate.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SMS_NAMED = 8 }; // in a sentence; the details have them all

static int scheduler_number(const struct unit_summary *summary, int scheduler) {
    return summary->run->gpu->device.compute_capability == 60 ? scheduler % 2 : scheduler;
}

static struct value *hex(uint64_t word, int bits) {
    return value_format("0x%0*" PRIx64, bits / 4, word);
}

static struct value *place_value(int number) {
    return number == UNKNOWN ? value_null() : value_integer(number);
}

static struct value *place_record(const struct fault *fault) {
    struct value *record = value_record();
    value_set(record, "sm", place_value(fault->sm));
    value_set(record, "scheduler", place_value(fault->scheduler));
    value_set(record, "lane", place_value(fault->lane));
    value_set(record, "instruction", value_text(fault->instruction));
    return record;
}

static struct value *fault_record(const struct fault *fault) {
    struct value *record = place_record(fault);
    const bool has_operands = fault->has_values && fault->operand_count > 0;
    struct value *operands =
        value_set(record, "operands", has_operands ? value_list() : value_null());
    for (int i = 0; has_operands && i < fault->operand_count; i++) {
        value_append(operands, hex(fault->operands[i], fault->operand_bits[i]));
    }
    value_set(record, "expected",
              fault->has_values ? hex(fault->expected, fault->result_bits) : value_null());
    value_set(record, "actual",
              fault->has_values ? hex(fault->actual, fault->result_bits) : value_null());
    value_set(record, "repeats",
              fault->repetition == REPEATS_UNTRIED
                  ? value_null()
                  : value_bool(fault->repetition != REPEATS_NEVER));
    return record;
}

static char *describe_place(const struct fault *fault) {
    if (fault->sm == UNKNOWN) {
        return must_copy_text(fault->against_reference ? "the SMs agree, but the CPU does not"
                                                       : "the SMs disagree");
    }
    char *text = must_format("SM %d", fault->sm);
    if (fault->scheduler != UNKNOWN) {
        text_append(&text, ", scheduler %d", fault->scheduler);
    }
    if (fault->lane != UNKNOWN) {
        text_append(&text, ", lane %d", fault->lane);
    }
    return text;
}

static char *describe(const struct fault *fault, const struct value *record) {
    static const char *const REPETITIONS[] = {
        [REPEATS_UNTRIED] = "",
        [REPEATS_EXACTLY] = "; it repeats",
        [REPEATS_DIFFERENTLY] = "; it repeats, but not the same each time",
        [REPEATS_NEVER] = "; it did not repeat",
    };
    char *text = describe_place(fault);
    const struct value *operands = value_get(record, "operands");
    text_append(&text, ": %s", fault->instruction);
    VALUE_EACH(operand, operands) {
        text_append(&text, "%s%s%s", operand == operands->first ? "(" : ", ", operand->text,
                    operand->next ? "" : ")");
    }
    if (fault->has_values) {
        text_append(&text, " gave %s, not %s", value_get_text(record, "actual"),
                    value_get_text(record, "expected"));
    } else {
        text_append(&text, " gave a wrong digest of its results");
    }
    text_append(&text, "%s", REPETITIONS[fault->repetition]);
    return text;
}

// A result keeps few faults, so each wrong instruction is also listed, once.
static void list_instruction(struct result *result, const struct fault *fault) {
    struct value *list = value_get(result->details, "wrong_instructions");
    list = list ? list : value_set(result->details, "wrong_instructions", value_list());
    VALUE_EACH(entry, list) {
        if (strcmp(value_get_text(entry, "instruction"), fault->instruction) == 0) {
            return;
        }
    }
    value_append(list, place_record(fault));
}

void unit_summary_add_fault(struct unit_summary *summary, const struct fault *found) {
    struct result *result = &summary->trial->result;
    struct fault fault = *found;
    fault.scheduler = scheduler_number(summary, fault.scheduler); // UNKNOWN stays so
    struct value *record = fault_record(&fault);
    char *text = describe(&fault, record);
    list_instruction(result, &fault);
    result_fault(result, record);
    // A broken integer unit spoils the digest of every instruction that it sums. Its own row shows
    // the wrong values, and that is the reason to give.
    const bool digest_alone = !fault.has_values && fault.repetition != REPEATS_NEVER;
    if (digest_alone && !summary->vague_reason) {
        summary->vague_reason = text;
        return;
    }
    if (!digest_alone && !summary->has_reason) {
        summary->has_reason = true;
        result_judge(result, STATUS_FAIL, "%s", text);
        run_publish(summary->run, summary->trial);
    }
    free(text);
}

static void list_wrong_sms(const struct unit_summary *summary) {
    struct value *list = NULL;
    for (int sm = 0; sm < SM_ID_LIMIT; sm++) {
        if (summary->wrong[sm]) {
            list =
                list ? list : value_set(summary->trial->result.details, "wrong_sms", value_list());
            value_append(list, value_integer(sm));
        }
    }
}

static void judge_reach(const struct unit_summary *summary, const struct runner *runner) {
    const int sm_count = runner->gpu->device.sm_count;
    struct value *list = value_set(summary->trial->result.details, "not_reached", value_list());
    char *names = must_copy_text("");
    for (uint32_t i = 0; i < runner->sms.count; i++) {
        const uint32_t sm = runner->sms.ids[i];
        if (!summary->missed[sm]) {
            continue;
        }
        struct value *entry = value_append(list, value_record());
        value_set(entry, "sm", value_integer(sm));
        struct value *schedulers = value_set(entry, "schedulers", value_list());
        for (int scheduler = 0; scheduler < SCHEDULERS; scheduler++) {
            if (summary->missed[sm] >> scheduler & 1) {
                value_append(schedulers, value_integer(scheduler_number(summary, scheduler)));
            }
        }
        if (list->count <= SMS_NAMED) {
            text_append(&names, "%s %u", list->count == 1 ? "; missed in whole or part: SM" : ",",
                        sm);
        }
    }
    const int reached = (int)(runner->sms.count - list->count);
    if (reached < sm_count) {
        result_judge(&summary->trial->result, STATUS_INCOMPLETE,
                     "only %d of the %d SMs were reached%s%s", reached, sm_count, names,
                     list->count > SMS_NAMED ? " and more" : "");
    }
    free(names);
}

void unit_summary_write(struct unit_summary *summary, const struct runner *runner) {
    struct result *result = &summary->trial->result;
    if (summary->vague_reason) {
        result_judge(result, STATUS_FAIL, "%s", summary->vague_reason);
        free(summary->vague_reason);
        summary->vague_reason = NULL;
    }
    list_wrong_sms(summary);
    judge_reach(summary, runner);
    int verified = 0;
    for (uint32_t i = 0; i < runner->sms.count; i++) {
        verified += !summary->missed[runner->sms.ids[i]] && !summary->wrong[runner->sms.ids[i]];
    }
    result_metric(result, "sms_verified", summary->rounds > 0 ? verified : 0);
    result_metric(result, "results_verified", (double)summary->results_verified);
    result_metric(result, "results_recomputed", (double)summary->results_recomputed);
    result_metric(result, "rounds_done", (double)summary->rounds);
    result_metric(result, "mismatches", (double)summary->mismatches);
    result_metric(result, "seconds", summary->seconds);
}

void unit_summary_finish(struct unit_summary *summary) {
    struct result *result = &summary->trial->result;
    if (summary->results_verified > 0) {
        result_pass(result);
    } else {
        result_judge(result, STATUS_SKIP,
                     "none of the chosen instructions is in this build for this card");
    }
}
