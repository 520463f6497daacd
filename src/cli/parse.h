// Reads a command's arguments through argp.
#pragma once

#include "cli/command.h"

// argv[0] is the command's name. `invocation` comes with its command, and is released with
// invocation_free whether or not this succeeds. --help and an unknown option end the process.
MUST_CHECK bool parse_arguments(struct invocation *invocation, int argc, char *const *argv,
                                struct error *error);

// Where the command draws its seed, and none was typed.
MUST_CHECK bool draw_seed(struct invocation *invocation, struct error *error);

void invocation_free(struct invocation *invocation);
