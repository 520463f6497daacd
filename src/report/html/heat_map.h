// The paths, rates and latencies between GPUs, as tables whose cells are shaded by their figure.
#pragma once

#include "report/html/section.h"

// `share` is of the greatest figure, or NaN. `title` may be NULL.
void html_heat_cell(FILE *stream, double share, bool bad, const char *title, const char *text);

// False, with nothing written, for a section that is not about pairs of GPUs.
bool html_heat_maps(FILE *stream, const struct section *section);
