#pragma once

#include "gpubench/base.h"

#include <cuda_runtime_api.h>

C_API_BEGIN

// Reads `bytes` of zeros, a multiple of 16, which pushes everything else out of the L2.
cudaError_t evict_cache(void *zeros, uint64_t bytes, cudaStream_t stream);

C_API_END
