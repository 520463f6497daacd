// How a GPU is built and set up, and where that differs from other GPUs or from its own past.
#pragma once

#include "fleet/cards.h"

// A list of texts such as "driver 570.86.15 to 580.95.05". Release it with value_free.
struct value *setup_changes(const struct saved_card *before, const struct saved_card *now);

// Gives a finding to each card that has fewer SMs or less memory than it once had, or that differs
// from most others of its model.
void find_odd_gpus(const struct survey *survey);
