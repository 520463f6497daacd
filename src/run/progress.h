// What standard error shows during a run: lines that stay, and on a terminal a bar under them.
#pragma once

#include "gpubench/workload.h"

struct progress {
    bool quiet;
    bool on_terminal;
    bool drawn;
    int rows; // the results shown just above the bar
    double next_draw;
};

struct progress progress_begin(bool quiet);

// Draws at most ten times a second, and not at all for work that ends at once.
void progress_draw(struct progress *progress, double fraction, const char *phase);

// `gpu` is negative where there is only one.
void progress_line(struct progress *progress, int gpu, const char *line);

// Only on a terminal.
void progress_row(struct progress *progress, int gpu, const struct result *result);

// Erases the bar, and the rows where the report will take their place.
void progress_end(struct progress *progress);
