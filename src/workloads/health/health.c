// `health`, a verdict from the card's own records, and the first step of `check`, which also makes
// sure that the card is free to be tested.
#include "check/health.h"
#include "check/findings.h"
#include "check/nics.h"
#include "check/node_nvlinks.h"
#include "core/clock.h"
#include "core/units.h"
#include "gpu/gpu.h"
#include "gpubench/scale.h"
#include "gpubench/workload.h"
#include "sensors/card_state.h"
#include "sensors/processes.h"

#include <math.h>

// How long one `check` waits for another: longer than the standard level takes.
static const double TURN_SECONDS = 120;
// The run before this one has to give back all of the card's memory.
#define AFTER_TURN_SECONDS BY_BUILD(9.0, 0.6)

static const struct option_spec options[] = {{0}};

static const struct variant variants[] = {
    {.name = "health", .help = "the card's own record of its health"},
    {0},
};

static void note_nvlinks(struct run *run, struct reading up, struct result *result) {
    struct nvlinks links = {.known = up.value == 0};
    if (up.value > 0) {
        sensors_nvlinks(&run->gpu->device, &links);
    } else if (up.value == 0) {
        run_not_tested(run, "NVLink: this GPU has no active link");
    }
    record_nvlinks(&run->gpu->device, &links, result);
}

static bool run_health(struct run *run, struct trial *const *trials, size_t count) {
    (void)count;
    struct card_state state;
    struct gpu_nics earlier_nics;
    run_phase(run, "reading the sensors");
    nics_read(&run->gpu->device, &earlier_nics);
    run_judge_card(run, trials[0]);
    card_state_report(&run->gpu->device, &state, &trials[0]->result);
    note_nvlinks(run, state.readings[SENSOR_NVLINKS_UP], &trials[0]->result);
    judge_nics(&earlier_nics, &state.nics, &trials[0]->result);
    if (state.nics.count > 0 && !nics_nearest(&state.nics)) {
        run_not_tested(run, "the network: no RDMA port near this GPU is active");
    }
    const char *why_no_inforom = state.readings[SENSOR_INFOROM_CORRUPT].why_unknown;
    if (why_no_inforom && !sensors_why_absent(&run->gpu->device)) {
        run_not_tested(run, "the InfoROM: %s", why_no_inforom);
    }
    const char *why_unread = why_records_are_unread(&run->gpu->device, state.readings);
    if (why_unread) {
        result_judge(&trials[0]->result, STATUS_SKIP, "the sensors cannot be read: %s", why_unread);
    } else {
        result_pass(&trials[0]->result);
    }
    return true;
}

// The job's duration is --wait.
static bool wait_until_free(struct run *run, struct result *result) {
    const struct device *device = &run->gpu->device;
    const double wait_until = clock_seconds() + run->job->duration;
    bool had_to_wait = false;
    TRY(run_take_turn(run, fmax(TURN_SECONDS, run->job->duration), &had_to_wait));
    const double until = fmax(wait_until, had_to_wait ? clock_seconds() + AFTER_TURN_SECONDS : 0);
    if (!run_wait_until_free(run, until)) {
        if (run->gpu->error.kind != ERROR_BUSY) {
            return false;
        }
        result_finding(result, FINDING_GPU_BUSY, "%s", run->gpu->error.message);
        run_skip_the_rest(run);
        return true;
    }
    struct gpu_processes idle;
    sensors_other_processes(device, 0, &idle);
    if (idle.count) {
        run_not_tested(run, "the memory that idle processes hold: %s", processes_text(&idle).text);
    } else if (idle.why_unknown && !sensors_why_absent(device)) {
        run_not_tested(run, "whether other processes use the GPU: %s", idle.why_unknown);
    }
    return true;
}

static bool run_first_step(struct run *run, struct trial *const *trials, size_t count) {
    return wait_until_free(run, &trials[0]->result) && run_health(run, trials, count);
}

static double first_step_seconds(const struct job *job, const struct trial *trial) {
    (void)job;
    (void)trial;
    return TURN_SECONDS;
}

const struct workload health_workload = {
    .name = "health",
    .summary = "a verdict from the card's own records, with no load",
    .group = GROUP_VERDICTS,
    .description =
        "Reads what the driver and the card have recorded: the recovery action, remapped rows and "
        "retired pages, ECC errors, temperatures and slowdowns, the power limit, NVLink and its "
        "fabric, PCIe replays, the InfoROM, Xids in the kernel log, and the RDMA ports that serve "
        "the GPU. It makes no context and puts no load "
        "on the GPU, so it can run every minute beside jobs. It computes nothing: `check` does.",
    .examples =
        (const struct example[]){{"health --quiet", "one line for each GPU"},
                                 {"health --strict --allow power-limit-lowered",
                                  "fail on any warning, but for one that this site expects"},
                                 {0}},
    .options = options,
    .variants = variants,
    .metrics = sensor_metrics,
    .shows = SHOWS(RECORDS),
    .left_out = (const char *const[]){"arithmetic, memory, speed, and PCIe and NVLink under load: "
                                      "they need `gpubench check`",
                                      NULL},
    .all_gpus_by_default = true,
    .without_context = true,
    .lists_findings = true,
    .run = run_health,
};

const struct workload sensors_workload = {
    .name = "sensors",
    .summary = "whether the GPU is free, and what it knows of its own health",
    .options = options,
    .variants = variants,
    .metrics = sensor_metrics,
    .shows = SHOWS(RECORDS),
    .all_gpus_by_default = true,
    .without_context = true,
    .only_in_check = true,
    .seconds_needed = first_step_seconds,
    .run = run_first_step,
};
