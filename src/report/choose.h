// `report --device`: a saved report cut down to some of its GPUs.
#pragma once

#include "gpubench/report.h"

// `list` holds numbers as the report shows them, serial numbers, UUIDs or their beginnings. What is
// about other GPUs or the node goes, and the status becomes that of the chosen GPUs.
MUST_CHECK bool report_choose_gpus(struct report *report, const char *list, struct error *error);
