// The options that commands share, joined with a command's own.
#pragma once

#include "cli/command.h"

// Every option that a command takes, with help that names its variants and defaults, ending with
// a NULL name. One allocation: release it with free().
struct option_spec *command_options(const struct command *command);

// How many entries at the start of command_options are the command's own. Their offsets are into
// its settings; the offsets of the rest are into struct invocation.
size_t own_option_count(const struct command *command);
