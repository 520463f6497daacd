// Sends a report to standard output and to each --output file.
#pragma once

#include "cli/command.h"
#include "gpubench/report.h"

// Judges the format names and tries each destination, before any work is done.
MUST_CHECK bool deliver_try(const struct output_settings *output, struct error *error);

// Writes every destination, even after one has failed.
MUST_CHECK bool deliver(const struct output_settings *output, const struct value *report,
                        struct error *error);
