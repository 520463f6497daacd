// Times and verifies the copies of the workload bandwidth.
#pragma once

#include "gpubench/workload.h"

enum copy_direction { HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE };

// The trials have one size, and share their buffers.
bool copies_run(struct run *run, struct trial *const *trials, size_t count);
