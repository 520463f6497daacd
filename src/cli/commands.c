#include "cli/commands.h"

#include "cli/workload_command.h"

extern const struct command check_command, report_command, compare_command, grade_command,
    manual_command, completion_command;

static const struct command *const OTHER_COMMANDS[] = {
    &check_command, &report_command, &compare_command,
    &grade_command, &manual_command, &completion_command,
};

bool command_at(size_t index, struct command *command) {
    for (size_t i = 0; workloads[i]; i++) {
        if (!workloads[i]->only_in_check && index-- == 0) {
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
