// Finds GPUs that passed, but were tested less than the others or than in the baseline.
#pragma once

#include "gpubench/base.h"

#include <time.h>

struct map;

// Both are maps of struct fleet_card. Only runs that started at `recent` or later count for a GPU.
void find_untested_work(const struct map *cards, const struct map *baseline, time_t recent);
