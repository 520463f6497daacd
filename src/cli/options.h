// The options that commands share, joined with a command's own.
#pragma once

#include "cli/command.h"

// Every option that a command takes, with help that names its variants and defaults, ending with
// a NULL name. One allocation: release it with free().
struct option_spec *command_options(const struct command *command);

// How many entries at the start of command_options are the command's own. Their offsets are into
// its settings; the offsets of the rest are into struct invocation.
size_t own_option_count(const struct command *command);

// The largest seed is the largest integer that every JSON reader keeps exactly.
#define SEED_OPTION(field)                                                                         \
    {"seed",                                                                                       \
     0,                                                                                            \
     OPTION_COUNT,                                                                                 \
     field,                                                                                        \
     "N",                                                                                          \
     "1",                                                                                          \
     .max = (UINT64_C(1) << 53) - 1,                                                               \
     .help = "inputs are a function of the seed"}
