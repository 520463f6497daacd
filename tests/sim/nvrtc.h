// The stand-ins that --kernel needs: NVRTC (nvrtc.c) and the driver's modules (modules.c).
#pragma once

#include "labs/nvrtc_api.h"
#include "runtime.h"

extern const struct driver_api sim_driver;

// Fills in `functions` and is true, where `file` is one of the two libraries.
bool sim_stand_in_for_nvrtc(const char *file, void *functions);
