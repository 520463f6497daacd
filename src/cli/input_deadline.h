// --timeout also covers the reading of a command's files, which can block for ever: a FIFO with no
// writer, or a file server that is down.
#pragma once

#include "cli/command.h"

// If the timeout passes between the two calls, an incomplete report is written and the process
// ends.
void input_deadline_start(const struct invocation *invocation);
void input_deadline_cancel(void);
