// Which kernel runs a product on a card. This asks nothing but `struct device`.
#pragma once

#include "gpubench/error.h"
#include "linalg/gemm/launchers.h"

C_API_BEGIN

// The ways to multiply, fastest first.
enum gemm_method { GEMM_WGMMA, GEMM_MMA, GEMM_WMMA, GEMM_TILED, GEMM_NAIVE, GEMM_GENERAL };

struct gemm_plan {
    enum gemm_method method;
    unsigned precisions; // PRECISION_BIT set
    unsigned uses;       // of enum gemm_use
    const struct gemm_block *block;
    gemm_launcher *const *launch;
    int oldest;           // compute capability, as in struct device
    bool that_card_only;  // later cards lack its instructions
    double least_waves;   // a large tile pays only where its blocks fill the card this many times
    unsigned least_depth; // of k, likewise
    unsigned most_rows;   // for a thin tile
    double most_waves;    // of one block an SM; past that, a larger tile reads less
};

// Never NULL: the last plan runs anything on any card.
const struct gemm_plan *gemm_plan(const struct device *device, const struct gemm *gemm);

// The best plan of that method, for a caller that pads its matrices (USE_PADDED) and makes its own
// schedule. NULL, with ERROR_UNSUPPORTED and the reason, where there is none.
const struct gemm_plan *gemm_plan_padded(const struct device *device, enum gemm_method method,
                                         enum precision precision, struct gemm_shape shape,
                                         struct error *error);

// Into how many parts to cut k, so that a product of few tiles still fills the card (split-K).
uint32_t gemm_plan_splits(const struct device *device, const struct gemm_plan *plan,
                          enum precision precision, struct gemm_shape shape);

C_API_END
