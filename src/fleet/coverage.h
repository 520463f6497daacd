// Finds GPUs that passed, but were tested less than the others or than in the baseline.
#pragma once

#include "fleet/fleet.h"

void find_untested_work(const struct survey *survey);
