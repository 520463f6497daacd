#include "workloads/matmul_stress/frames.h"

#include "core/units.h"

static const uint64_t CHUNK_BYTES = 2 * GIB; // one huge allocation can time out

// The driver rounds each allocation up, and kernels take memory when they are first launched.
static uint64_t usable(uint64_t free_bytes) {
    return free_bytes - min_u64(free_bytes / 16, 512 * MIB);
}

bool frames_allocate(struct gpu *gpu, const struct layout *layout, struct extent budget,
                     struct frames *frames) {
    const uint64_t bytes = frame_bytes(layout);
    uint64_t count = budget.x / bytes;
    if (budget.x == 0) {
        uint64_t free_bytes = 0;
        uint64_t total_bytes = 0;
        TRY(gpu_memory(gpu, &free_bytes, &total_bytes));
        const uint64_t share = (uint64_t)(budget.share * (double)free_bytes);
        count = max_u64(1, min_u64(share, usable(free_bytes)) / bytes);
    } else if (count == 0) {
        return FAIL(&gpu->error, ERROR_NO_ROOM,
                    "one product needs %s, more than --memory: raise that, or lower --size",
                    quantity((double)bytes, UNIT_BYTES).text);
    }
    TRY(gpu_require_memory(gpu, count * bytes));

    *frames = (struct frames){layout, NULL, max_u64(1, CHUNK_BYTES / bytes), count};
    const uint64_t chunks = divide_up(count, frames->per_chunk);
    TRY(gpu_allocate_host(gpu, (void *)&frames->chunks, chunks * sizeof *frames->chunks));
    for (uint64_t i = 0; i < chunks; i++) {
        const uint64_t held = min_u64(frames->per_chunk, count - i * frames->per_chunk);
        TRY(gpu_allocate(gpu, (void *)&frames->chunks[i], held * bytes));
    }
    return true;
}

struct frame frames_take_turn(const struct frames *frames, uint64_t turn) {
    const uint64_t index = turn % frames->count;
    return frame_at(frames->layout, frames->chunks[index / frames->per_chunk] +
                                        index % frames->per_chunk * frame_bytes(frames->layout));
}
