// The naive product that a user's kernel is set beside. Unlike the variant `naive`, it takes any
// sizes and keeps no digests.
#pragma once

#include "gpubench/base.h"

#include <cuda_runtime_api.h>

C_API_BEGIN

cudaError_t launch_naive_matmul(const float *a, const float *b, float *c, unsigned m, unsigned n,
                                unsigned k, cudaStream_t stream);

C_API_END
