// The GPU runs one process at a time, in slices of some milliseconds. A kernel that does nothing
// but read the timer sees the other processes' slices as gaps, whether or not NVML lists them.
#pragma once

#include "gpubench/base.h"

#include <cuda_runtime_api.h>

C_API_BEGIN

// Watches for that long, and leaves in `share`, on the device, the part of the time that was ours.
cudaError_t launch_time_share_watch(double seconds, double *share, cudaStream_t stream);

C_API_END
