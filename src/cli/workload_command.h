// The command that runs one workload.
#pragma once

#include "cli/command.h"

struct command command_of_workload(const struct workload *workload);
