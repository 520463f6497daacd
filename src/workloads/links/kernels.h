// The kernels that reach into another GPU's memory. Addresses and sizes are multiples of 16 bytes.
#pragma once

#include "verify/payload.h"

C_API_BEGIN

enum { PEER_COPIES_LIMIT = 8, PEER_ACCESS_BYTES = 16 };

// Copies of one size, which advance side by side.
struct peer_copies {
    const void *from[PEER_COPIES_LIMIT];
    void *to[PEER_COPIES_LIMIT];
    unsigned count;
    uint64_t bytes;
};

cudaError_t launch_peer_copies(const struct peer_copies *copies, cudaStream_t stream);

// One thread copies, and starts each load only when the one before it has come back.
cudaError_t launch_serial_reads(const void *from, void *to, uint64_t bytes, cudaStream_t stream);

// One thread writes the payload, and waits after each store until the whole system can see it.
cudaError_t launch_serial_writes(struct payload payload, void *to, cudaStream_t stream);

C_API_END
