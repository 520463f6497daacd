// How a GPU is built and set up, and where that differs from other GPUs or from its own past.
#pragma once

#include "fleet/collection.h"

enum { TRAIT_COUNT = 7, VERSION_TRAIT = TRAIT_COUNT - 1 };

struct setting {
    char text[48]; // "" where it is unknown
};

struct setup {
    struct setting settings[TRAIT_COUNT];
};

// `version` is that of the gpubench which described the device, or NULL.
struct setup setup_of(const struct device *device, const char *version);

// A list of texts such as "driver 570.86.15 to 580.95.05". Release it with value_free.
struct value *setup_changes(const struct setup *before, const struct setup *now);

// Gives a finding to each GPU that differs from most others of its model.
void find_odd_gpus(struct collection *collection);
