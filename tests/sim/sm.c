#include "sm.h"

#include "gpu/every_sm.h"
#include "runtime.h"

enum { CYCLES_PER_READING = 100000, RATED_MEGAHERTZ = 1500 };

unsigned warp_slot(void) {
    const unsigned slot = sim_place.thread.x / 32;
    const bool lost = slot % SCHEDULERS == SCHEDULERS - 1 &&
                      sim_setting("unreached-sm", sim_gpu(), -1) == sim_place.sm;
    return lost ? slot + 1 : slot;
}

static uint64_t cycles_between_readings(void) {
    const bool slow = sim_setting("slow-sm", sim_gpu(), -1) == sim_place.sm;
    return CYCLES_PER_READING * 100 / (slow ? sim_setting("slow-sm-percent", sim_gpu(), 50) : 100);
}

long long clock64(void) {
    static uint64_t now;
    now += cycles_between_readings();
    return (long long)now;
}

// A lone thread that watches the timer finds the other process's slice after each of ours.
static uint64_t watch_timer(uint64_t now) {
    enum { STEP = 50000, STEPS_IN_A_SLICE = 40 };
    static unsigned steps;
    const uint64_t percent = sim_setting("time-share", sim_gpu(), 100);
    const uint64_t gap = (uint64_t)STEP * STEPS_IN_A_SLICE * (100 - percent) / percent;
    return now + STEP + (++steps % STEPS_IN_A_SLICE == 0 ? gap : 0);
}

uint64_t global_nanoseconds(void) {
    static uint64_t now;
    if (sim_place.block_size.x == 1) {
        return now = watch_timer(now);
    }
    now += cycles_between_readings() * 1000 / sim_setting("sm-mhz", sim_gpu(), RATED_MEGAHERTZ);
    return now;
}
