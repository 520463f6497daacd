// Reads one saved report.
#pragma once

#include "gpubench/error.h"
#include "gpubench/report.h"

// The report as this release would have written it, or NULL with ERROR_INPUT and a message that
// names the file. "-" is standard input. Several threads may call it at once.
// `brief` is quicker, and leaves out series, the lists and records among the details, and the
// definitions that this release has.
struct report *load_report(const char *path, bool brief, struct error *error);
