// A fault that comes and goes may never show again, so a run that did not pass keeps its report
// even when no file was asked for.
#pragma once

#include "gpubench/report.h"

// Saves it under $XDG_STATE_HOME/gpubench/ and says where, or why not. It gives up on a folder that
// blocks.
void report_keep(const struct report *report, const char *command);
