// coretest: every arithmetic unit and on-chip memory of every SM, checked bit for bit.
#include "core/allocate.h"
#include "core/clock.h"
#include "core/elements.h"
#include "core/random.h"
#include "gpubench/scale.h"
#include "workloads/coretest/variants.h"

#include <math.h>
#include <stdlib.h>

#define SLOWEST_CORETEST_ROUND_SECONDS BY_BUILD(5.0, 20.0)

static const struct option_spec options[] = {
    {.name = "rounds",
     .kind = OPTION_COUNT,
     .offset = offsetof(struct coretest_settings, rounds),
     .argument = "N",
     .preset = "1",
     .min = 1,
     .max = 1000000,
     .help = "test each instruction at least this many times, with new operands each time"},
    {.name = "duration",
     .kind = OPTION_DURATION,
     .argument = "T",
     .help = "go on with more rounds until this time has passed"},
    {.name = "instruction",
     .kind = OPTION_REPEATED,
     .offset = offsetof(struct coretest_settings, instructions),
     .argument = "NAME",
     .help = "test only this instruction, or those that match a pattern such as 'cvt.*.f64'; "
             "it can be given several times"},
    {0},
};

static const struct variant variants[] = {
    [FAMILY_INTEGER] = {.name = "integer", .help = "integer, bit and dot-product instructions"},
    [FAMILY_FP32] = {.name = "fp32", .help = "fp32 arithmetic and comparisons"},
    [FAMILY_FP64] = {.name = "fp64", .help = "fp64 arithmetic and comparisons"},
    [FAMILY_HALF] = {.name = "half", .help = "fp16 and bf16 arithmetic, single and packed"},
    [FAMILY_SPECIAL] = {.name = "special", .help = "exp2, log2, sine, tanh, reciprocals and roots"},
    [FAMILY_CONVERT] = {.name = "convert", .help = "conversions between number formats"},
    [FAMILY_WARP] = {.name = "warp", .help = "shuffles, votes, reductions and matrix moves"},
    [FAMILY_ATOMIC] = {.name = "atomic", .help = "atomics on shared and global memory"},
    [FAMILY_TENSOR] = {.name = "tensor", .help = "the tensor cores' matrix products"},
    [VARIANT_MIXED] = {.name = "mixed", .help = "instructions of different units at the same time"},
    [VARIANT_MEMORY] = {.name = "memory",
                        .help = "registers, shared memory, caches, TMA and clusters"},
    [VARIANT_SWEEP] = {.name = "sweep",
                       .help = "all 2^32 inputs of each fp32 special function (some seconds)",
                       .on_request = true},
    [VARIANT_SPEED] = {.name = "speed",
                       .help = "the speed and the real clock of each SM",
                       .shows = SHOWS(ARITHMETIC) | SHOWS(SPEED)},
    {0},
};

static const struct metric metrics[] = {
    {"instructions", "instructions", UNIT_COUNT, BETTER_NEITHER, METRIC_COLUMN,
     "the different instructions that were tested"},
    {"results_verified", "verified", UNIT_COUNT, BETTER_NEITHER, METRIC_COLUMN,
     "results, over all lanes, that were compared and found right"},
    {"sms_verified", "SMs", UNIT_COUNT, BETTER_HIGHER, METRIC_COLUMN,
     "SMs that were reached on every scheduler and gave no wrong result"},
    {"mismatches", "wrong", UNIT_COUNT, BETTER_LOWER, METRIC_COLUMN,
     "threads that lost a vote, plus results and memory words that were wrong"},
    {"seconds", "time", UNIT_SECONDS, BETTER_NEITHER, 0, "the time taken, with the CPU's checks"},
    {"results_recomputed", "checked by the CPU", UNIT_COUNT, BETTER_NEITHER, 0,
     "results of a vote's winner that the CPU also computed"},
    {"rounds_done", "rounds", UNIT_COUNT, BETTER_NEITHER, 0, "rounds completed"},
    {"loaded_clock_hertz", "clock", UNIT_HERTZ, BETTER_HIGHER, METRIC_COLUMN,
     "the median SM's clock under load, counted inside the kernel (speed only)"},
    {"fmas_per_cycle", "FMAs a cycle", UNIT_NUMBER, BETTER_HIGHER, 0,
     "the median SM's fp32 FMAs in one cycle (speed only)"},
    {"slowest_sm_ratio", "slowest", UNIT_RATIO, BETTER_HIGHER, METRIC_COLUMN,
     "the slowest SM's speed over the median SM's (speed only)"},
    {0},
};

static const struct example examples[] = {
    {"coretest", "test every unit of every GPU"},
    {"coretest --variant fp64,tensor --duration 5m", "look for a rare fault in two kinds of unit"},
    {"coretest --instruction 'ex2.*' --duration 1m", "stay on an instruction that was wrong"},
    {"coretest --variant all", "also try every input of the special functions"},
    {"coretest --inject-fault=17", "see how a fault in SM 17 is reported"},
    {0},
};

// With --instruction and no --variant, only the families of those instructions run.
static bool prepare(struct job *job, struct error *error) {
    const struct text_list *patterns = &((struct coretest_settings *)job->settings)->instructions;
    size_t count = 0;
    const struct instruction *table = instruction_table(&count);
    uint64_t families = 0;
    for (size_t i = 0; i < patterns->count; i++) {
        uint64_t matched = 0;
        for (const struct instruction *row = table; row < table + count; row++) {
            matched |= (uint64_t)instruction_matches(row, patterns->items[i]) << row->family;
        }
        TRY(matched || FAIL(error, ERROR_INPUT,
                            "--instruction: none is named '%s'; names are as in PTX, such as "
                            "fma.rn.f32, and * stands for any part",
                            patterns->items[i]));
        families |= matched;
    }
    job->variants_left_out = patterns->count > 0 && !job->variants_named ? ~families : 0;
    return true;
}

static bool supports(const struct device *device, const struct job *job, const struct trial *trial,
                     struct error *error) {
    (void)job;
    return trial->variant != FAMILY_TENSOR || device->compute_capability >= 75 ||
           FAIL(error, ERROR_UNSUPPORTED, "the tensor-core tests need compute capability 7.5");
}

static double seconds_needed(const struct job *job, const struct trial *trial) {
    const struct coretest_settings *settings = job->settings;
    return SLOWEST_CORETEST_ROUND_SECONDS *
           (trial->variant == VARIANT_SWEEP ? 30 : 1 + (double)settings->rounds);
}

static bool choose_injected_sm(const struct injection *inject, struct runner *runner, int *sm) {
    const struct sm_list *sms = &runner->sms;
    const bool by_number = inject->placed && !inject->last;
    uint32_t id = 0;
    for (uint32_t i = 0; inject->wanted && i < sms->count; i++) {
        id = sms->ids[i];
        if (by_number ? id == inject->where : i == injection_place(inject, sms->count)) {
            *sm = (int)id;
        }
    }
    return !inject->wanted || *sm != UNKNOWN ||
           FAIL(&runner->gpu->error, ERROR_INPUT,
                "--inject-fault: this GPU has no such SM; its last is number %u", id);
}

static bool run_round(struct round round, struct unit_summary *summary, uint64_t number) {
    const double start = clock_seconds();
    const int variant = summary->trial->variant;
    round.summary = summary;
    round.number = number;
    round.key = random_key(random_key(round.run->job->seed, number), (uint64_t)variant);
    const bool ran = variant == VARIANT_MEMORY  ? test_memories(&round)
                     : variant == VARIANT_SPEED ? test_speed(&round)
                                                : test_instructions(&round, variant);
    summary->seconds += clock_seconds() - start;
    summary->rounds += ran;
    unit_summary_write(summary, round.runner);
    run_publish(round.run, summary->trial);
    return ran;
}

// A sweep has the same inputs every time, and the speed is taken once, when the card is warmest.
static bool runs_once(const struct trial *trial) {
    return trial->variant == VARIANT_SWEEP || trial->variant == VARIANT_SPEED;
}

static void describe_work(struct value *params, const struct coretest_settings *settings) {
    char *patterns = must_copy_text("");
    for (size_t i = 0; i < settings->instructions.count; i++) {
        text_append(&patterns, "%s%s", i > 0 ? " " : "", settings->instructions.items[i]);
    }
    if (patterns[0]) {
        value_set(params, "instruction", value_text(patterns));
    }
    free(patterns);
}

static bool run_coretest(struct run *run, struct trial *const *trials, size_t count) {
    const struct coretest_settings *settings = run->job->settings;
    struct round round = {.run = run};
    struct unit_summary *summaries = NULL;
    int injected_sm = UNKNOWN;
    TRY(gpu_allocate_host(run->gpu, &round.runner, sizeof *round.runner));
    TRY(gpu_allocate_host(run->gpu, &summaries, count * sizeof *summaries));
    TRY(runner_open(round.runner, run->gpu));
    TRY(choose_injected_sm(&run->job->inject, round.runner, &injected_sm));
    bool repeats = false;
    for (size_t i = 0; i < count; i++) {
        summaries[i] = (struct unit_summary){.run = run, .trial = trials[i]};
        describe_work(trials[i]->result.params, settings);
        repeats |= !runs_once(trials[i]);
    }

    const double start = clock_seconds();
    double done = repeats ? 0 : 1;
    for (uint64_t number = 0; done < 1; number++) {
        round.injected_sm = number == 0 ? injected_sm : UNKNOWN;
        for (size_t i = 0; i < count; i++) {
            TRY(runs_once(trials[i]) || run_round(round, &summaries[i], number));
        }
        done = fmin((double)(number + 1) / (double)settings->rounds,
                    (clock_seconds() - start) / run->job->duration);
        run_progress(run, fmin(done, 1));
    }
    round.injected_sm = injected_sm;
    for (size_t i = 0; i < count; i++) {
        TRY(!runs_once(trials[i]) || run_round(round, &summaries[i], 0));
        unit_summary_finish(&summaries[i]);
        run_finish(run, trials[i]);
    }
    return true;
}

const struct workload coretest_workload = {
    .name = "coretest",
    .summary = "check every arithmetic unit of every SM, bit for bit",
    .draws_seed = true,
    .description =
        "Runs the same operands through each instruction on every lane of every scheduler of "
        "every SM. The lanes and SMs vote on the results, and the CPU checks the winner. A wrong "
        "result is run again, and is reported with its SM, lane, instruction and operands. The "
        "memories inside each SM are tested too, and so is each SM's speed.",
    .examples = examples,
    .options = options,
    .settings_size = sizeof(struct coretest_settings),
    .variants = variants,
    .metrics = metrics,
    .shows = SHOWS(ARITHMETIC),
    .locates_faults = true,
    .inject_help = "the number of an SM, or last",
    .all_gpus_by_default = true,
    .runs_together = true,
    .prepare = prepare,
    .seconds_needed = seconds_needed,
    .supports = supports,
    .run = run_coretest,
};
