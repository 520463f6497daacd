// The list of commands.
#pragma once

#include "cli/command.h"

// Fills in the command at `index` in the order of --help; false past the last.
bool command_at(size_t index, struct command *command);
