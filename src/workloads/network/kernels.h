// The inputs of an all-reduce whose exact answer takes no longer to make for many ranks than for
// two.
#pragma once

#include "verify/payload.h"

C_API_BEGIN

// Writes one rank's share of `sum`. Every share is random, and the shares of all `size` ranks add
// up to the payload in 32-bit words that wrap round.
cudaError_t launch_addend(struct payload sum, uint64_t rank, uint64_t size, void *buffer,
                          cudaStream_t stream);

C_API_END
