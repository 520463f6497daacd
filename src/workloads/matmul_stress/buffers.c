#include "workloads/matmul_stress/buffers.h"

#include "core/units.h"

static const uint64_t CHUNK_BYTES = 2 * GIB; // one huge allocation can time out

// The driver rounds each allocation up, and kernels take memory when they are first launched.
static uint64_t usable(uint64_t free_bytes) {
    return free_bytes - min_u64(free_bytes / 16, 512 * MIB);
}

bool buffer_ring_allocate(struct gpu *gpu, const struct layout *layout, struct extent budget,
                          struct buffer_ring *ring) {
    const uint64_t bytes = matrices_bytes(layout);
    uint64_t count = budget.x / bytes;
    if (budget.x == 0) {
        uint64_t free_bytes = 0;
        TRY(gpu_usable_memory(gpu, &free_bytes));
        const uint64_t share = (uint64_t)(budget.share * (double)free_bytes);
        TRY(gpu_spare_the_host(gpu, share, free_bytes, ERROR_OVER_LIMIT));
        count = max_u64(1, min_u64(share, usable(free_bytes)) / bytes);
    } else if (count == 0) {
        return FAIL(&gpu->error, ERROR_OVER_LIMIT,
                    "one product needs %s, more than --memory: raise that, or lower --size",
                    quantity((double)bytes, UNIT_BYTES).text);
    }
    TRY(gpu_require_memory(gpu, count * bytes));

    *ring = (struct buffer_ring){layout, NULL, max_u64(1, CHUNK_BYTES / bytes), count};
    const uint64_t chunks = divide_up(count, ring->per_chunk);
    TRY(gpu_allocate_host(gpu, (void *)&ring->chunks, chunks * sizeof *ring->chunks));
    for (uint64_t i = 0; i < chunks; i++) {
        const uint64_t held = min_u64(ring->per_chunk, count - i * ring->per_chunk);
        TRY(gpu_allocate(gpu, (void *)&ring->chunks[i], held * bytes));
    }
    return true;
}

struct product_matrices buffer_ring_at(const struct buffer_ring *ring, uint64_t turn) {
    const uint64_t index = turn % ring->count;
    return matrices_at(ring->layout, ring->chunks[index / ring->per_chunk] +
                                         index % ring->per_chunk * matrices_bytes(ring->layout));
}
