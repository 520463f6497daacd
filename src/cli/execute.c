#include "cli/execute.h"

#include "check/cluster_verdicts.h"
#include "check/evidence.h"
#include "check/model.h"
#include "check/node_nvlinks.h"
#include "check/pairs.h"
#include "check/require.h"
#include "check/speed.h"
#include "check/verdicts.h"
#include "cli/destinations.h"
#include "cli/kept_reports.h"
#include "cli/output.h"
#include "cli/reproduce.h"
#include "core/allocate.h"
#include "core/clock.h"
#include "run/group/cluster_run.h"
#include "run/selection.h"
#include "run/signals.h"
#include "run/supervisor.h"

#include <inttypes.h>
#include <stdlib.h>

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

struct execution {
    const struct invocation *invocation;
    const struct plan *plan;
    unsigned must_show;
    const char *const *left_out;
    struct output_settings output;
    struct report *heading; // the fields that are known before the run
    double start;
};

static void judge_gpu_count(const struct outcome *outcome, uint64_t expected,
                            struct report *report) {
    if (outcome->lost_gpus.text[0]) {
        char *text = must_format("fallen off the bus, or out of the driver's reach: %s",
                                 outcome->lost_gpus.text);
        findings_add(&report->findings, FINDING_GPU_LOST, text);
        free(text);
    }
    if (outcome->visible_gpus > 0 && (uint64_t)outcome->visible_gpus < expected) {
        char *text = must_format("a GPU is missing: %" PRIu64 " expected, %d visible", expected,
                                 outcome->visible_gpus);
        findings_add(&report->findings, FINDING_GPU_MISSING, text);
        free(text);
    }
}

// Empties the outcome.
static struct report *judge(const struct execution *execution, struct outcome *outcome) {
    const struct invocation *invocation = execution->invocation;
    const struct plan *plan = execution->plan;
    struct report *report = record_copy(&report_type, execution->heading);
    report->seconds = clock_seconds() - execution->start;
    report_add_outcome(report, plan, outcome);
    judge_speeds(report);
    judge_pairs(report);
    judge_node_nvlinks(report);
    requirements_apply(&invocation->run.requirements,
                       (struct job_list){plan->jobs, plan->job_count}, report);
    judge_gpu_count(outcome, invocation->run.expected_gpus, report);
    judge_model(report, invocation->run.expected_model);
    judge_evidence(report, execution->must_show);
    report_conclude(report, plan->policy, execution->left_out);
    add_reproducing_commands(invocation, plan, report);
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

// Whoever takes an answer from a file or a pipe may never read the report.
static void warn_about_input(const struct report *report) {
    LIST_EACH(verdict, report->verdicts) {
        LIST_EACH(finding, verdict->findings) {
            if (finding->severity == SEVERITY_WARNING && !finding->allowed &&
                finding_is_about_input(finding)) {
                output_message("warning: %s", finding->text);
            }
        }
    }
}

// A fault that was found outranks the signal that came after it.
static int conclude(struct report *report, int signal, struct error *error) {
    enum status status = report->status;
    warn_about_input(report);
    if (signal && status != STATUS_FAIL) {
        error_record(error, ERROR_STOPPED, "stopped by signal %d", signal);
        STATUS_SET(report, STATUS_INCOMPLETE, error->message);
        return EXIT_SIGNAL_BASE + signal;
    }
    if (status == STATUS_ERROR) {
        error_record(error, ERROR_CANNOT_RUN, "%s", report->reason);
    }
    return status_exit_code(status);
}

static void deliver(const struct execution *execution, struct report *report) {
    const struct plan *plan = execution->plan;
    for (size_t i = 0; i < plan->job_count && report->status == STATUS_PASS; i++) {
        if (plan->jobs[i].workload->deliver) {
            struct destination *destination = destination_deliver(&plan->jobs[i]);
            struct error error;
            destination_wait(destination, execution->output.deadline);
            if (!destination_finish(destination, &error)) {
                STATUS_RAISE(report, STATUS_ERROR, "%s", error.message);
            }
        }
    }
}

// Takes over the report, and returns the exit status.
static int write_report(const struct execution *execution, struct report *report, int signal,
                        struct error *error) {
    int code = conclude(report, signal, error);
    if (!output_write(&execution->output, report, error) && report->status != STATUS_FAIL &&
        !signal) {
        code = signals_caught() ? EXIT_SIGNAL_BASE + signals_caught() : EXIT_CANNOT_RUN;
    }
    if (execution->output.files.count == 0 &&
        (report->status == STATUS_FAIL || report->status == STATUS_INCOMPLETE)) {
        report_keep(report, execution->invocation->command->name);
    }
    record_free(&report_type, report);
    return code;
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
        code = write_report(execution, report, outcome.signal, error);
    }
    outcome_free(&outcome, execution->plan);
    return code;
}

static struct report *report_one_node(struct outcome *outcome, void *context) {
    const struct execution *execution = context;
    struct report *report = record_copy(&report_type, execution->heading);
    report_add_outcome(report, execution->plan, outcome);
    judge_gpu_count(outcome, execution->invocation->run.expected_gpus, report);
    return report;
}

static int conclude_cluster(struct cluster *cluster, bool to_files, void *context,
                            struct error *error) {
    struct execution *execution = context;
    const struct plan *plan = execution->plan;
    for (size_t rank = 0; rank < cluster->node_count; rank++) {
        struct report *part = cluster->nodes[rank].report;
        requirements_apply(&execution->invocation->run.requirements,
                           (struct job_list){plan->jobs, plan->job_count}, part);
        judge_evidence(part, execution->must_show);
        report_conclude(part, plan->policy, execution->left_out);
        add_reproducing_commands(execution->invocation, execution->plan, part);
    }
    struct report *report = record_copy(&report_type, execution->heading);
    report->seconds = clock_seconds() - execution->start;
    report_gather_nodes(report, cluster, plan->policy);
    execution->output.files.count *= to_files;
    return write_report(execution, report, signals_caught(), error);
}

// Only rank 0 tries the --output files, whose folder the other nodes may not have.
static int run_on_cluster(struct execution *execution, struct error *error) {
    const struct cluster_hooks hooks = {report_one_node, conclude_cluster, execution};
    struct output_settings output = execution->output;
    struct placement placement;
    bool ready = placement_find(execution->plan->jobs, &placement, error);
    output.files.count *= placement.rank == 0;
    int code = ready && output_validate(&output, error)
                   ? cluster_run(execution->plan, &placement, hooks, error)
                   : exit_code_for(error);
    if (placement.rank > 0) {
        output_leave_to_another();
    }
    value_free(placement.hosts);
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
    int code = cluster ? run_on_cluster(&execution, error) : run_on_this_node(&execution, error);
    record_free(&report_type, execution.heading);
    return code;
}
