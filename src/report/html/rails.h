// The picture of a report that spans nodes: a cell for each node and rail, shaded by its rate.
#pragma once

#include "gpubench/report.h"

// It writes nothing for any other report.
void html_rails(FILE *stream, const struct report *report);
