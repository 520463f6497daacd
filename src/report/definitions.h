// What a report's metrics mean. A saved report carries their definitions, so that other programs
// can read it, and so can a release that lacks one of its workloads.
#pragma once

#include "gpubench/report.h"

// "bytes_per_second"
const char *unit_name(enum unit unit);

// Adds to `definitions`, a record by workload and then by metric, what the report's results use.
void definitions_encode(struct value *definitions, const struct report *report);

// Gives each result of a workload that this release lacks the definitions that were saved with it.
// Several threads may call it at once.
void definitions_attach(struct report *report);
