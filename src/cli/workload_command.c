#include "cli/workload_command.h"

#include "cli/execute.h"
#include "cli/input_deadline.h"
#include "core/allocate.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static int run_job(const struct invocation *invocation, struct error *error) {
    struct job job;
    struct plan plan = {.jobs = &job, .job_count = 1};
    input_deadline_start(invocation);
    const bool made = job_of_invocation(invocation, &job, error);
    input_deadline_cancel();
    int code = made ? execute(invocation, &plan, NULL, error) : exit_code_for(error);
    job_free(&job);
    return code;
}

// The presets of the workload's own options do not apply to a user's kernel.
static int run_users_kernel(const struct invocation *typed, struct error *error) {
    const struct command command = command_of_workload(typed->command->workload->with_kernel);
    struct invocation invocation = *typed;
    invocation.command = &command;
    invocation.settings = NULL;
    invocation.job.duration = 0;
    if (typed->job.kernel.block || !typed->job.shapes_typed) {
        invocation.job.shapes = typed->job.kernel.block;
    }
    if (!typed->run.devices_typed) {
        invocation.run.devices = "0";
    }
    // --variant chooses only which of our kernels run beside the user's.
    const char *chosen = typed->job.variants;
    char *variants =
        chosen && strcasecmp(chosen, "all") != 0 ? must_format("%s,kernel", chosen) : NULL;
    invocation.job.variants = variants;
    const int code = run_job(&invocation, error);
    free(variants);
    return code;
}

static int run_workload(const struct invocation *invocation, struct error *error) {
    const struct kernel_settings *kernel = &invocation->job.kernel;
    if (kernel->starter && kernel->file) {
        error_record(error, ERROR_INPUT,
                     "give --starter or --kernel, not both: save the starter with `--starter > "
                     "FILE`, then run `--kernel FILE`");
        return EXIT_BAD_INPUT;
    }
    if (kernel->starter) {
        fputs(invocation->command->workload->with_kernel->starter, stdout);
        return EXIT_SUCCESS;
    }
    if (!kernel->file && (kernel->block || kernel->grid)) {
        error_record(error, ERROR_INPUT, "--%s needs --kernel FILE",
                     kernel->block ? "block" : "grid");
        return EXIT_BAD_INPUT;
    }
    return kernel->file ? run_users_kernel(invocation, error) : run_job(invocation, error);
}

struct command command_of_workload(const struct workload *workload) {
    return (struct command){
        .name = workload->name,
        .summary = workload->summary,
        .group = workload->group,
        .description = workload->description,
        .arguments = workload->argument,
        .examples = workload->examples,
        .options = workload->options,
        .settings_size = workload->settings_size,
        .uses_gpus = true,
        .workload = workload,
        .main = run_workload,
    };
}
