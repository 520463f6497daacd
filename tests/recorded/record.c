// Prints some results of each of coretest's instructions as the first GPU computes them. It never
// calls the reference, which tests/unit/test_coretest.c holds to these results.
#include "recording.h"

#include "workloads/coretest/runner.h"

#include <inttypes.h>
#include <stdio.h>

static bool record(struct runner *runner, const struct instruction *instruction) {
    struct task task = {.steps = RECORDED_STEPS, .key = recording_key(instruction)};
    for (int slice = 0; slice < SLICES; slice++) {
        task.instructions[slice] = instruction;
    }
    TRY(runner_prepare(runner, &task));
    struct watch *watch = &runner->pass.watches[WITNESS];
    watch->stride = recorded_lanes(instruction);
    watch->threads = (struct thread_set){.sm = runner->sms.ids[0], .lanes = watch->stride};
    struct warp_step at;
    TRY(runner_start(runner) && runner_finish(runner) && runner_fetch_operands(runner, 0, &at));
    if (!runner_digests(runner, &watch->threads)) {
        return FAIL(&runner->gpu->error, ERROR_BUSY, "%s missed the watched scheduler",
                    instruction->name);
    }
    printf("%s %" PRIx32, instruction->name, operands_digest(&at));
    for (int n = 0; n < RECORDED_RESULTS; n++) {
        printf(" %" PRIx64, runner->results[WITNESS][recorded_place(instruction, n).index]);
    }
    putchar('\n');
    return true;
}

static bool record_all(struct gpu *gpu) {
    static struct runner runner;
    TRY(gpu_describe(gpu, 0) && gpu_open(gpu) && runner_open(&runner, gpu));
    printf("# make record-instructions, on an %s: name, digest of the operands, results\n",
           gpu->device.name);
    size_t count = 0;
    const struct instruction *table = instruction_table(&count);
    for (const struct instruction *row = table; row < table + count; row++) {
        if (!runner_can_run(&runner, row)) {
            return FAIL(&gpu->error, ERROR_UNSUPPORTED, "this card has no %s", row->name);
        }
        TRY(record(&runner, row));
    }
    return gpu_close(gpu);
}

int main(void) {
    static struct gpu gpu;
    if (!record_all(&gpu)) {
        fprintf(stderr, "%s\n", gpu.error.message);
        return 1;
    }
    return 0;
}
