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
static uint32_t steps_for(const struct round *round, const struct instruction *instruction) {
    return steps_in(round, instruction_has(instruction, MOD_global) ? 16 : 1);
}

static struct task task_of(const struct round *round, const struct instruction *instruction) {
    struct task task = {.steps = steps_for(round, instruction),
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

static void note_older_code(const struct round *round) {
    const int built_for = round->runner->architecture;
    result_note(round->summary->result,
                "This build's code for the card is that for compute capability %d.%d, so its newer "
                "instructions were not tested.",
                built_for / 10, built_for % 10);
}

static size_t select_rows(const struct round *round, const struct instruction **rows,
                          bool (*wanted)(const struct instruction *, int), int argument) {
    size_t size = 0;
    size_t count = 0;
    bool left_out = false;
    const struct instruction *table = instruction_table(&size);
    for (const struct instruction *row = table; row < table + size; row++) {
        if (!wanted(row, argument) || !is_asked_for(round, row)) {
            continue;
        }
        if (runner_can_run(round->runner, row)) {
            rows[count++] = row;
        }
        left_out |= round->runner->architecture < row->architecture &&
                    row->architecture <= round->run->gpu->device.compute_capability;
    }
    if (left_out && round->number == 0) {
        note_older_code(round);
    }
    result_metric(round->summary->result, "instructions", (double)count);
    return count;
}

static bool is_of_family(const struct instruction *instruction, int family) {
    return (int)instruction->family == family;
}

static bool test_family(const struct round *round, struct examiner *examiner, enum family family) {
    const struct instruction *rows[INSTRUCTION_LIMIT];
    const size_t count = select_rows(round, rows, is_of_family, (int)family);
    for (size_t i = 0; i < count; i++) {
        const struct task task = task_of(round, rows[i]);
        run_phase(round->run, "testing %s", rows[i]->name);
        TRY(examine(examiner, &task));
    }
    return true;
}

static bool can_mix(const struct instruction *instruction, int unused) {
    (void)unused;
    return instruction->form.kind != ROW_WARPGROUP && !instruction_has(instruction, MOD_global);
}

// The warps of each scheduler run instructions from different parts of the table at once, so that
// each unit is busy while others are. Which ones meet depends on the key.
static bool test_mixed(const struct round *round, struct examiner *examiner) {
    const struct instruction *rows[INSTRUCTION_LIMIT];
    const size_t count = select_rows(round, rows, can_mix, 0);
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

// The forms without .ftz are the same machine instructions with some scaling, but tanh has no
// other.
static bool is_swept(const struct instruction *instruction, int unused) {
    (void)unused;
    return instruction->family == FAMILY_SPECIAL && instruction->source.bits == 32 &&
           (instruction_has(instruction, MOD_ftz) || instruction->operation == OP_tanh);
}

// Every scheduler computes every input, spread over its lanes.
static bool test_sweep(const struct round *round, struct examiner *examiner) {
    const struct instruction *rows[INSTRUCTION_LIMIT];
    const size_t count = select_rows(round, rows, is_swept, 0);
    const uint64_t tiles = CORETEST_SWEPT_INPUTS / TILE_RESULTS;
    for (size_t i = 0; i < count; i++) {
        struct task task = task_of(round, rows[i]);
        task.sweeps = true;
        run_phase(round->run, "sweeping %s", rows[i]->name);
        for (uint64_t tile = 0; tile < tiles; tile += (uint64_t)SLICES * task.steps * LANES) {
            task.first_tile = (uint32_t)tile;
            task.key = random_key(task.key, tile);
            TRY(examine(examiner, &task));
        }
    }
    return true;
}

bool test_instructions(const struct round *round, int variant) {
    struct examiner examiner = {round->runner, round->summary, round->injected_sm, {0}};
    if (variant == VARIANT_MIXED) {
        TRY(test_mixed(round, &examiner));
    } else if (variant == VARIANT_SWEEP) {
        TRY(test_sweep(round, &examiner));
    } else {
        TRY(test_family(round, &examiner, (enum family)variant));
    }
    examine_sample(&examiner);
    return true;
}
