// The command that shows a failure again.
#pragma once

#include "cli/command.h"
#include "gpubench/report.h"

// Gives one to each verdict that failed.
void add_reproducing_commands(const struct invocation *invocation, const struct plan *plan,
                              struct report *report);
