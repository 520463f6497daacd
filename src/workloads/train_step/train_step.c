#include "check/findings.h"
#include "core/clock.h"
#include "core/units.h"
#include "workloads/train_step/trainer.h"

#include <inttypes.h>

// Llama-3-8B's.
static const struct layer_shape SHAPE = {
    .width = BY_BUILD(4096, 32),
    .hidden = BY_BUILD(14336, 64),
    .groups = BY_BUILD(8, 1),
    .sequence_length = BY_BUILD(4096, 256),
};

static const uint64_t SPARE_BYTES =
    BY_BUILD(256 * MIB, 192 * KIB); // for code, records and rounding
static const uint64_t CONTEXT_BYTES = BY_BUILD(512 * MIB, MIB);
static const double SLOWEST_FLOPS_PER_SECOND = BY_BUILD(5e11, 1e6);

enum { MOST_STEPS_IN_A_SET = BY_BUILD(1000, 1) };

struct train_settings {
    bool size_given;
};

static const struct option_spec options[] = {
    {.name = "duration",
     .kind = OPTION_DURATION,
     .argument = "TIME",
     .preset = BY_BUILD("1m", "500ms"),
     .help = "how long to run in all, shared among the sizes"},
    {0},
};

static const struct variant variants[] = {
    {.name = "bf16", .help = "bf16 products and activations, with fp32 sums and weights"},
    {0},
};

static const struct metric metrics[] = {
    {"steps_verified", "steps", UNIT_COUNT, BETTER_NEITHER, METRIC_COLUMN,
     "steps that passed every check"},
    {"iterations", "timed steps", UNIT_COUNT, BETTER_NEITHER, 0,
     "all steps but the first, which warms up"},
    {"total_seconds", "time", UNIT_SECONDS, BETTER_NEITHER, METRIC_TIME_UNDER_LOAD,
     "the time of those steps, with the drawing of inputs and the checks"},
    {"tokens_per_second", "tokens/s", UNIT_COUNT, BETTER_HIGHER, METRIC_COLUMN,
     "tokens through the one layer, forward and backward; both runs of a step count"},
    {"flops_per_second", "rate", UNIT_FLOPS_PER_SECOND, BETTER_HIGHER,
     METRIC_COLUMN | METRIC_HEADLINE | METRIC_SUSTAINED,
     "the operations of the model's products, without what is masked or computed again"},
    {"peak_ratio", "of peak", UNIT_RATIO, BETTER_HIGHER, METRIC_COLUMN | METRIC_PEAK_SHARE,
     "the rate over the most that this card's tensor cores could do"},
    {"spread_ratio", "spread", UNIT_RATIO, BETTER_NEITHER, METRIC_SPREAD,
     "the interquartile range of the rate over its median, by half seconds"},
    {"mismatches", "wrong", UNIT_COUNT, BETTER_LOWER, METRIC_COLUMN, "wrong tiles and samples"},
    {"sms_verified", "SMs", UNIT_COUNT, BETTER_NEITHER, METRIC_COLUMN,
     "SMs whose work another SM confirmed, and none of it wrong"},
    {"power_watts", "power", UNIT_WATTS, BETTER_NEITHER, METRIC_COLUMN, "mean power"},
    {"power_limit_watts", "limit", UNIT_WATTS, BETTER_NEITHER, 0, "the card's power limit"},
    {"flops_per_joule", "efficiency", UNIT_FLOPS_PER_JOULE, BETTER_HIGHER, 0,
     "the rate over the mean power"},
    {"temperature_celsius", "hottest", UNIT_CELSIUS, BETTER_NEITHER, METRIC_COLUMN,
     "the highest temperature"},
    {"sm_clock_hertz", "clock", UNIT_HERTZ, BETTER_NEITHER, 0, "the mean SM clock"},
    {"first_step_seconds", "first step", UNIT_SECONDS, BETTER_NEITHER, 0,
     "from the start of the trial until its first step was checked"},
    {"memory_bytes", "memory", UNIT_BYTES, BETTER_NEITHER, 0,
     "the memory of the weights, AdamW's state and the activations"},
    {0},
};

static const struct example examples[] = {
    {"train-step", "a minute on every GPU, which then vote on the answer"},
    {"train-step --duration 10s --size 32K", "tokens a second at a larger batch"},
    {"train-step --duration 10s --seed 7 -o $(hostname).json",
     "one seed on every node, for `gpubench compare` to hold the digests against each other"},
    {"train-step --duration 5s --inject-fault=17", "flip one bit on SM 17, and see it named"},
    {0},
};

static struct layer_shape shape_for(uint64_t tokens) {
    struct layer_shape shape = SHAPE;
    shape.tokens = (uint32_t)tokens;
    return shape;
}

static uint64_t bytes_needed(const struct device *device, uint64_t tokens) {
    return layer_bytes(shape_for(tokens), device->sm_count) + SPARE_BYTES;
}

static bool prepare(struct job *job, struct error *error) {
    (void)error;
    ((struct train_settings *)job->settings)->size_given = job->size_count > 0;
    return true;
}

static double seconds_needed(const struct job *job, const struct trial *trial) {
    (void)job;
    return 10 + 2 * MOST_RUNS * layer_flops(shape_for(trial->size.x)) / SLOWEST_FLOPS_PER_SECOND;
}

// Even the smallest step takes 7 GB, and all of the card's power.
static bool takes_free_memory(const struct job *job, const struct trial *trial) {
    (void)job;
    (void)trial;
    return true;
}

static bool supports(const struct device *device, const struct job *job, const struct trial *trial,
                     struct error *error) {
    (void)job;
    (void)trial;
    if (!attention_runs_on(device)) {
        return FAIL(error, ERROR_UNSUPPORTED,
                    "needs bf16 tensor cores, which come with compute capability 8.0");
    }
    const uint64_t least = bytes_needed(device, ATTENTION_TILE) + CONTEXT_BYTES;
    if (device->memory_bytes < least) {
        return FAIL(error, ERROR_UNSUPPORTED,
                    "needs a card with %s of memory, for the layer's weights",
                    quantity((double)least, UNIT_BYTES).text);
    }
    return true;
}

// Of an integrated GPU's memory, `check` leaves three quarters to the host.
static bool has_room(struct run *run, uint64_t bytes) {
    struct gpu *gpu = run->gpu;
    TRY(gpu_require_memory(gpu, bytes));
    if (!gpu->device.integrated || !run->job->in_check) {
        return true;
    }
    uint64_t free_bytes = 0;
    TRY(gpu_usable_memory(gpu, &free_bytes));
    return bytes <= free_bytes / 4 ||
           FAIL(&gpu->error, ERROR_NO_ROOM,
                "needs %s, over a quarter of the free memory, which is also the host's",
                quantity((double)bytes, UNIT_BYTES).text);
}

// The default is halved until it fits. `check` goes on without a step that cannot.
static bool choose_tokens(struct run *run, struct trial *trial, uint64_t *tokens) {
    struct gpu *gpu = run->gpu;
    const struct train_settings *settings = run->job->settings;
    const bool shrinks = !settings->size_given;
    for (*tokens = trial->size.x; !has_room(run, bytes_needed(&gpu->device, *tokens));
         *tokens /= 2) {
        const bool no_room = gpu->error.kind == ERROR_NO_ROOM;
        if (!no_room || !shrinks || *tokens <= ATTENTION_TILE) {
            gpu->error.kind = no_room && run->job->in_check ? ERROR_UNSUPPORTED : gpu->error.kind;
            return false;
        }
    }
    if (*tokens != trial->size.x) {
        value_set(trial->result.params, PARAM_SIZE, value_integer((int64_t)*tokens));
        result_note(&trial->result, "A step has %" PRIu64 " tokens, to fit in the free memory.",
                    *tokens);
    }
    return true;
}

// A healthy H100 does about 0.65 of its peak at a given clock. The portable path has not been timed
// on the cards that rely on it, and in a small step AdamW outweighs the products.
static double least_peak_share(const struct device *device, uint64_t tokens) {
    return device->compute_capability == 90 && tokens >= 8192 ? 0.35 : 0;
}

static bool run_steps(void *context, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        TRY(trainer_step(context));
    }
    return true;
}

static void report_checks(const struct trainer *trainer) {
    struct result *result = &trainer->load.trial->result;
    result_metric(result, "steps_verified", (double)trainer->steps_verified);
    result_metric(result, "mismatches", (double)trainer->load.mismatches);
    result_metric(result, "sms_verified", load_verified_sms(&trainer->load));
    value_set(result->details, "tiles", value_integer((int64_t)trainer->tiles));
    value_set(result->details, "tiles_on_one_sm", value_integer((int64_t)trainer->tiles_on_one_sm));
    value_set(result->details, "sample_error_ratio", value_real(trainer->sampler.worst_error));
}

static void report(void *context, const struct telemetry_summary *sensors) {
    const struct trainer *trainer = context;
    const struct layer_shape shape = trainer->layer.shape;
    struct result *result = &trainer->load.trial->result;
    const double rate = load_rate(&trainer->load);
    result_metric(result, "tokens_per_second", rate / layer_flops(shape) * shape.tokens);
    result_metric(result, "flops_per_joule", rate / sensors->power.value);
    report_checks(trainer);
    load_log_row(&trainer->load, "train-step");
}

static const struct load_hooks HOOKS = {
    .rate_metric = "flops_per_second",
    .rate_unit = UNIT_FLOPS_PER_SECOND,
    .least_repeats = 1,
    .sets_per_round = 1,
    .queue_set = run_steps,
    .report = report,
};

// It loads the kernels and has every operation sampled, so it is not timed with the others. The
// digest is its own, and so does not depend on the duration.
static bool run_first_step(struct trainer *trainer) {
    struct load *load = &trainer->load;
    struct run *run = load->run;
    struct result *result = &load->trial->result;
    const double start = clock_seconds();
    uint64_t tokens = 0;
    TRY(choose_tokens(run, load->trial, &tokens));
    const struct layer_shape shape = shape_for(tokens);
    load->least_peak_share = least_peak_share(&run->gpu->device, tokens);
    TRY(trainer_open(trainer, shape));
    load->work_per_repeat = COUNTED_RUNS * layer_flops(shape);
    load->repeat_seconds =
        load->work_per_repeat / SLOWEST_FLOPS_PER_SECOND / run->gpu->device.sm_count;
    result_metric(result, "memory_bytes", (double)layer_bytes(shape, run->gpu->device.sm_count));

    const double step_start = clock_seconds();
    TRY(trainer_step(trainer));
    load->repeat_seconds = clock_seconds() - step_start;
    result_metric(result, "first_step_seconds", clock_seconds() - start);
    report_checks(trainer);
    if (trainer->steps_verified > 0) {
        double loss = 0;
        TRY(trainer_loss(trainer, &loss));
        value_set(result->details, "loss", value_real(loss));
        value_set(result->details, DETAIL_DIGEST,
                  value_format("0x%016" PRIx64, trainer_digest(trainer)));
    }
    return true;
}

static bool run(struct run *run, struct trial *const *trials, size_t count) {
    (void)count;
    struct result *result = &trials[0]->result;
    const int sm_count = run->gpu->device.sm_count;
    struct trainer trainer = {.load = {.run = run,
                                       .trial = trials[0],
                                       .hooks = &HOOKS,
                                       .precision = PRECISION_BF16,
                                       .context = &trainer,
                                       .most_repeats = MOST_STEPS_IN_A_SET,
                                       .injection_repeats = (uint64_t)sm_count}};
    run_phase(run, "%" PRIu64 " tokens", trials[0]->size.x);
    TRY(run_first_step(&trainer) && load_run(&trainer.load));

    const unsigned verified_sms = load_verified_sms(&trainer.load);
    if (trainer.load.mismatches == 0 && verified_sms < (unsigned)sm_count) {
        result_finding(result, FINDING_PARTLY_COVERED,
                       "only %u of the %d SMs did work that another SM confirmed", verified_sms,
                       sm_count);
    }
    result_pass(result);
    return true;
}

const struct workload train_step_workload = {
    .name = "train-step",
    .summary = "a transformer layer's training step, checked bit for bit",
    .description =
        "Trains one layer of Llama-3-8B's shape at full power: the norms, projections, causal "
        "attention and SwiGLU, a loss, the backward pass and AdamW. The size is the tokens in a "
        "step. Every step runs twice, with each tile on another SM, and every operation's output "
        "is compared bit for bit. A third run then names the SM that was wrong. Sampled rows are "
        "computed again on the host, and GPUs of one model must give the same digest. It needs "
        "Ampere or later, and 8 GB.",
    .examples = examples,
    .options = options,
    .settings_size = sizeof(struct train_settings),
    .variants = variants,
    .metrics = metrics,
    .size_kind = SIZE_LENGTH,
    .default_size = BY_BUILD("8192", "256"),
    .max_size = 128 * KIB,
    .inject_help = "an SM's number",
    .shows = SHOWS(ARITHMETIC) | SHOWS(SPEED),
    .all_gpus_by_default = true,
    .draws_seed = true,
    .repeats_bit_for_bit = true,
    .reads_sensors = true,
    .prepare = prepare,
    .seconds_needed = seconds_needed,
    .takes_free_memory = takes_free_memory,
    .supports = supports,
    .run = run,
};
