// MIG, vGPU, WSL2, integrated and confidential GPUs, and what cannot be judged on each.
#pragma once

#include "gpubench/device.h"
#include "gpubench/evidence.h"
#include "gpubench/value.h"

enum speed_kind { SPEED_OF_MEMORY, SPEED_OF_PRODUCTS, SPEED_OF_SMS, SPEED_KIND_COUNT };

// Why that speed of this GPU cannot fairly be held to a limit, or NULL.
const char *why_speed_is_unjudged(const struct device *device, enum speed_kind kind);

// Whether the GPU's modes may leave that subject with nothing to show.
bool mode_excuses(const struct device *device, enum test_subject subject);

// "a MIG slice" or "a vGPU", or NULL for a whole card.
const char *part_of_card(const struct device *device);

// Adds to `not_tested` what no test can reach in the GPU's modes.
void list_out_of_reach(const struct device *device, struct value *not_tested);
