#include "workloads/train_step/blame.h"

#include "verify/vote.h"

#include <inttypes.h>

// An input that changed in memory spoils tiles on many SMs, which are not to blame for it.
enum { MOST_SMS_BLAMED = 2 };

static bool disputed(const struct step_runs *runs, uint32_t record) {
    bool agreed = true;
    for (uint32_t run = 0; run < runs->count; run++) {
        agreed &= runs->records[run][record].computed != 0 &&
                  runs->records[run][record].digest == runs->records[0][record].digest;
    }
    return !agreed;
}

const struct layer_operation *first_disputed(const struct step_runs *runs) {
    const struct layer_operation *operation = runs->step->operations;
    for (uint32_t record = 0; record < runs->step->record_count; record++) {
        operation += record == operation->first_record + operation->tiles;
        if (disputed(runs, record)) {
            return operation;
        }
    }
    return NULL;
}

// Takes over `facts`. The first fault gives the result its reason, and is sent at once.
static void add_fault(struct load *load, const struct training_step *step,
                      const struct layer_operation *operation, uint32_t sm, const char *what,
                      struct value *facts) {
    struct result *result = &load->trial->result;
    if (load_fault(load, sm)) {
        struct value *fault = value_record();
        value_set(fault, "step", value_integer((int64_t)step->number));
        value_set(fault, "operation", value_text(operation->name));
        value_set(fault, "sm", sm == SM_UNKNOWN ? value_null() : value_integer(sm));
        VALUE_EACH(fact, facts) {
            value_set(fault, fact->name, value_copy(fact));
        }
        result_fault(result, fault);
    }
    value_free(facts);
    if (load->mismatches == 1) {
        struct value *text = sm == SM_UNKNOWN
                                 ? value_text(what)
                                 : value_format("SM %" PRIu32 " computed a wrong answer", sm);
        result_judge(result, STATUS_FAIL, "%s (step %" PRIu64 ", %s)", text->text, step->number,
                     operation->name);
        value_free(text);
        load_publish_fault(load);
    }
}

struct tile_verdict {
    uint32_t sm; // the one that was outvoted, or SM_UNKNOWN
    uint64_t expected, actual;
};

static struct tile_verdict judge_tile(const struct step_runs *runs, uint32_t record) {
    struct ballot ballots[MOST_RUNS];
    size_t count = 0;
    for (uint32_t run = 0; run < runs->count; run++) {
        const struct tile_record *tile = &runs->records[run][record];
        ballots[count] = (struct ballot){tile->digest, tile->sm};
        count += tile->computed != 0;
    }
    const struct vote_winner winner = vote_between_sms(ballots, count);
    struct tile_verdict verdict = {SM_UNKNOWN, winner.digest, 0};
    for (size_t i = 0; i < count; i++) {
        if (ballots[i].digest != winner.digest) {
            verdict.sm = winner.certain && ballots[i].sm < SM_ID_LIMIT ? ballots[i].sm : SM_UNKNOWN;
            verdict.actual = ballots[i].digest;
        }
    }
    return verdict;
}

static unsigned outvoted_sms(const struct step_runs *runs,
                             const struct layer_operation *operation) {
    bool outvoted[SM_ID_LIMIT] = {0};
    unsigned count = 0;
    for (uint32_t tile = 0; tile < operation->tiles; tile++) {
        const uint32_t sm = judge_tile(runs, operation->first_record + tile).sm;
        if (sm != SM_UNKNOWN && !outvoted[sm]) {
            outvoted[sm] = true;
            count++;
        }
    }
    return count;
}

void blame_tiles(struct load *load, const struct step_runs *runs) {
    const struct layer_operation *operation = first_disputed(runs);
    const bool widespread = outvoted_sms(runs, operation) > MOST_SMS_BLAMED;
    // Tiles that name an SM go first, so that one of them gives the reason.
    for (int named = 1; named >= 0; named--) {
        for (uint32_t tile = 0; tile < operation->tiles; tile++) {
            if (!disputed(runs, operation->first_record + tile)) {
                continue;
            }
            const struct tile_verdict verdict = judge_tile(runs, operation->first_record + tile);
            const uint32_t sm = widespread ? SM_UNKNOWN : verdict.sm;
            if ((sm != SM_UNKNOWN) == named) {
                struct value *facts = value_record();
                value_set(facts, "check", value_text("digest"));
                value_set(facts, "tile", value_integer(tile));
                value_set(facts, "expected", value_format("0x%016" PRIx64, verdict.expected));
                value_set(facts, "actual", value_format("0x%016" PRIx64, verdict.actual));
                add_fault(load, runs->step, operation, sm,
                          widespread ? "tiles on many SMs differ between runs of one step, as when "
                                       "an input changes in memory"
                                     : "a tile differs between runs of one step",
                          facts);
            }
        }
    }
}

void blame_sample(struct load *load, const struct training_step *step,
                  const struct layer_operation *operation, struct wrong_sample sample) {
    struct value *facts = value_record();
    value_set(facts, "check", value_text("sample"));
    value_set(facts, "row", value_integer((int64_t)sample.row));
    value_set(facts, "column", value_integer((int64_t)sample.column));
    value_set(facts, "expected", value_format("%.9g", sample.expected));
    value_set(facts, "actual", value_format("%.9g", sample.actual));
    add_fault(load, step, operation, SM_UNKNOWN, "an output differs from the host's", facts);
}
