// memtest: look for faulty memory.
#include "check/findings.h"
#include "core/clock.h"
#include "gpubench/scale.h"
#include "workloads/memtest/algorithms.h"

#include <inttypes.h>
#include <math.h>

struct memtest_settings {
    uint64_t passes; // 0 when not given
    double fade;
    double min_coverage;
    bool stop_on_fault;
};

static const struct option_spec options[] = {
    {.name = "passes",
     .kind = OPTION_COUNT,
     .offset = offsetof(struct memtest_settings, passes),
     .argument = "N",
     .min = 1,
     .max = 1000000,
     .help = "passes of each test (one, unless --duration is given)"},
    {.name = "duration",
     .kind = OPTION_DURATION,
     .argument = "T",
     .help = "keep testing for this long, shared equally among the tests"},
    {.name = "fade",
     .kind = OPTION_SECONDS,
     .offset = offsetof(struct memtest_settings, fade),
     .argument = "T",
     .preset = BY_BUILD("1m", "100ms"),
     .help = "how long bit-fade leaves each of its two patterns alone"},
    {.name = "stop-on-fault",
     .kind = OPTION_FLAG,
     .offset = offsetof(struct memtest_settings, stop_on_fault),
     .help = "stop testing a GPU after the first sweep that finds a fault"},
    MIN_COVERAGE_OPTION(struct memtest_settings),
    {0},
};

struct test {
    bool (*run_round)(const struct memtest_round *round);
    unsigned rounds;
};

#define AS_TEST(function, title, rounds, asked, text) {function, rounds},
#define AS_VARIANT(function, title, rounds, asked, text)                                           \
    {.name = title, .help = text, .on_request = asked},

static const struct test tests[] = {MEMORY_TESTS(AS_TEST)};
static const struct variant variants[] = {MEMORY_TESTS(AS_VARIANT){0}};

static const struct metric metrics[] = {
    CLAIM_METRICS,
    {"passes_done", "passes", UNIT_NUMBER, BETTER_NEITHER, METRIC_COLUMN,
     "passes made; --duration can end within one"},
    {"total_seconds", "time", UNIT_SECONDS, BETTER_NEITHER, METRIC_COLUMN, "the test's wall time"},
    {"bytes_moved", "moved", UNIT_BYTES, BETTER_NEITHER, 0, "bytes read plus bytes written"},
    {"bytes_per_second", "rate", UNIT_BYTES_PER_SECOND, BETTER_HIGHER,
     METRIC_COLUMN | METRIC_HEADLINE, "bytes_moved over the time of the kernels"},
    {0},
};

static const struct example examples[] = {
    {"memtest", "one pass of the nine standard tests over every GPU"},
    {"memtest --duration 1h --stop-on-fault", "hunt for a rare fault"},
    {"memtest --variant bit-fade --fade 10m", "see whether the memory keeps its data"},
    {"memtest -s 1G --inject-fault=last", "see a fault reported"},
    {0},
};

// One test's way through its passes.
struct test_state {
    struct sweep_tally tally;
    uint64_t rounds_done;
    double seconds;
    bool finished;
};

static const struct test *test_of(const struct trial *trial) {
    return &tests[trial->variant];
}

// Infinite where only --duration ends the test.
static double rounds_wanted(const struct job *job, const struct trial *trial) {
    const struct memtest_settings *settings = job->settings;
    double passes = settings->passes ? (double)settings->passes : job->duration > 0 ? INFINITY : 1;
    return passes * test_of(trial)->rounds;
}

static double share_done(const struct job *job, const struct test_state *state) {
    const struct trial *trial = state->tally.trial;
    double of_rounds = (double)state->rounds_done / rounds_wanted(job, trial);
    return fmin(1, fmax(of_rounds, job->duration > 0 ? state->seconds / trial->seconds : 0));
}

static void update_metrics(struct sweeper *sweeper, const struct test_state *state) {
    const struct memtest_settings *settings = sweeper->run->job->settings;
    const struct sweep_tally *tally = &state->tally;
    struct result *result = &tally->trial->result;
    struct traffic all = {tally->writing.bytes + tally->checking.bytes + tally->both.bytes,
                          tally->writing.seconds + tally->checking.seconds + tally->both.seconds};
    result_metric(result, "passes_done",
                  (double)state->rounds_done / test_of(tally->trial)->rounds);
    result_metric(result, "total_seconds", state->seconds);
    result_metric(result, "bytes_moved", all.bytes);
    result_metric(result, "bytes_per_second", traffic_rate(all));
    fault_summary_finish(&tally->faults, result);
    if (state->rounds_done) {
        claim_judge(sweeper->run->gpu, &sweeper->claim, settings->min_coverage, tally->trial);
    }
}

static void finish(struct sweeper *sweeper, struct test_state *state) {
    struct trial *trial = state->tally.trial;
    update_metrics(sweeper, state);
    if (!sweeper_has_stopped(sweeper) && state->rounds_done < test_of(trial)->rounds) {
        result_finding(&trial->result, FINDING_PARTLY_COVERED,
                       "--duration ended %s before one whole pass", trial->result.variant);
    }
    result_pass(&trial->result);
    state->finished = true;
    run_finish(sweeper->run, trial);
}

struct session {
    struct sweeper sweeper;
    struct test_state states[COUNT_OF(tests)];
    size_t count;
};

static void show_progress(const struct session *session) {
    const struct job *job = session->sweeper.run->job;
    double done = 0;
    double all = 0;
    for (size_t i = 0; i < session->count; i++) {
        const struct test_state *state = &session->states[i];
        double weight = job->duration > 0 ? 1 : test_of(state->tally.trial)->rounds;
        done += weight * share_done(job, state);
        all += weight;
    }
    run_progress(session->sweeper.run, done / all);
}

static bool run_pass(struct session *session, struct test_state *state, double started) {
    struct sweeper *sweeper = &session->sweeper;
    const struct job *job = sweeper->run->job;
    const struct memtest_settings *settings = job->settings;
    const struct trial *trial = state->tally.trial;
    const struct test *test = test_of(trial);
    const uint64_t stream = random_key(job->seed, trial->variant);
    run_phase(sweeper->run, "%s, pass %" PRIu64, variants[trial->variant].name,
              state->rounds_done / test->rounds + 1);
    do {
        struct memtest_round round = {sweeper, (unsigned)(state->rounds_done % test->rounds),
                                      random_bits(stream, state->rounds_done), settings->fade};
        TRY(test->run_round(&round));
        state->rounds_done++;
        state->seconds = clock_seconds() - started;
        show_progress(session);
    } while (state->rounds_done % test->rounds && share_done(job, state) < 1 &&
             !sweeper_has_stopped(sweeper));
    return true;
}

// The counters are judged after a CUDA error too: they may name its cause.
static bool advance(struct session *session, struct test_state *state) {
    struct sweeper *sweeper = &session->sweeper;
    sweeper->tally = &state->tally;
    const double started = clock_seconds() - state->seconds;
    bool ran = run_pass(session, state, started);
    run_judge_health(sweeper->run, state->tally.trial);
    state->seconds = clock_seconds() - started; // reading the counters can outlast a short pass
    if (ran && (share_done(sweeper->run->job, state) >= 1 || sweeper_has_stopped(sweeper))) {
        finish(sweeper, state);
    }
    return ran;
}

// The tests take turns, a pass each, so that a long run that is cut short has tried them all.
static bool take_turns(struct session *session) {
    const struct memtest_settings *settings = session->sweeper.run->job->settings;
    for (size_t unfinished = session->count, turn = 0; unfinished; turn++) {
        struct test_state *state = &session->states[turn % session->count];
        if (state->finished) {
            continue;
        }
        TRY(advance(session, state));
        unfinished -= state->finished;
        if (settings->stop_on_fault && state->tally.trial->result.status == STATUS_FAIL) {
            break;
        }
    }
    return true;
}

static bool run_memtest(struct run *run, struct trial *const *trials, size_t count) {
    const struct memtest_settings *settings = run->job->settings;
    struct session session = {.count = count};
    for (size_t i = 0; i < count; i++) {
        session.states[i].tally.trial = trials[i];
        if (test_of(trials[i])->run_round == test_bit_fade) {
            value_set(trials[i]->result.params, "fade_seconds", value_real(settings->fade));
        }
    }
    TRY(sweeper_open(&session.sweeper, run, trials[0]));
    session.sweeper.stops_on_fault = settings->stop_on_fault;

    bool ran = take_turns(&session);
    for (size_t i = 0; i < count; i++) {
        struct test_state *state = &session.states[i];
        if (!state->finished && (state->rounds_done || state->tally.faults.total.count)) {
            update_metrics(&session.sweeper, state);
        }
        if (!state->finished && ran) {
            result_judge(&trials[i]->result, STATUS_INCOMPLETE, "stopped at the first fault");
        }
    }
    return ran;
}

static double seconds_needed(const struct job *job, const struct trial *trial) {
    const struct memtest_settings *settings = job->settings;
    const double most_sweeps_in_a_round = 18;
    double round = most_sweeps_in_a_round * claim_sweep_seconds(trial);
    if (test_of(trial)->run_round == test_bit_fade) {
        round += settings->fade;
    }
    return 5 + round * (job->duration > 0 ? 1 : rounds_wanted(job, trial));
}

const struct workload memtest_workload = {
    .name = "memtest",
    .summary = "look for faulty memory",
    .draws_seed = true,
    .description =
        "Runs the classic memory tests over all the GPU memory that can be had, at the speed of "
        "its pins. A fault is reported with its offset and a second read, and all faults with "
        "their range and bits. ECC hides single wrong bits, so its counters are judged too.",
    .examples = examples,
    .options = options,
    .settings_size = sizeof(struct memtest_settings),
    .variants = variants,
    .metrics = metrics,
    .shows = SHOWS(MEMORY),
    .locates_faults = true,
    .size_kind = SIZE_BYTES,
    .default_size = BY_BUILD(NULL, "256K"),
    .max_size = CLAIM_LIMIT,
    .inject_help = "a byte offset, or last",
    .all_gpus_by_default = true,
    .reads_sensors = true,
    .runs_together = true,
    .validate = claim_validate,
    .takes_free_memory = claim_takes_free_memory,
    .seconds_needed = seconds_needed,
    .run = run_memtest,
};
