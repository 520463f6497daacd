// Launches a variant's products, in slices that never hold the GPU long.
#pragma once

#include "linalg/gemm/cublas.h"
#include "linalg/gemm/plan.h"
#include "verify/load.h"
#include "workloads/matmul_stress/layout.h"

struct launcher {
    struct gpu *gpu;
    const struct gemm_plan *plan; // NULL for cuBLAS
    struct gemm_cublas cublas;
    struct layout layout;
    uint32_t slots;
    uint32_t slice_slots;
};

MUST_CHECK bool launcher_open(struct launcher *launcher, struct gpu *gpu,
                              const struct gemm_plan *plan, enum precision precision,
                              struct gemm_shape shape);

// A whole product. What is left zero is for the caller to fill in.
struct gemm launcher_product(const struct launcher *launcher, struct product_matrices inputs,
                             void *c, struct tile_record *records);

// Times a small part of the product, sizes the slices by it, and estimates the whole.
MUST_CHECK bool launcher_calibrate(struct launcher *launcher, struct gemm product,
                                   double *product_seconds);

MUST_CHECK bool launcher_queue(struct launcher *launcher, struct load *load, struct gemm product);
