// The tables of a report that spans nodes.
#pragma once

#include "gpubench/report.h"

// False, with nothing drawn, for any other report.
bool text_draw_rails(FILE *stream, const struct report *report);
