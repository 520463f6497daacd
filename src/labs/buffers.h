// One problem's operands, each between two guard zones, and the answer that c should hold.
#pragma once

#include "gpu/gpu.h"
#include "labs/exercise.h"

struct buffers {
    enum exercise_operation operation;
    struct problem problem;
    uint64_t a_count, b_count, c_count;
    uint64_t total; // elements in all three, with their guard zones
    struct exercise_operands device;
    struct exercise_operands sent, received; // on the host: before and after a launch
    float *expected;
    double tolerance; // 0 where every order of summation gives the same answer
};

// What one launch left wrong.
struct damage {
    uint64_t wrong, first_wrong;         // elements of c
    uint64_t unwritten, first_unwritten; // those of them that still hold the poison
    uint64_t not_numbers;                // those of them that it set to NaN
    uint64_t before_start, past_end;     // writes in c's guard zones
    int64_t first_outside;               // the first of those, as an index into c
    uint64_t in_a, in_b;                 // writes in an input or its guard zones
};

static inline uint64_t damage_outside(const struct damage *damage) {
    return damage->before_start + damage->past_end + damage->in_a + damage->in_b;
}

static inline bool damage_is_none(const struct damage *damage) {
    return damage->wrong + damage_outside(damage) == 0;
}

// With `exact`, a product's inputs are small integers, and its answer has no tolerance.
MUST_CHECK bool buffers_make(struct run *run, struct problem problem, bool exact,
                             struct buffers *buffers);

// Fills a, b and `expected` (reference.c).
MUST_CHECK bool buffers_fill(struct run *run, bool exact, struct buffers *buffers);

// Sends the inputs, a poisoned c and all the guard zones.
MUST_CHECK bool buffers_upload(struct gpu *gpu, const struct buffers *buffers);

// Waits for the kernel. Without `inputs_too`, only c and its guard zones are fetched and inspected.
MUST_CHECK bool buffers_download(struct gpu *gpu, const struct buffers *buffers, bool inputs_too);
struct damage buffers_inspect(const struct buffers *buffers, bool inputs_too);

bool element_is_unwritten(const struct buffers *buffers, uint64_t index);

// Whether c's element is within the tolerance of `value`. NaN is near nothing.
bool element_is_near(const struct buffers *buffers, uint64_t index, double value);
