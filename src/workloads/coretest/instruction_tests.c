// The variants that run rows of the table: a family, `mixed` and `sweep`.
#include "core/random.h"
#include "gpubench/scale.h"
#include "workloads/coretest/examine.h"
#include "workloads/coretest/variants.h"

#define CORETEST_SWEPT_INPUTS BY_BUILD(UINT64_C(1) << 32, UINT64_C(1) << 14)

// Costly work gets all its steps only in every second round, so that a single round is quick.
static uint32_t steps_in(const struct round *round, uint32_t shortening) {
    return (uint32_t)round_up(PASS_STEPS / (round->number % 2 == 0 ? shortening : 1), LANES);
}

// Global atomics are done in the L2, which all SMs share, and take fifty times as long as the rest.
static struct task task_of(const struct round *round, const struct instruction *instruction) {
    struct task task = {.steps = steps_in(round, instruction_has(instruction, MOD_global) ? 16 : 1),
                        .key = random_key(round->key, (uint64_t)instruction->row)};
    for (int slice = 0; slice < SLICES; slice++) {
        task.instructions[slice] = instruction;
    }
    return task;
}

static bool is_asked_for(const struct round *round, const struct instruction *instruction) {
    const struct coretest_settings *settings = round->run->job->settings;
    bool asked = settings->instructions.count == 0;
    for (size_t i = 0; i < settings->instructions.count; i++) {
        asked |= instruction_matches(instruction, settings->instructions.items[i]);
    }
    return asked;
}

// Of the special functions, the forms without .ftz are the same machine instructions with some
// scaling, so they are not swept. But tanh has no other.
static bool belongs_to(const struct instruction *row, int variant) {
    if (variant == VARIANT_MIXED) {
        return row->form.kind != ROW_WARPGROUP && !instruction_has(row, MOD_global);
    }
    if (variant == VARIANT_SWEEP) {
        return row->family == FAMILY_SPECIAL && row->source.bits == 32 &&
               (instruction_has(row, MOD_ftz) || row->operation == OP_tanh);
    }
    return (int)row->family == variant;
}

static size_t select_rows(const struct round *round, int variant, const struct instruction **rows) {
    struct result *result = &round->summary->trial->result;
    const int built_for = round->runner->architecture;
    size_t size = 0;
    size_t count = 0;
    bool left_out = false;
    const struct instruction *table = instruction_table(&size);
    for (const struct instruction *row = table; row < table + size; row++) {
        if (!belongs_to(row, variant) || !is_asked_for(round, row)) {
            continue;
        }
        if (runner_can_run(round->runner, row)) {
            rows[count++] = row;
        }
        left_out |= built_for < row->architecture &&
                    row->architecture <= round->run->gpu->device.compute_capability;
    }
    if (left_out && round->number == 0) {
        result_note(
            result,
            "This build's code for the card is that for compute capability %d.%d, so its newer "
            "instructions were not tested.",
            built_for / 10, built_for % 10);
    }
    result_metric(result, "instructions", (double)count);
    return count;
}

// The warps of each scheduler run instructions from different parts of the table at once, so that
// each unit is busy while others are. Which ones meet depends on the key.
static bool test_mixed(const struct round *round, struct examiner *examiner,
                       const struct instruction *const *rows, size_t count) {
    const size_t share = divide_up(count, SLICES);
    run_phase(round->run, "testing several units at once");
    for (size_t i = 0; i < share; i++) {
        struct task task = {.steps = steps_in(round, 2), .key = random_key(round->key, i)};
        for (size_t slice = 0; slice < SLICES; slice++) {
            const size_t turn = (i + random_bits(round->key, slice) % share) % share;
            task.instructions[slice] = rows[(slice * share + turn) % count];
        }
        TRY(examine(examiner, &task));
    }
    return true;
}

// Every scheduler computes every input, spread over its lanes.
static bool sweep(struct examiner *examiner, struct task task) {
    const uint64_t tiles = CORETEST_SWEPT_INPUTS / TILE_RESULTS;
    task.sweeps = true;
    for (uint64_t tile = 0; tile < tiles; tile += (uint64_t)SLICES * task.steps * LANES) {
        task.first_tile = (uint32_t)tile;
        task.key = random_key(task.key, tile);
        TRY(examine(examiner, &task));
    }
    return true;
}

bool test_instructions(const struct round *round, int variant) {
    struct examiner examiner = {round->runner, round->summary, round->injected_sm, {0}};
    const struct instruction *rows[INSTRUCTION_LIMIT];
    const size_t count = select_rows(round, variant, rows);
    if (variant == VARIANT_MIXED) {
        TRY(test_mixed(round, &examiner, rows, count));
    } else {
        for (size_t i = 0; i < count; i++) {
            const struct task task = task_of(round, rows[i]);
            run_phase(round->run, "testing %s", rows[i]->name);
            TRY(variant == VARIANT_SWEEP ? sweep(&examiner, task) : examine(&examiner, &task));
        }
    }
    examine_sample(&examiner);
    return true;
}
