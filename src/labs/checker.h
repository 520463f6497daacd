// Kernels that make a launch's inputs and check what it left. The right answer is worked out after
// the launch and is not stored, so the kernel under test cannot find it in memory.
#pragma once

#include "labs/problem.h"

#include <cuda_runtime_api.h>

C_API_BEGIN

// On each side of each operand. It is wide enough that the usual slips of an index land here, where
// they can be described, and do not end the kernel with a fault.
enum { GUARD_ELEMENTS = 1 << 16 };

HOST_AND_DEVICE uint64_t elements_with_guards(uint64_t count) {
    enum { ALIGNMENT_ELEMENTS = 64 };
    return GUARD_ELEMENTS + round_up(count, ALIGNMENT_ELEMENTS) + GUARD_ELEMENTS;
}

struct bad_elements {
    long long count, first; // `first` is an index into the operand
};

// What one launch left wrong.
struct damage {
    struct bad_elements wrong;                  // in c
    struct bad_elements unwritten, not_numbers; // those of them that hold the poison, or other NaN
    struct bad_elements before_start, past_end; // writes in c's guard zones
    struct bad_elements in_a, in_b;             // writes in an input or its guard zones
};

struct checked_launch {
    enum exercise_operation operation;
    struct problem problem;
    struct exercise_operands operands;
    uint64_t key; // of the inputs
    bool negated; // c should hold minus the answer
    unsigned blocks;
    cudaStream_t stream;
};

// Writes a, b and all the guard zones.
cudaError_t launch_fill_inputs(const struct checked_launch *checked);

// Both add to `damage`, on the device, whose counts start at 0 and whose indices at LLONG_MAX.
cudaError_t launch_find_stray_writes(const struct checked_launch *checked, struct damage *damage);

enum answer_use { ANSWER_COMPARE, ANSWER_STORE, ANSWER_STORE_TOLERANCE };

// Works out c's elements from `first` to `end`. To store is to overwrite them with the right
// answer, or with the error that each is allowed.
cudaError_t launch_use_answer(const struct checked_launch *checked, enum answer_use use,
                              uint64_t first, uint64_t end, struct damage *damage);

C_API_END
