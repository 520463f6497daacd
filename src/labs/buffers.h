// One problem's operands on the GPU, each between two guard zones, and their copies on the host.
#pragma once

#include "gpu/gpu.h"
#include "labs/checker.h"

static inline uint64_t damage_outside(const struct damage *damage) {
    return damage->before_start.count + damage->past_end.count + damage->in_a.count +
           damage->in_b.count;
}

static inline bool damage_is_none(const struct damage *damage) {
    return damage->wrong.count + damage_outside(damage) == 0;
}

struct buffers {
    struct checked_launch checked; // its key and sign are set for each launch
    struct damage *damage;         // on the device
};

MUST_CHECK bool buffers_make(struct gpu *gpu, enum exercise_operation operation,
                             struct problem problem, struct buffers *buffers);

// Waits for the kernel, and checks all that it could have written.
MUST_CHECK bool buffers_inspect(struct gpu *gpu, const struct buffers *buffers,
                                struct damage *damage);

// What a failed launch left, on the host.
struct snapshot {
    enum exercise_operation operation;
    struct problem problem;
    uint64_t c_count;
    float *a, *b, *c;
    float *expected, *tolerance; // for each element of c
};

// The GPU owns the copies. c on the device is lost.
MUST_CHECK bool snapshot_take(struct gpu *gpu, const struct buffers *buffers,
                              struct snapshot *snapshot);

bool element_is_unwritten(const struct snapshot *snapshot, uint64_t index);

// Whether c's element is within its tolerance of `value`. NaN is near nothing.
bool element_is_near(const struct snapshot *snapshot, uint64_t index, double value);
