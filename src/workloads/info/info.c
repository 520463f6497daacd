// info: what each GPU is, and its sensors. The attributes are the report's `devices`.
#include "gpu/gpu.h"
#include "gpubench/workload.h"
#include "sensors/card_state.h"
#include "sensors/processes.h"

static const struct option_spec options[] = {{0}};

static const struct variant variants[] = {
    {.name = "sensors", .help = "one reading of each sensor"},
    {0},
};

static const struct example examples[] = {
    {"info", "describe every GPU"},
    {"info -d 0 --json", "one GPU's attributes and sensors, for a script"},
    {0},
};

// It describes and does not judge: that is for `health` and `check`.
static bool run_info(struct run *run, struct trial *const *trials, size_t count) {
    (void)count;
    struct result *result = &trials[0]->result;
    struct card_state state;
    run_phase(run, "reading the sensors");
    card_state_report(&run->gpu->device, &state, result);
    const char *why_absent = sensors_why_absent(&run->gpu->device);
    if (why_absent) {
        result_note(result, "The sensors cannot be read: %s.", why_absent);
    }
    if (state.processes.count) {
        result_note(result, "In use by %s.", processes_text(&state.processes).text);
    }
    result_pass(result);
    return true;
}

const struct workload info_workload = {
    .name = "info",
    .summary = "what each GPU is, and its sensors",
    .group = GROUP_VERDICTS,
    .description = "Shows each GPU's identity, memory, clocks and launch limits, the driver's "
                   "version, and one reading of its sensors. It makes no context, so it works on "
                   "a card that is busy or full. It tests nothing: `check` does.",
    .examples = examples,
    .options = options,
    .variants = variants,
    .metrics = sensor_metrics,
    .all_gpus_by_default = true,
    .without_context = true,
    .only_describes = true,
    .run = run_info,
};
