// The rules for one GPU's NVLinks and its fabric. node_nvlinks.h holds GPUs to one another.
#pragma once

#include "gpubench/result.h"
#include "sensors/sensors.h"

// What the machine shows of how the GPU should be linked.
struct fabric_clues {
    bool has_nvswitch;
    bool alone_in_vm;
    double driver_age_seconds;
};

// False in the modes that hide the links or turn them off.
bool nvlinks_are_judged(const struct device *device);

void judge_nvlinks(const struct device *device, struct fabric_clues clues,
                   const struct reading *now, struct result *result);
