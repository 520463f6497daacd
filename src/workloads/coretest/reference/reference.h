// The second judge: what the PTX manual says that an instruction gives. What the manual leaves
// open, such as the payload of a NaN, is accepted here and left to the vote.
#pragma once

#include "workloads/coretest/reference/warp_step.h"

C_API_BEGIN

struct judgement {
    bool accepted;
    uint64_t expected; // where a range of results is allowed, the nearest to the exact one
};

struct judgement reference_judge(const struct instruction *instruction, const struct warp_step *at,
                                 uint32_t lane, int k, uint64_t actual);

C_API_END
