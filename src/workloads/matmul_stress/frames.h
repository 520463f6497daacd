// The memory that inputs and outputs rotate through.
#pragma once

#include "gpu/gpu.h"
#include "gpubench/options.h"
#include "workloads/matmul_stress/layout.h"

struct frames {
    const struct layout *layout;
    char **chunks;
    uint64_t per_chunk;
    uint64_t count;
};

// Takes as many frames as `budget` holds. A share of free memory is stretched to hold one.
MUST_CHECK bool frames_allocate(struct gpu *gpu, const struct layout *layout, struct extent budget,
                                struct frames *frames);

// Any `turn` will do: they go round.
struct frame frames_take_turn(const struct frames *frames, uint64_t turn);
