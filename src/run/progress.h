// What standard error shows during a run: lines that stay, and on a terminal a bar under them.
#pragma once

#include "gpubench/base.h"

struct progress {
    bool quiet;
    bool on_terminal;
    bool drawn;
    double next_draw;
};

struct progress progress_begin(bool quiet);

// Draws at most ten times a second, and not at all for work that ends at once.
void progress_draw(struct progress *progress, double fraction, const char *phase);

// `gpu` is negative where there is only one.
void progress_line(struct progress *progress, int gpu, const char *line);
void progress_erase(struct progress *progress);
