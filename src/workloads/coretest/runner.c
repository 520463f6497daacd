#include "workloads/coretest/runner.h"

#include "workloads/coretest/operands.h"

// A watch stores at most this many tiles' results.
enum { WATCHED_TILES = PASS_STEPS > 2 * LANES ? PASS_STEPS : 2 * LANES };
enum { WATCH_BYTES = WATCHED_TILES * TILE_RESULTS * sizeof(uint64_t) };

static bool list_sms(const struct runner *runner, const struct sm_claims *claims,
                     struct sm_list *list) {
    list->count = 0;
    for (uint32_t sm = 0; sm < SM_ID_LIMIT; sm++) {
        if (claims->claimed[sm]) {
            list->ids[list->count++] = sm;
        }
    }
    return (list->count > 0 && list->ids[list->count - 1] < runner->sm_limit) ||
           FAIL(&runner->gpu->error, ERROR_DEVICE, "the SMs did not report their numbers rightly");
}

struct survey_log {
    struct sm_claims claims;
    struct survey_answer answer;
};

static cudaError_t queue_survey(const void *context, unsigned blocks, cudaStream_t stream) {
    struct survey_log *log = (struct survey_log *)context;
    return launch_survey(&log->claims, &log->answer, blocks, stream);
}

// Later passes use its claims.
static bool take_survey(struct runner *runner) {
    struct survey_log log;
    struct survey_log *on_device = NULL;
    TRY(gpu_allocate(runner->gpu, &on_device, sizeof log));
    const struct every_sm_launch survey = {queue_survey, on_device, on_device, sizeof log};
    TRY(gpu_run_on_every_sm(runner->gpu, &survey, &log));
    runner->pass.claims = &on_device->claims;
    runner->architecture = log.answer.architecture;
    runner->sm_limit = (uint32_t)min_u64(log.answer.sm_limit, SM_ID_LIMIT);
    return list_sms(runner, &log.claims, &runner->sms);
}

static uint64_t table_bytes(uint32_t tiles, bool wide) {
    return (uint64_t)tiles * TILE_WORDS * (wide ? sizeof(uint64_t) : sizeof(uint32_t));
}

static uint64_t record_bytes(const struct runner *runner) {
    return runner->sm_limit * sizeof(struct sm_record);
}

bool runner_open(struct runner *runner, struct gpu *gpu) {
    struct pass *pass = &runner->pass;
    *runner = (struct runner){.gpu = gpu};
    TRY(take_survey(runner));
    TRY(gpu_allocate(gpu, &pass->records, record_bytes(runner)));
    TRY(gpu_allocate_pinned(gpu, &runner->records, record_bytes(runner)));
    TRY(gpu_allocate(gpu, &pass->cells, runner->sm_limit * PASS_THREADS * sizeof *pass->cells));
    TRY(gpu_allocate_pinned(gpu, &runner->table, table_bytes(PASS_STEPS, true)));
    for (int slice = 0; slice < SLICES; slice++) {
        TRY(gpu_allocate(gpu, &runner->tables[slice], table_bytes(PASS_STEPS, true)));
    }
    for (int i = 0; i < WATCH_COUNT; i++) {
        TRY(gpu_allocate(gpu, &pass->watches[i].results, WATCH_BYTES));
        TRY(gpu_allocate_host(gpu, &runner->results[i], WATCH_BYTES));
    }
    return true;
}

bool runner_can_run(const struct runner *runner, const struct instruction *instruction) {
    if (instruction->form.kind == ROW_WARPGROUP) {
        return runner->gpu->device.compute_capability == instruction->architecture &&
               runner->architecture == instruction->architecture;
    }
    return runner->architecture >= instruction->architecture;
}

bool runner_prepare(struct runner *runner, const struct task *task) {
    struct pass *pass = &runner->pass;
    struct operand_tables operands = {.tiles = task->steps, .key = task->key};
    runner->warpgroups = task->instructions[0]->form.kind == ROW_WARPGROUP;
    pass->steps = task->steps;
    pass->injected = pass->watches[WITNESS].threads = pass->watches[SUSPECT].threads =
        (struct thread_set){0};
    for (uint32_t slice = 0; slice < SLICES; slice++) {
        operands.recipes[slice] = operand_recipe_for(task->instructions[slice]);
        operands.tables[slice] = runner->tables[slice];
        pass->slices[slice] = (struct slice_work){
            .row = task->instructions[slice]->row,
            .wide = operands.recipes[slice].wide,
            .table = task->sweeps ? NULL : runner->tables[slice],
            .first_tile = task->first_tile + slice * task->steps * LANES,
        };
    }
    return task->sweeps || GPU_OK(runner->gpu, launch_operands(&operands, runner->gpu->stream));
}

static cudaError_t queue_pass(const void *context, unsigned blocks, cudaStream_t stream) {
    const struct runner *runner = context;
    return (runner->warpgroups ? launch_warpgroup_pass : launch_pass)(&runner->pass, blocks,
                                                                      stream);
}

static struct every_sm_launch pass_launch(const struct runner *runner) {
    return (struct every_sm_launch){queue_pass, runner, runner->pass.claims,
                                    sizeof(struct sm_claims)};
}

bool runner_start(struct runner *runner) {
    const struct every_sm_launch launch = pass_launch(runner);
    return gpu_fill(runner->gpu, runner->pass.records, POISON_BYTE, record_bytes(runner)) &&
           gpu_start_on_every_sm(runner->gpu, &launch);
}

bool runner_finish(struct runner *runner) {
    struct gpu *gpu = runner->gpu;
    const struct pass *pass = &runner->pass;
    const struct every_sm_launch launch = pass_launch(runner);
    struct sm_claims claims;
    TRY(gpu_finish_on_every_sm(gpu, &launch, &claims) &&
        list_sms(runner, &claims, &runner->reached));
    TRY(gpu_copy(gpu, runner->records, pass->records, record_bytes(runner)));
    for (int i = 0; i < WATCH_COUNT; i++) {
        const struct watch *watch = &pass->watches[i];
        TRY(watch->threads.lanes == 0 ||
            gpu_copy(gpu, runner->results[i], watch->results,
                     sizeof(uint64_t) * TILE_RESULTS * watch->threads.lanes *
                         (pass->steps / watch->stride)));
    }
    return true;
}

bool runner_fetch_operands(struct runner *runner, uint32_t slice, struct warp_step *at) {
    const struct slice_work *work = &runner->pass.slices[slice];
    *at = (struct warp_step){work->table ? runner->table : NULL, work->wide, work->first_tile, 0};
    return !work->table || gpu_copy(runner->gpu, runner->table, work->table,
                                    table_bytes(runner->pass.steps, work->wide));
}

// The record of an SM that was not reached is still poison, which is no scheduler's number.
const uint64_t *runner_digests(const struct runner *runner, const struct thread_set *threads) {
    const struct sm_record *record = &runner->records[threads->sm];
    const uint64_t *digests = NULL;
    int found = 0;
    for (uint32_t i = 0; i < SCHEDULERS; i++) {
        const uint32_t warp = threads->slice * SCHEDULERS + i;
        if (record->places[warp].scheduler == threads->scheduler) {
            digests = record->digests[warp];
            found++;
        }
    }
    return found == 1 ? digests : NULL;
}
