#include "cli/execution.h"

#include "check/evidence.h"
#include "check/expected.h"
#include "check/require.h"
#include "check/verdicts.h"
#include "cli/kept_reports.h"
#include "cli/output.h"
#include "cli/reproduce.h"
#include "core/clock.h"
#include "run/signals.h"

struct report *execution_report(const struct execution *execution, struct outcome *outcome) {
    struct report *report = record_copy(&report_type, execution->heading);
    report->seconds = clock_seconds() - execution->start;
    report_add_outcome(report, execution->plan, outcome);
    judge_gpu_count(report, &outcome->lost_gpus, outcome->visible_gpus,
                    (int)execution->invocation->run.expected_gpus);
    return report;
}

void execution_conclude(const struct execution *execution, struct report *report) {
    const struct plan *plan = execution->plan;
    requirements_apply(&execution->invocation->run.requirements,
                       (struct job_list){plan->jobs, plan->job_count}, report);
    judge_evidence(report, execution->must_show);
    report_conclude(report, plan->policy, execution->left_out);
    add_reproducing_commands(execution->invocation, plan, report);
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
static int exit_status(struct report *report, int signal, struct error *error) {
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

int execution_write(const struct execution *execution, struct report *report, int signal,
                    struct error *error) {
    int code = exit_status(report, signal, error);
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
