#include "cli/execute.h"

#include "check/digests.h"
#include "check/expected.h"
#include "check/node_nvlinks.h"
#include "check/pairs.h"
#include "check/require.h"
#include "check/speed.h"
#include "cli/cluster_execution.h"
#include "cli/destinations.h"
#include "cli/output.h"
#include "core/clock.h"
#include "gpubench/cluster.h"
#include "run/selection.h"
#include "run/supervisor.h"

bool job_of_invocation(const struct invocation *invocation, struct job *job, struct error *error) {
    *job = (struct job){
        .workload = invocation->command->workload,
        .settings = invocation->settings,
        .words = invocation->work_words,
        .kernel = invocation->job.kernel,
        .argument = invocation->argument_count ? invocation->arguments[0] : NULL,
    };
    return job_make(job, &invocation->job, error);
}

// Some bad input, such as a singular matrix, shows only once a GPU has worked on it.
static bool input_was_good(const struct outcome *outcome, struct error *error) {
    for (size_t i = 0; i < outcome->gpu_count; i++) {
        if (outcome->gpus[i].trouble.kind == ERROR_INPUT) {
            *error = outcome->gpus[i].trouble;
            return false;
        }
    }
    return true;
}

static bool injects(const struct plan *plan) {
    bool any = false;
    for (size_t i = 0; i < plan->job_count; i++) {
        any |= plan->jobs[i].inject.wanted;
    }
    return any;
}

// Empties the outcome.
static struct report *judge(const struct execution *execution, struct outcome *outcome) {
    struct report *report = execution_report(execution, outcome);
    judge_digests(report);
    judge_speeds(report);
    judge_pairs(report);
    judge_node_nvlinks(report);
    judge_model(report, execution->invocation->run.expected_model);
    execution_conclude(execution, report);
    return report;
}

static void write_so_far(const struct outcome *outcome, void *context) {
    const struct execution *execution = context;
    if (execution->output.files.count == 0 || !input_was_good(outcome, &(struct error){0})) {
        return;
    }
    struct outcome copy;
    outcome_so_far(outcome, execution->plan, &copy);
    struct report *report = judge(execution, &copy);
    STATUS_RAISE(report, STATUS_INCOMPLETE, "%s", STILL_RUNNING);
    output_write_so_far(&execution->output, report);
    record_free(&report_type, report);
    outcome_free(&copy, execution->plan);
}

static bool write_answer(const void *context, struct error *error) {
    const struct job *job = context;
    return job->workload->deliver(job, error);
}

static void deliver(const struct execution *execution, struct report *report) {
    const struct job *job = execution->plan->jobs;
    struct error error;
    if (report->status == STATUS_PASS && job->workload->deliver &&
        !destination_call("the answer", write_answer, job, execution->output.deadline, 0, &error)) {
        STATUS_RAISE(report, STATUS_ERROR, "%s", error.message);
    }
}

static int run_on_this_node(struct execution *execution, struct error *error) {
    struct outcome outcome = {0};
    int code = EXIT_BAD_INPUT;
    supervise(execution->plan, &outcome, write_so_far, execution);
    if (input_was_good(&outcome, error)) {
        struct report *report = judge(execution, &outcome);
        if (outcome.output_lost) {
            STATUS_RAISE(report, STATUS_ERROR, "cannot write standard output: nobody reads it");
        }
        if (!outcome.signal) {
            deliver(execution, report);
        }
        code = execution_write(execution, report, outcome.signal, error);
    }
    outcome_free(&outcome, execution->plan);
    return code;
}

int execute(const struct invocation *invocation, struct plan *plan, const struct level *level,
            struct error *error) {
    plan->policy = &invocation->policy;
    for (size_t i = 0; i < plan->job_count; i++) {
        plan->jobs[i].policy = plan->policy;
        plan->jobs[i].draws_charts = output_draws_charts(&invocation->output);
    }
    plan->roof_probe = &roof_probe;
    const struct cluster_settings *cluster = plan->jobs->cluster;
    const bool wants_one_gpu = cluster && cluster->loopback && !invocation->run.devices_typed;
    plan->devices = wants_one_gpu ? "0" : invocation->run.devices;
    plan->shows_rows = level;
    plan->quiet = invocation->output.quiet;
    plan->timeout =
        invocation->run.timeout > 0 ? invocation->run.timeout : plan_default_timeout(plan);
    plan->deadline =
        (invocation->run.timeout > 0 ? invocation->started : clock_seconds()) + plan->timeout;
    if (!selection_check(plan->devices, error) ||
        !expected_model_check(invocation->run.expected_model, error) ||
        !requirements_check(&invocation->run.requirements,
                            (struct job_list){plan->jobs, plan->job_count}, error)) {
        return exit_code_for(error);
    }
    if (!cluster && !output_validate(&invocation->output, error)) {
        return exit_code_for(error);
    }

    struct execution execution = {
        .invocation = invocation,
        .plan = plan,
        .must_show = level ? level->must_show : 0,
        .left_out = level ? level->left_out : plan->jobs->workload->left_out,
        .output = invocation->output,
        .heading = report_begin(invocation->argc, invocation->argv, injects(plan)),
        .start = clock_seconds(),
    };
    execution.output.deadline = plan->deadline;
    text_assign(&execution.heading->level, level ? level_names[level - levels] : NULL);
    execution.output.to_standard_error = plan->jobs->takes_stdout;
    int code =
        cluster ? execute_on_cluster(&execution, error) : run_on_this_node(&execution, error);
    record_free(&report_type, execution.heading);
    return code;
}
