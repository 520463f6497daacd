// The kernels that a plan can choose, with what one block of each computes and needs of an SM. Each
// kernel asserts that it matches its block.
#pragma once

#include "linalg/gemm/gemm.h"

C_API_BEGIN

// What a kernel serves. The fp32 and fp64 kernels have no registers to spare, so each instance has
// one use. Those of the narrow formats choose their epilogue as they run.
enum gemm_use {
    USE_PADDED = 1,   // stores dense matrices of whole cluster tiles, and of whole GEMM_DEPTH_BYTES
    USE_SUBTRACT = 2, // at any size
    USE_NARROW = USE_PADDED | USE_SUBTRACT | 4, // also stores at any size
    USE_LAYER = USE_NARROW | 8, // also MN-major operands, a residual and bf16 output
    USE_UNALIGNED = 16,         // subtracts where TMA cannot reach the rows
    USE_ANY = 63,
};

enum { GEMM_DEPTH_BYTES = 256 };

struct gemm_block {
    struct gemm_tiling tiling;
    uint32_t threads;
    uint32_t shared_bytes;  // static and dynamic
    uint32_t blocks_per_sm; // that its registers allow
};

#ifdef __cplusplus
#define GEMM_BLOCK constexpr struct gemm_block
#else
#define GEMM_BLOCK static const struct gemm_block
#endif

// {{rows, columns, cluster size}, threads, shared bytes, blocks per SM}
GEMM_BLOCK NAIVE_BLOCK = {{16, 16, 1}, 256, 0, 1};
GEMM_BLOCK GENERAL_BLOCK = {{64, 64, 1}, 64, 0, 1};
GEMM_BLOCK TILED_BLOCK = {{128, 64, 1}, 128, 28672, 2};
GEMM_BLOCK SIMT_FP32_LARGE_BLOCK = {{64, 128, 1}, 128, 26624, 3};
GEMM_BLOCK SIMT_FP32_SMALL_BLOCK = {{64, 64, 1}, 128, 18432, 4};
GEMM_BLOCK SIMT_FP64_LARGE_BLOCK = {{128, 64, 1}, 128, 28672, 2};
GEMM_BLOCK SIMT_FP64_SMALL_BLOCK = {{64, 32, 1}, 128, 14336, 4};
GEMM_BLOCK WMMA_BLOCK = {{128, 256, 1}, 256, 61440, 1};
GEMM_BLOCK MMA_DEEP_BLOCK = {{128, 256, 1}, 256, 165888, 1};
GEMM_BLOCK MMA_SHALLOW_BLOCK = {{128, 256, 1}, 256, 92160, 1};
GEMM_BLOCK MMA_16_BLOCK = {{16, 32, 1}, 64, 52224, 1};
GEMM_BLOCK MMA_64_BLOCK = {{64, 32, 1}, 128, 78336, 1};
GEMM_BLOCK MMA_128_BLOCK = {{128, 64, 1}, 128, 82944, 1};
GEMM_BLOCK MMA_FP64_LARGE_BLOCK = {{64, 64, 1}, 128, 56832, 3};
GEMM_BLOCK MMA_FP64_SMALL_BLOCK = {{64, 32, 1}, 128, 44544, 4};
GEMM_BLOCK TMA_FP32_BLOCK = {{128, 128, 1}, 256, 99376, 2};
GEMM_BLOCK TMA_FP64_WIDE_BLOCK = {{128, 128, 1}, 384, 132160, 1};
GEMM_BLOCK TMA_FP64_NARROW_BLOCK = {{128, 64, 1}, 256, 99392, 2};
GEMM_BLOCK WGMMA_WIDE_BLOCK = {{128, 256, 2}, 288, 230464, 1};
GEMM_BLOCK WGMMA_NARROW_BLOCK = {{128, 128, 2}, 288, 230496, 1};
GEMM_BLOCK WGMMA_16_BLOCK = {{16, 32, 1}, 160, 76800, 3};
GEMM_BLOCK WGMMA_16_WIDE_BLOCK = {{16, 128, 1}, 160, 115712, 2};
GEMM_BLOCK WGMMA_64_BLOCK = {{32, 64, 2}, 160, 76800, 3};
GEMM_BLOCK WGMMA_128_BLOCK = {{64, 128, 2}, 160, 115712, 2};
GEMM_BLOCK WGMMA_128_WHOLE_BLOCK = {{128, 128, 1}, 288, 230520, 1};

// The schedule is filled in. A launcher is NULL where the build leaves its kernel out.
typedef cudaError_t gemm_launcher(const struct gemm *gemm, cudaStream_t stream);

extern gemm_launcher *const gemm_naive, *const gemm_tiled, *const gemm_general;
extern gemm_launcher *const gemm_simt_fp32_large, *const gemm_simt_fp32_small;
extern gemm_launcher *const gemm_simt_fp64_large, *const gemm_simt_fp64_small;
extern gemm_launcher *const gemm_wmma_fp16, *const gemm_wmma_int8;
extern gemm_launcher *const gemm_mma_deep, *const gemm_mma_shallow;
extern gemm_launcher *const gemm_mma_fp8_deep, *const gemm_mma_fp8_shallow;
extern gemm_launcher *const gemm_mma_16, *const gemm_mma_64, *const gemm_mma_128;
extern gemm_launcher *const gemm_mma_fp8_16, *const gemm_mma_fp8_64, *const gemm_mma_fp8_128;
extern gemm_launcher *const gemm_mma_fp64_padded, *const gemm_mma_fp64_large,
                                                      *const gemm_mma_fp64_small;
extern gemm_launcher *const gemm_tma_fp32_padded, *const gemm_tma_fp32;
extern gemm_launcher *const gemm_tma_fp64_wide, *const gemm_tma_fp64_narrow;
extern gemm_launcher *const gemm_wgmma_wide, *const gemm_wgmma_narrow;
extern gemm_launcher *const gemm_wgmma_16, *const gemm_wgmma_64, *const gemm_wgmma_128;
extern gemm_launcher *const gemm_wgmma_16_wide, *const gemm_wgmma_128_whole;

C_API_END
