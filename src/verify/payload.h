// The data that bandwidth and links copy. Host and device can each make it and check it, so a copy
// is verified where it arrives, and a bad copy back cannot be blamed on a good copy out.
#pragma once

#include "core/random.h"
#include "gpu/gpu.h"
#include "gpubench/scale.h"

#define COPY_THREADS BY_BUILD(256, 32)

C_API_BEGIN

struct payload {
    uint64_t key;
    uint64_t bytes;
};

// A payload is made of 64-bit cells.
HOST_AND_DEVICE uint64_t payload_cells(struct payload payload) {
    return divide_up(payload.bytes, sizeof(uint64_t));
}

// Bytes of the last cell that lie past the end hold POISON_BYTE, as they do in a destination.
HOST_AND_DEVICE uint64_t payload_cell(struct payload payload, uint64_t cell) {
    uint64_t bytes_left = payload.bytes - cell * sizeof(uint64_t);
    uint64_t past_the_end = bytes_left < sizeof(uint64_t) ? UINT64_MAX << (8 * bytes_left) : 0;
    return random_bits(payload.key, cell) | past_the_end;
}

struct payload_errors {
    unsigned long long wrong_words;      // of 32 bits
    unsigned long long poisoned_words;   // the wrong words that hold POISON_BYTE
    unsigned long long first_wrong_cell; // ULLONG_MAX where none is
};

cudaError_t launch_payload_write(struct payload payload, uint64_t *cells, cudaStream_t stream);

// Checks `cells` on the GPU, and waits for the answer. `counters` is device memory.
MUST_CHECK bool payload_check(struct gpu *gpu, struct payload payload, const uint64_t *cells,
                              struct payload_errors *counters, struct payload_errors *found);

C_API_END
