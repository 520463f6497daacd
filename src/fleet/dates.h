// When saved runs started.
#pragma once

#include <time.h>

// A run with no date, or with one that a wrong clock put in the future, counts as the oldest of
// all. It would otherwise stay recent for ever, and hide the runs that came after it.
enum { DAY_SECONDS = 24 * 60 * 60, UNDATED = 1 };

// `started` may be NULL.
time_t run_time(const char *started);

void keep_later(time_t *kept, time_t offered);

// "2026-01-31"
struct day {
    char text[32];
};

struct day day_of(time_t time);
