// Says what is wrong with a user's kernel, as a tutor would.
#pragma once

#include "labs/buffers.h"

struct kernel_evidence {
    const struct snapshot *snapshot;
    struct damage damage;
    uint64_t launches_right; // before this one, at this size
    bool varies;             // the same launch left a different c another time
    bool right_from_zero;    // c is right if it starts as zeros
    bool reads_c;            // its NaNs went away when c started as zeros
    bool uses_shared_memory;
};

// One or two sentences. Release with free().
char *diagnose(const struct kernel_evidence *evidence);

// Where c holds the right answer to some other question, says which; else NULL (mix_ups.c).
char *recognise_mix_up(const struct snapshot *snapshot, uint64_t first_wrong);

// What one of CUDA's errors means in a kernel that is being written, from the error's message.
const char *explain_crash(const char *message);
