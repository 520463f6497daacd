// The memory that inputs and outputs rotate through.
#pragma once

#include "gpu/gpu.h"
#include "gpubench/options.h"
#include "workloads/matmul_stress/layout.h"

struct buffer_ring {
    const struct layout *layout;
    char **chunks;
    uint64_t per_chunk;
    uint64_t count;
};

// Takes the matrices of as many products as `budget` holds. A share of free memory is stretched to
// hold one.
MUST_CHECK bool buffer_ring_allocate(struct gpu *gpu, const struct layout *layout,
                                     struct extent budget, struct buffer_ring *ring);

// Any `turn` will do: they go round.
struct product_matrices buffer_ring_at(const struct buffer_ring *ring, uint64_t turn);
