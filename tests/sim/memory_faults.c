#include "sim.h"

void sim_memory_settle(void) {}
