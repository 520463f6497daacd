#include "workloads/coretest/examine.h"

#include "core/random.h"
#include "workloads/coretest/replay.h"

#include <string.h>

enum {
    ATTEMPT_LIMIT = 6,   // to reach every scheduler, and to hear from the witness
    SAMPLED_STEPS = 128, // of one lane, for the reference
    SAMPLED_WARP_STEPS = 2,
};

struct examination {
    struct runner *runner;
    const struct task *task;
    struct unit_summary *summary;
    struct slice_vote votes[SLICES];
    uint8_t reached[SM_ID_LIMIT][SLICES]; // a bit for each scheduler
    bool winner_checked;
};

static bool lanes_alike(const struct task *task, uint32_t slice) {
    return !task->sweeps && !instruction_is_collective(task->instructions[slice]);
}

// The threads whose results the host will check. They differ from one task to the next.
static void choose_witness(struct examination *exam, int attempt) {
    const struct task *task = exam->task;
    const struct sm_list *sms = &exam->runner->sms;
    struct watch *watch = &exam->runner->pass.watches[WITNESS];
    const uint64_t draw = random_bits(~task->key, (uint64_t)attempt);
    const uint32_t slice = (uint32_t)(draw >> 8) % SLICES;
    const bool whole_warp = instruction_is_collective(task->instructions[slice]);
    watch->threads = (struct thread_set){
        .sm = sms->ids[(draw >> 32) % sms->count],
        .scheduler = (uint32_t)(draw >> 16) % SCHEDULERS,
        .slice = slice,
        .first_lane = whole_warp ? 0 : (uint32_t)draw % LANES,
        .lanes = whole_warp ? LANES : 1,
    };
    watch->stride =
        (uint32_t)divide_up(task->steps, whole_warp ? SAMPLED_WARP_STEPS : SAMPLED_STEPS);
}

static bool witness_won(const struct examination *exam) {
    const struct thread_set *witness = &exam->runner->pass.watches[WITNESS].threads;
    const uint64_t *digests = runner_digests(exam->runner, witness);
    const struct slice_vote *vote = &exam->votes[witness->slice];
    const bool tied = vote->dispute_count > 0 && !vote->disputes[0].certain;
    return digests && !tied &&
           memcmp(digests + witness->first_lane, vote->winners + witness->first_lane,
                  witness->lanes * sizeof *digests) == 0;
}

// In a long run, an instruction that has been named is only counted.
static bool wants_fault(struct unit_summary *summary, const struct instruction *instruction) {
    uint8_t *count = &summary->faults_of_row[instruction->row];
    const bool wanted = *count < DISPUTES_KEPT;
    *count += wanted;
    return wanted;
}

static bool take_sample(struct examination *exam, struct watched_sample *sample) {
    const struct watch *watch = &exam->runner->pass.watches[WITNESS];
    struct warp_step at;
    TRY(runner_fetch_operands(exam->runner, watch->threads.slice, &at));
    *sample = (struct watched_sample){exam->task->instructions[watch->threads.slice], *watch,
                                      exam->task->steps / watch->stride, at};
    exam->winner_checked = true;
    return true;
}

void examine_sample(struct examiner *examiner) {
    struct watched_sample sample = examiner->sample;
    const struct instruction *instruction = sample.instruction;
    if (!instruction) {
        return;
    }
    examiner->sample.instruction = NULL;
    struct unit_summary *summary = examiner->summary;
    struct fault fault = {instruction->name, UNKNOWN, UNKNOWN, UNKNOWN, .against_reference = true};
    const uint32_t count = sample.watch.threads.lanes * sample.steps * TILE_RESULTS;
    // A matrix product costs the host much more. An odd stride still meets every k.
    for (uint32_t i = 0; i < count; i += instruction->family == FAMILY_TENSOR ? 3 : 1) {
        const uint32_t lane = sample.watch.threads.first_lane + i / TILE_RESULTS / sample.steps;
        const int k = (int)(i % TILE_RESULTS);
        const uint64_t actual = examiner->runner->results[WITNESS][i];
        sample.at.step = i / TILE_RESULTS % sample.steps * sample.watch.stride;
        const struct judgement judgement =
            reference_judge(instruction, &sample.at, lane, k, actual);
        summary->results_recomputed++;
        summary->mismatches += !judgement.accepted;
        if (!judgement.accepted && !fault.has_values) {
            fault_set_values(&fault, instruction, &sample.at, lane, k, judgement.expected, actual);
        }
    }
    if (fault.has_values && wants_fault(summary, instruction)) {
        unit_summary_add_fault(summary, &fault);
    }
}

static unsigned missed_schedulers(const struct examination *exam, uint32_t sm) {
    unsigned missed = 0;
    for (uint32_t slice = 0; slice < SLICES; slice++) {
        missed |= ALL_SCHEDULERS ^ exam->reached[sm][slice];
    }
    return missed;
}

// True once every slice has run on every scheduler of every SM.
static bool note_reach(struct examination *exam) {
    const struct runner *runner = exam->runner;
    bool complete = true;
    for (uint32_t i = 0; i < runner->sms.count; i++) {
        const uint32_t sm = runner->sms.ids[i];
        for (uint32_t warp = 0; warp < PASS_WARPS; warp++) {
            const struct warp_place place = runner->records[sm].places[warp];
            if (!place.moved && place.scheduler < SCHEDULERS) {
                exam->reached[sm][warp / SCHEDULERS] |= (uint8_t)(1U << place.scheduler);
            }
        }
        complete &= missed_schedulers(exam, sm) == 0;
    }
    return complete;
}

// Returns the number of threads that lost.
static uint64_t hold_votes(struct examination *exam) {
    uint64_t losers = 0;
    for (uint32_t slice = 0; slice < SLICES; slice++) {
        exam->votes[slice] =
            count_votes(exam->runner, slice, lanes_alike(exam->task, slice), exam->summary->wrong);
        losers += exam->votes[slice].losers;
    }
    exam->summary->mismatches += losers;
    exam->summary->results_verified +=
        ((uint64_t)exam->runner->reached.count * PASS_THREADS - losers) * exam->task->steps *
        TILE_RESULTS;
    return losers;
}

// An SM that is wrong in several slices of one instruction is replayed once.
static bool replay_disputes(struct examination *exam) {
    const struct instruction *const *instructions = exam->task->instructions;
    const struct thread_set *last = NULL;
    for (uint32_t slice = 0; slice < SLICES; slice++) {
        for (int i = 0; i < exam->votes[slice].dispute_count; i++) {
            const struct dispute *dispute = &exam->votes[slice].disputes[i];
            const bool known = last && last->sm == dispute->suspect.sm &&
                               instructions[last->slice] == instructions[slice];
            if (!known && wants_fault(exam->summary, instructions[slice])) {
                struct fault fault;
                const bool replayed = replay(exam->runner, exam->task, dispute, &fault);
                unit_summary_add_fault(exam->summary, &fault);
                if (fault.sm != UNKNOWN) {
                    exam->summary->wrong[fault.sm] = true; // the replay can settle a tied vote
                }
                TRY(replayed);
                last = &dispute->suspect;
            }
        }
    }
    return true;
}

bool examine(struct examiner *examiner, const struct task *task) {
    struct runner *runner = examiner->runner;
    struct unit_summary *summary = examiner->summary;
    const int injected_sm = examiner->injected_sm;
    examiner->injected_sm = UNKNOWN;
    struct examination exam = {.runner = runner, .task = task, .summary = summary};
    bool complete = false;
    TRY(runner_prepare(runner, task));
    if (injected_sm != UNKNOWN) {
        runner->pass.injected =
            (struct thread_set){(uint32_t)injected_sm, INJECTED_SCHEDULER, 0, INJECTED_LANE, 1};
    }
    uint64_t losers = 0;
    for (int attempt = 0; attempt < ATTEMPT_LIMIT && !complete && losers == 0; attempt++) {
        choose_witness(&exam, attempt);
        TRY(runner_start(runner));
        examine_sample(examiner);
        TRY(runner_finish(runner));
        complete = note_reach(&exam);
        losers = hold_votes(&exam);
        TRY(exam.winner_checked || !witness_won(&exam) || take_sample(&exam, &examiner->sample));
        complete &= exam.winner_checked;
    }
    if (losers > 0) {
        examine_sample(examiner);
        TRY(replay_disputes(&exam));
    }
    for (uint32_t i = 0; i < runner->sms.count; i++) {
        summary->missed[runner->sms.ids[i]] |=
            (uint8_t)missed_schedulers(&exam, runner->sms.ids[i]);
    }
    if (!exam.winner_checked && losers == 0) {
        result_judge(&summary->trial->result, STATUS_INCOMPLETE,
                     "the results of %s could not be fetched for the CPU to check",
                     task->instructions[0]->name);
    }
    return true;
}
