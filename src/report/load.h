// Reads one saved report.
#pragma once

#include "gpubench/error.h"
#include "gpubench/value.h"

// Call it once before load_report. Fails with ERROR_CANNOT_RUN in a build without Jansson.
MUST_CHECK bool load_prepare(struct error *error);

// A report whose shape has been judged, or NULL with ERROR_INPUT and a message that names the
// file. "-" is standard input. Several threads may call it at once.
struct value *load_report(const char *path, struct error *error);
