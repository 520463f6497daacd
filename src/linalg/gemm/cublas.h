// The same product by cuBLASLt, which is loaded at run time. It records nothing.
#pragma once

#include "gpu/gpu.h"
#include "gpubench/value.h"
#include "linalg/gemm/cublas_api.h"
#include "linalg/gemm/gemm.h"

// What cuBLASLt needs to multiply some rows. It is column-major, so it is asked for the transpose
// of C, with B as its first operand.
struct gemm_cublas_plan {
    uint64_t rows; // 0 until it is made
    struct lt_matmul matmul;
    struct lt_layout b, a, c;
    struct lt_algorithm algorithm;
};

// Serves products of one format and shape.
struct gemm_cublas {
    void *handle;
    void *workspace;
    uint32_t slot_rows;               // its slots are bands of rows, and take no shift
    struct gemm_cublas_plan plans[2]; // for a slice, and for a shorter last one
};

// Loads the library. Fails with ERROR_UNSUPPORTED.
MUST_CHECK bool gemm_cublas_available(enum precision precision, struct error *error);

// `gpu` owns what it takes.
MUST_CHECK bool gemm_cublas_open(struct gpu *gpu, struct gemm_cublas *cublas, uint32_t slot_rows);

// Queues the product's slice on gpu->stream. fp8 is summed on the tensor cores alone, as in the
// built-in kernels: that is cuBLAS's faster mode.
MUST_CHECK bool gemm_cublas_multiply(struct gpu *gpu, struct gemm_cublas *cublas,
                                     const struct gemm *product);

// A record of the environment's settings that change what cuBLAS computes.
struct value *gemm_cublas_environment(void);
