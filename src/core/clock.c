#include "core/clock.h"

#include <math.h>
#include <time.h>

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void clock_sleep(double seconds) {
    if (seconds > 0) {
        struct timespec span = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
        nanosleep(&span, NULL);
    }
}
