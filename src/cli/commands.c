#include "cli/commands.h"

#include "cli/workload_command.h"

extern const struct command check_command, report_command, compare_command, grade_command,
    manual_command, completion_command;

static const struct command *const OTHER_COMMANDS[] = {
    &check_command, &report_command, &compare_command,
    &grade_command, &manual_command, &completion_command,
};

static const enum command_group GROUPS_IN_ORDER[] = {GROUP_VERDICTS, GROUP_TESTS, GROUP_LABS,
                                                     GROUP_SAVED_RUNS, GROUP_SET_UP};

// Counts `index` down through the group's commands.
static bool command_in_group(enum command_group group, size_t *index, struct command *command) {
    for (size_t i = 0; i < COUNT_OF(OTHER_COMMANDS); i++) {
        if (OTHER_COMMANDS[i]->group == group && (*index)-- == 0) {
            *command = *OTHER_COMMANDS[i];
            return true;
        }
    }
    for (size_t i = 0; workloads[i]; i++) {
        if (workloads[i]->group == group && !workloads[i]->only_in_check && (*index)-- == 0) {
            *command = command_of_workload(workloads[i]);
            return true;
        }
    }
    return false;
}

bool command_at(size_t index, struct command *command) {
    for (size_t i = 0; i < COUNT_OF(GROUPS_IN_ORDER); i++) {
        if (command_in_group(GROUPS_IN_ORDER[i], &index, command)) {
            return true;
        }
    }
    return false;
}
