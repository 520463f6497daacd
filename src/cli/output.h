// Sends a report to standard output and to each --output file.
#pragma once

#include "cli/command.h"
#include "gpubench/report.h"

// Judges the format names and tries each destination, before any work is done.
MUST_CHECK bool output_validate(const struct output_settings *output, struct error *error);

// Whether any output is HTML.
bool output_draws_charts(const struct output_settings *output);

// Writes every destination, even after one has failed.
MUST_CHECK bool output_write(const struct output_settings *output, const struct report *report,
                             struct error *error);

// Starts to replace each --output that is a regular file, and does not wait.
void output_write_so_far(const struct output_settings *output, const struct report *report);

// Another process writes this run's report, so output_write_failure writes nothing.
void output_leave_to_another(void);

// Where a command could not run at all and has written nothing, gives standard output a report
// with no results, unless it is text.
void output_write_failure(const struct invocation *invocation, const char *reason);

// Release it with free().
char *output_as_json(const struct report *report);

// A line on standard error. It is dropped if nobody reads that: no message may hold up a deadline.
void output_message(const char *format, ...) PRINTF_LIKE(1);

MUST_CHECK bool flush_standard_output(struct error *error);
