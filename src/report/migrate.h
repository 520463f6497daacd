// Brings a report of an earlier release up to date. Nothing else knows of those releases.
#pragma once

#include "gpubench/report.h"

// Adds what the report's release did not record, as far as the rest of it tells.
void report_migrate(struct report *report);
