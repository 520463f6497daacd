// The one-line files of /sys and /proc.
#pragma once

#include "gpubench/base.h"

// The first line without its newline; empty where the file cannot be read.
struct system_line {
    char text[4096];
};

struct system_line system_line(const char *path_format, ...) PRINTF_LIKE(1);

// The number that starts the line, or NaN.
double line_number(struct system_line line);
