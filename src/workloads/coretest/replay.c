#include "workloads/coretest/replay.h"

enum { REPLAY_LIMIT = 8 };

void fault_set_values(struct fault *fault, const struct instruction *instruction,
                      const struct warp_step *at, uint32_t lane, int k, uint64_t expected,
                      uint64_t actual) {
    const struct lane_operands in = reference_operands(instruction, at, lane, k);
    const uint64_t operands[] = {in.a, in.b, in.c};
    fault->has_values = true;
    fault->expected = expected;
    fault->actual = actual;
    fault->result_bits = instruction->result.bits * instruction->result.count;
    // A matrix product has hundreds of operands, spread over the warp.
    fault->operand_count = instruction->family == FAMILY_TENSOR ? 0 : instruction->form.operands;
    for (int i = 0; i < TILE_OPERANDS; i++) {
        fault->operands[i] = operands[i];
        fault->operand_bits[i] = instruction->source.bits * instruction->source.count;
    }
}

static void set_place(struct fault *fault, const struct thread_set *thread) {
    fault->sm = (int)thread->sm;
    fault->scheduler = (int)thread->scheduler;
    fault->lane = (int)thread->first_lane;
}

// Finds the first result in which the two watched threads differ. After a tied vote, the reference
// says which of them is wrong, if it can.
static void compare(const struct runner *runner, const struct instruction *instruction,
                    const struct dispute *dispute, struct warp_step at, struct fault *fault) {
    const uint32_t lane = dispute->suspect.first_lane;
    for (at.step = 0; at.step < runner->pass.steps; at.step++) {
        const uint32_t witness_step =
            tile_at_step(tile_at_step(at.step, lane), dispute->witness.first_lane);
        for (int k = 0; k < TILE_RESULTS; k++) {
            const uint64_t suspect = runner->results[SUSPECT][at.step * TILE_RESULTS + k];
            const uint64_t witness = runner->results[WITNESS][witness_step * TILE_RESULTS + k];
            if (suspect == witness) {
                continue;
            }
            const bool suspect_right = reference_judge(instruction, &at, lane, k, suspect).accepted;
            const bool witness_right = reference_judge(instruction, &at, lane, k, witness).accepted;
            const bool overruled = suspect_right && !witness_right;
            if (dispute->certain || suspect_right != witness_right) {
                set_place(fault, overruled ? &dispute->witness : &dispute->suspect);
            }
            fault_set_values(fault, instruction, &at, lane, k, overruled ? suspect : witness,
                             overruled ? witness : suspect);
            return;
        }
    }
}

bool replay(struct runner *runner, const struct task *task, const struct dispute *dispute,
            struct fault *fault) {
    const struct instruction *instruction = task->instructions[dispute->suspect.slice];
    struct watch *watches = runner->pass.watches;
    *fault = (struct fault){instruction->name, UNKNOWN, UNKNOWN, UNKNOWN, .has_values = false};
    if (dispute->certain && !dispute->moved) {
        set_place(fault, &dispute->suspect);
    }
    watches[SUSPECT] = (struct watch){dispute->suspect, 1, watches[SUSPECT].results};
    watches[WITNESS] = (struct watch){dispute->witness, 1, watches[WITNESS].results};
    for (int attempt = 0; attempt < REPLAY_LIMIT; attempt++) {
        TRY(runner_start(runner) && runner_finish(runner));
        const uint64_t *suspect = runner_digests(runner, &dispute->suspect);
        const uint64_t *witness = runner_digests(runner, &dispute->witness);
        if (!suspect || !witness || witness[dispute->witness.first_lane] != dispute->right_digest) {
            continue;
        }
        const uint64_t digest = suspect[dispute->suspect.first_lane];
        fault->repetition = REPEATS_NEVER;
        if (digest != dispute->right_digest) {
            struct warp_step at;
            TRY(runner_fetch_operands(runner, dispute->suspect.slice, &at));
            fault->repetition =
                digest == dispute->wrong_digest ? REPEATS_EXACTLY : REPEATS_DIFFERENTLY;
            compare(runner, instruction, dispute, at, fault);
            break;
        }
    }
    return true;
}
