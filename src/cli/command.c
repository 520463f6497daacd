#include "cli/command.h"

#include "cli/execute.h"

extern const struct command check_command, report_command, compare_command, manual_command,
    completion_command;

static const struct command *const OTHER_COMMANDS[] = {
    &check_command, &report_command, &compare_command, &manual_command, &completion_command,
};

static int run_workload(const struct invocation *invocation, struct error *error) {
    struct job job;
    struct plan plan = {.jobs = &job, .job_count = 1};
    int code = job_of_invocation(invocation, &job, error) ? execute(invocation, &plan, NULL, error)
                                                          : exit_code_for(error);
    job_free(&job);
    return code;
}

struct command command_of_workload(const struct workload *workload) {
    return (struct command){
        .name = workload->name,
        .summary = workload->summary,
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

bool command_at(size_t index, struct command *command) {
    for (size_t i = 0; workloads[i]; i++) {
        if (index-- == 0) {
            *command = command_of_workload(workloads[i]);
            return true;
        }
    }
    for (size_t i = 0; i < COUNT_OF(OTHER_COMMANDS); i++) {
        if (index-- == 0) {
            *command = *OTHER_COMMANDS[i];
            return true;
        }
    }
    return false;
}

int exit_code_for(const struct error *error) {
    return error->kind == ERROR_INPUT ? EXIT_BAD_INPUT : EXIT_CANNOT_RUN;
}
