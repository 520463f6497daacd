// The data of one copy: the random pattern, cut to any length. Host and device can each make it and
// check it, so a copy is verified where it arrives. Buffers are made of whole cells.
#pragma once

#include "gpu/gpu.h"
#include "verify/fault_log.h"
#include "verify/pattern.h"

C_API_BEGIN

struct payload {
    uint64_t key;
    uint64_t bytes;
    uint32_t flip; // xored into every word
};

HOST_AND_DEVICE struct pattern payload_pattern(struct payload payload) {
    const struct pattern pattern = {PATTERN_RANDOM, payload.flip, payload.key, 0};
    return pattern;
}

HOST_AND_DEVICE uint64_t payload_cells(struct payload payload) {
    return divide_up(payload.bytes, CELL_BYTES);
}

MUST_CHECK bool payload_write(struct gpu *gpu, struct payload payload, void *buffer);

// No copy writes the tail of the last cell, which lies past the payload's end, so a destination is
// given that beforehand.
MUST_CHECK bool payload_write_tail(struct gpu *gpu, struct payload payload, void *buffer);

// Writes to the start of `buffer` the whole cells that the payload has at `offset`.
MUST_CHECK bool payload_write_part(struct gpu *gpu, struct payload payload, uint64_t offset,
                                   uint64_t bytes, void *buffer);

// Checks `buffer` on the GPU and waits for the answer. `log` is device memory for its own use.
MUST_CHECK bool payload_check(struct gpu *gpu, struct payload payload, void *buffer,
                              struct fault_log *log, struct fault_log *found);

C_API_END
