// `check`: a plan made of other commands' command lines, and a verdict on each GPU.
#include "cli/execute.h"
#include "cli/parse.h"
#include "cli/workload_command.h"
#include "core/allocate.h"
#include "core/random.h"

#include <math.h>
#include <stdlib.h>

// A round of a burn is long enough to heat the card, and a long burn has longer rounds.
static const double ROUND_SECONDS = 120;
enum { ROUND_LIMIT = 12 };

struct check_settings {
    int level;
    double wait;
    bool inject;
};

// A job points into its command line, so each has an allocation of its own.
struct step_command {
    struct command command;
    struct invocation invocation;
    struct step_command *earlier;
};

struct planner {
    const struct check_settings *settings;
    uint64_t seed;
    double seconds;
    int rounds;
    struct step_command *latest;
    struct plan plan;
};

static bool add_step(struct planner *planner, const struct level_step *step, int round,
                     struct error *error) {
    const struct workload *workload = workload_find(step->words[0]);
    struct step_command *added = must_allocate(1, sizeof *added);
    *added = (struct step_command){
        command_of_workload(workload), {.command = &added->command}, planner->latest};
    planner->latest = added;
    int count = 0;
    while (step->words[count]) {
        count++;
    }
    struct invocation *invocation = &added->invocation;
    TRY(parse_arguments(invocation, count, step->words, error));
    // A sum would give one run's second round to the run of the next seed.
    invocation->job.seed =
        round ? random_key(planner->seed, (uint64_t)round) & SEED_LIMIT : planner->seed;
    invocation->job.inject = planner->settings->inject && workload->inject_help ? "" : NULL;
    if (step->share > 0) {
        invocation->job.duration =
            step->share * planner->seconds / (step->repeats ? planner->rounds : 1);
    }
    if (workload->only_in_check) {
        invocation->job.duration = planner->settings->wait;
    }
    struct plan *plan = &planner->plan;
    plan->jobs = must_resize(plan->jobs, plan->job_count + 1, sizeof *plan->jobs);
    struct job *job = &plan->jobs[plan->job_count++];
    TRY(job_of_invocation(invocation, job, error));
    job->in_check = true;
    return true;
}

static void planner_free(struct planner *planner) {
    for (size_t i = 0; i < planner->plan.job_count; i++) {
        job_free(&planner->plan.jobs[i]);
    }
    free(planner->plan.jobs);
    for (struct step_command *step = planner->latest, *earlier = NULL; step; step = earlier) {
        earlier = step->earlier;
        invocation_free(&step->invocation);
        free(step);
    }
}

static bool add_steps(struct planner *planner, const struct level *level, struct error *error) {
    for (const struct level_step *first = level->steps, *end = first; first->words[0];
         first = end) {
        do {
            end++;
        } while (first->repeats && end->repeats);
        for (int round = 0; round < (first->repeats ? planner->rounds : 1); round++) {
            for (const struct level_step *step = first; step < end; step++) {
                TRY(add_step(planner, step, round, error));
            }
        }
    }
    return true;
}

static int check(const struct invocation *invocation, struct error *error) {
    const struct check_settings *settings = invocation->settings;
    const struct level *level = &levels[settings->level];
    if (invocation->job.duration > 0 && level->default_seconds == 0) {
        error_record(error, ERROR_INPUT, "--duration goes with --level burn");
        return exit_code_for(error);
    }
    double seconds =
        invocation->job.duration > 0 ? invocation->job.duration : level->default_seconds;
    struct planner planner = {
        .settings = settings,
        .seed = invocation->job.seed,
        .seconds = seconds,
        .rounds = (int)fmin(fmax(round(seconds / ROUND_SECONDS), 2), ROUND_LIMIT),
    };
    int code = add_steps(&planner, level, error) ? execute(invocation, &planner.plan, level, error)
                                                 : exit_code_for(error);
    planner_free(&planner);
    return code;
}

#define FIELD(name) offsetof(struct check_settings, name)

const struct command check_command = {
    .name = "check",
    .summary = "a short mix of the workloads, and one verdict for each GPU",
    .group = GROUP_VERDICTS,
    .draws_seed = true,
    .description =
        "Tests all chosen GPUs at once: sensors, memory, every arithmetic unit, products in every "
        "number format, a linear solve, and copies with the host and between GPUs. It ends with a "
        "scrub. With --quiet it prints one line for each GPU, which can serve as a drain reason.",
    .examples =
        (const struct example[]){
            {"check --quiet --expect-gpus 8", "between two jobs: one line for each GPU"},
            {"check --level burn --duration 1h -o burn.json", "accept a new node"},
            {"check --require 'vecsub.bytes_per_second>=2e12'", "add a floor of your own"},
            {0}},
    .options =
        (const struct option_spec[]){
            {"level", 0, OPTION_CHOICE, FIELD(level), "LEVEL", "quick", .choices = level_names,
             .help = "quick (seconds), standard (about a minute) or burn (--duration)"},
            {"duration", 0, OPTION_DURATION, .argument = "T",
             .help = "the length of a burn (default: 10m)"},
            {"wait", 0, OPTION_SECONDS, FIELD(wait), "T",
             .help = "wait this long for a GPU that another process is using"},
            {"inject-fault", 0, OPTION_FLAG, FIELD(inject),
             .help = "corrupt one real value in each workload, to see the alerts fire"},
            {0}},
    .settings_size = sizeof(struct check_settings),
    .uses_gpus = true,
    .main = check,
};
