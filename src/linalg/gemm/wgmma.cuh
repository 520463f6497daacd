// wgmma: Hopper's asynchronous product, issued by a warpgroup of four warps.
#pragma once

#include "linalg/gemm/gemm.h"

// Rows of 128 bytes, swizzled in groups of eight rows. K-major, each is a row of A or a column of
// B. MN-major, each holds 64 lines at one k, and the next 64 lines are `box_bytes` further on.
__device__ __forceinline__ uint64_t wgmma_descriptor(uint32_t address, uint32_t box_bytes = 0) {
    constexpr uint64_t SWIZZLE_128_BYTES = UINT64_C(1) << 62;
    constexpr uint64_t GROUP_STRIDE = (UINT64_C(8) * 128 / 16) << 32;
    constexpr uint32_t ADDRESS_MASK = 0x3ffff;
    return SWIZZLE_128_BYTES | GROUP_STRIDE | box_bytes / 16 << 16 | (address & ADDRESS_MASK) / 16;
}

constexpr unsigned WGMMA_ROWS = 64;
constexpr unsigned WGMMA_COLUMNS = 256;
constexpr unsigned WGMMA_DEPTH_BYTES = 32;
constexpr unsigned WGMMA_ACCUMULATORS = 128; // in each thread of the warpgroup

#define WGMMA_FIRST_16 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define WGMMA_FIRST_32                                                                             \
    WGMMA_FIRST_16                                                                                 \
    ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define WGMMA_FIRST_64                                                                             \
    WGMMA_FIRST_32                                                                                 \
    ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, "      \
    "%49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define WGMMA_SECOND_64                                                                            \
    "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, "                       \
    "%78, %79, %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, "                       \
    "%92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, "                 \
    "%106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, %118, %119, "         \
    "%120, %121, %122, %123, %124, %125, %126, %127"
#define WGMMA_4(i)                                                                                 \
    "+r"(accumulators[i]), "+r"(accumulators[(i) + 1]), "+r"(accumulators[(i) + 2]),               \
        "+r"(accumulators[(i) + 3])
#define WGMMA_16(i) WGMMA_4(i), WGMMA_4((i) + 4), WGMMA_4((i) + 8), WGMMA_4((i) + 12)
#define WGMMA_64(i) WGMMA_16(i), WGMMA_16((i) + 16), WGMMA_16((i) + 32), WGMMA_16((i) + 48)
// `inputs` and `flag` are the numbers of the operands that follow the accumulators.
#define WGMMA_OF(instruction, modifiers, numbers, inputs, flag, ...)                               \
    asm volatile("{ .reg .pred p; setp.ne.u32 p, " flag                                            \
                 ", 0; wgmma.mma_async.sync.aligned." instruction " {" numbers "}, " inputs        \
                 ", p" modifiers "; }"                                                             \
                 : __VA_ARGS__                                                                     \
                 : "l"(a), "l"(b), "r"(accumulate));
#define WGMMA(types, modifiers)                                                                    \
    if constexpr (COUNT == 128) {                                                                  \
        WGMMA_OF("m64n256" types, modifiers, WGMMA_FIRST_64 ", " WGMMA_SECOND_64, "%128, %129",    \
                 "%130", WGMMA_64(0), WGMMA_64(64))                                                \
    } else if constexpr (COUNT == 64) {                                                            \
        WGMMA_OF("m64n128" types, modifiers, WGMMA_FIRST_64, "%64, %65", "%66", WGMMA_64(0))       \
    } else if constexpr (COUNT == 32) {                                                            \
        WGMMA_OF("m64n64" types, modifiers, WGMMA_FIRST_32, "%32, %33", "%34", WGMMA_16(0),        \
                 WGMMA_16(16))                                                                     \
    } else {                                                                                       \
        WGMMA_OF("m64n32" types, modifiers, WGMMA_FIRST_16, "%16, %17", "%18", WGMMA_16(0))        \
    }

// Queues accumulators = a b, or accumulators += a b where `accumulate` is not zero. There are
// twice as many columns as accumulators.
template <precision FORMAT, gemm_major A = GEMM_K_MAJOR, gemm_major B = GEMM_K_MAJOR,
          unsigned COUNT>
__device__ __forceinline__ void wgmma(uint32_t (&accumulators)[COUNT], uint64_t a, uint64_t b,
                                      unsigned accumulate) {
    // NOLINTBEGIN(bugprone-branch-clone): the branches differ in their asm
    if constexpr (FORMAT == PRECISION_TF32) {
        WGMMA("k8.f32.tf32.tf32", ", 1, 1")
    } else if constexpr (FORMAT == PRECISION_BF16 && A == GEMM_MN_MAJOR) {
        static_assert(B == GEMM_MN_MAJOR);
        WGMMA("k16.f32.bf16.bf16", ", 1, 1, 1, 1")
    } else if constexpr (FORMAT == PRECISION_BF16 && B == GEMM_MN_MAJOR) {
        WGMMA("k16.f32.bf16.bf16", ", 1, 1, 0, 1")
    } else if constexpr (FORMAT == PRECISION_BF16) {
        WGMMA("k16.f32.bf16.bf16", ", 1, 1, 0, 0")
    } else if constexpr (FORMAT == PRECISION_FP16) {
        WGMMA("k16.f32.f16.f16", ", 1, 1, 0, 0")
    } else if constexpr (FORMAT == PRECISION_FP8) {
        WGMMA("k32.f32.e4m3.e4m3", ", 1, 1")
    } else {
        WGMMA("k32.s32.s8.s8", "")
    }
    // NOLINTEND(bugprone-branch-clone)
}

__device__ __forceinline__ void wgmma_fence() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ __forceinline__ void wgmma_commit_group() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

__device__ __forceinline__ void wgmma_wait_older_groups() {
    asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
}

// Naming the accumulators keeps the compiler from reading them any sooner.
template <unsigned COUNT>
__device__ __forceinline__ void wgmma_wait_all(uint32_t (&accumulators)[COUNT]) {
#define WGMMA_WAIT(...) asm volatile("wgmma.wait_group.sync.aligned 0;" : __VA_ARGS__::"memory")
    // NOLINTBEGIN(bugprone-branch-clone): the branches differ in their asm
    if constexpr (COUNT == 128) {
        WGMMA_WAIT(WGMMA_64(0), WGMMA_64(64));
    } else if constexpr (COUNT == 64) {
        WGMMA_WAIT(WGMMA_64(0));
    } else if constexpr (COUNT == 32) {
        WGMMA_WAIT(WGMMA_16(0), WGMMA_16(16));
    } else {
        WGMMA_WAIT(WGMMA_16(0));
    }
    // NOLINTEND(bugprone-branch-clone)
}
