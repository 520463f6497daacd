// The matrix product, in every format. A descriptor gives the types, strides and layouts, and the
// epilogue that the sums go through. plan.h says which kernel runs it.
#pragma once

#include "gpubench/device.h"
#include "gpubench/precision.h"

#include <cuda_runtime_api.h>

C_API_BEGIN

// Along which index an operand is contiguous. K-major, A is stored m by k and B n by k.
enum gemm_major { GEMM_K_MAJOR, GEMM_MN_MAJOR };

struct gemm_operand {
    const void *data;
    uint64_t stride; // in elements
    enum gemm_major major;
};

// Sums start from zero, and are fp64 for fp64, int32 for int8, and otherwise fp32. So is C, unless
// the epilogue rounds it.
enum gemm_epilogue {
    GEMM_STORE,      // C = A B + residual
    GEMM_STORE_BF16, // the same, rounded to the nearest bf16
    GEMM_SUBTRACT,   // C -= scale A B, in ordinary arithmetic, which may flush subnormals
};

// What a store notes of a tile while its sums are still in registers.
struct tile_record {
    unsigned long long digest; // see digest.cuh
    uint32_t sm;
    uint32_t computed;
};

enum { GEMM_ANY_SM = -1 };

// Flips the lowest bit of the first sum of one recorded tile, once.
struct gemm_injection {
    int sm;
    unsigned done;
};

// There are at least as many slots as cluster tiles, and slot s computes number
// (s + shift) % slots if there is one, with shift below slots. A slot's place in the grid decides
// its SM.
struct gemm_schedule {
    uint32_t sm_count;
    uint32_t slots;
    uint32_t first_slot, slot_count; // the slice that this launch computes
    uint32_t splits; // equal parts of k. With more than one, only partial products are written
    // It needs nothing from the launch before, so may fill the SMs that that leaves. From sm_90 on.
    bool starts_early;
};

// A is m by k, B is k by n, and C is m by n.
struct gemm_shape {
    uint32_t m, n, k;
};

// C is row-major, and overlaps neither A nor B. What is left zero is not used.
struct gemm {
    enum precision precision; // of A and B
    uint32_t m, n, k;
    struct gemm_operand a, b;
    void *c;
    uint64_t c_stride;
    enum gemm_epilogue epilogue;
    const float *scale;               // on the device; for the narrow floating-point formats
    const void *residual;             // with the type and stride of C, which it may be
    struct tile_record *records;      // row-major over the tiles, and zero beforehand
    struct gemm_injection *injection; // on the device
    uint32_t shift;                   // a new one moves every tile to another block
    // A persistent kernel's blocks end after so many, and leave their SMs to a stream of higher
    // priority. The other kernels' blocks always end after one.
    uint32_t tiles_per_block;
    struct gemm_schedule schedule; // gemm_launch fills it in
};

// A tile is what one SM computes at a time. The tiles of a cluster of blocks lie one above
// another, and make a cluster tile.
struct gemm_tiling {
    uint32_t rows, columns;
    uint32_t cluster_size;
};

// Queues one kernel, so a graph can capture it. Any sizes and layouts work, but fast kernels want:
// - for fp32 and fp64, GEMM_SUBTRACT with A K-major and B MN-major;
// - for the narrow formats, both K-major, or in bf16 B or both MN-major; rows of A and B, and of a
//   stored C, that start and end on multiples of 16 bytes;
// - on Hopper, rows of every matrix that start on multiples of 16 bytes.
cudaError_t gemm_launch(const struct device *device, const struct gemm *gemm, cudaStream_t stream);

// The tiles of that launch. Each that holds a part of C has a record.
struct gemm_tiling gemm_tiling_of(const struct device *device, const struct gemm *gemm);

HOST_AND_DEVICE uint64_t gemm_record_count(struct gemm_tiling tiling, uint32_t m, uint32_t n) {
    return divide_up(m, tiling.rows) * divide_up(n, tiling.columns);
}

HOST_AND_DEVICE size_t gemm_sum_bytes(enum precision precision) {
    return precision == PRECISION_FP64 ? sizeof(double) : sizeof(float);
}

HOST_AND_DEVICE size_t gemm_c_bytes(const struct gemm *gemm) {
    return gemm->epilogue == GEMM_STORE_BF16 ? sizeof(uint16_t) : gemm_sum_bytes(gemm->precision);
}

// The layout of B that the format's kernels like best.
HOST_AND_DEVICE enum gemm_major gemm_b_major(enum precision precision) {
    return precision == PRECISION_FP64 || precision == PRECISION_FP32 ? GEMM_MN_MAJOR
                                                                      : GEMM_K_MAJOR;
}

// How many m by n matrices lie in C, one after another: the product, and then, where k is split,
// each split's partial product.
HOST_AND_DEVICE uint32_t gemm_output_count(uint32_t splits) {
    return splits > 1 ? 1 + splits : 1;
}

C_API_END
